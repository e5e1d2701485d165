"""Wins and time against budget, for lookahead: python -m benchmarks.lookahead [TABLE...]"""

import sys
import time
from typing import Any

from benchmarks.reference import SEED, print_head, print_row
from sellsword_training import evaluate

VILLAGE = {"game": "samurai_spirit", "num_players": 4, "difficulty": "normal"}

# Each table's setting, and how many games each agent plays.
TABLES: dict[str, tuple[dict[str, Any], dict[str, int]]] = {
    "rulebook": (
        VILLAGE | {"rules": "rulebook"},
        {"ppo-v2+lookahead-v1:300": 1000, "ppo-v1+lookahead-v0:30": 600, "ppo-v1+lookahead-v0:300": 600},
    ),
    "house": (VILLAGE | {"rules": "house"}, {"ppo-v1+lookahead-v0:300": 400}),
    "duel": (
        {"game": "condottiere", "num_players": 2, "against": "ppo-v1"},
        {"ppo-v2+lookahead-v1:3000": 1000, "ppo-v1+lookahead-v0:300": 600},
    ),
}


def measure(table: str, agent: str) -> None:
    setting, games = TABLES[table]
    evaluate(agent=agent, games=1, threads=1, max_steps=4, **setting)  # Loads the compiled code.
    start = time.process_time()
    result = evaluate(agent=agent, games=games[agent], seed=SEED, threads=1, **setting)
    seconds, (low, high) = (time.process_time() - start) / result.games, result.win_rate_ci
    wins = f"{100 * result.win_rate:.1f} ({100 * low:.1f} to {100 * high:.1f})"
    print_row(table, f"`{agent}`", f"{result.games:,}", wins, f"{seconds:.2g}")


if __name__ == "__main__":
    print_head("Table", "Agent", "Games", "Wins, %", "CPU seconds a game")
    for table in sys.argv[1:] or TABLES:
        for agent in TABLES[table][1]:
            measure(table, agent)
