"""The manual's tables of the shipped agents' strength: python -m benchmarks.reference [PART...]

The parts are rivals, villages, cost, population and strangers.
"""

import statistics
import sys
from functools import partial
from typing import Any

import numpy as np

from benchmarks.timing import rates_by_round
from sellsword import Batch, load_agent
from sellsword.agents.base import BatchAgent
from sellsword.engine.turns import Turns
from sellsword_training import evaluate, tournament

NEWEST, OLDER, FIRST, HEURISTIC = "ppo-v2", "ppo-v1", "ppo-v0", "heuristic-v0"
STRANGERS = "population-v0"
RULES = ("house", "rulebook")
DIFFICULTIES = ("easy", "normal", "hard", "heroic")
GAMES, SEED = 4000, 8


def wins(game: str, agent: str, **table: Any) -> str:
    return f"{100 * evaluate(game, agent, games=GAMES, seed=SEED, **table).win_rate:.1f}"


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_head(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))


def rivals() -> None:
    matches = (NEWEST, FIRST), (NEWEST, HEURISTIC), (FIRST, HEURISTIC)
    print_head("Seats", "Par", *(f"`{agent}` against `{others}`" for agent, others in matches))
    for seats in range(2, 7):
        cells = (
            " / ".join(
                wins("condottiere", agent, against=others, num_players=seats, rules=one) for one in RULES
            )
            for agent, others in matches
        )
        print_row(seats, f"{100 / seats:.1f}", *cells)


def villages() -> None:
    print_head("Seats", "Rules", *DIFFICULTIES)
    for rules in RULES:
        for seats in range(2, 8):
            team = partial(wins, "samurai_spirit", num_players=seats, rules=rules)
            cells = (
                " / ".join(team(agent, difficulty=one) for agent in (NEWEST, OLDER, HEURISTIC))
                for one in DIFFICULTIES
            )
            print_row(seats, rules, *cells)


def population() -> None:
    """What the two games are like, as the tournaments of `population-v0` show them."""
    for game, seats in (("condottiere", 2), ("samurai_spirit", 2), ("samurai_spirit", 4)):
        members = {str(number): f"{STRANGERS}:{number}" for number in range(6)}
        print(tournament(game, members, games=GAMES, seed=SEED, num_players=seats), end="\n\n", flush=True)


def strangers() -> None:
    """One seat among agents that are drawn from `population-v0`. Search is slow, so it plays fewer games."""
    agents = {NEWEST: GAMES, HEURISTIC: GAMES, "search-v0:100": GAMES // 10, STRANGERS: GAMES}
    print_head("Game, seats", *(f"`{agent}`" for agent in agents))
    for game, role in (("condottiere", "against"), ("samurai_spirit", "teammates")):
        for seats in (2, 4):
            table: dict[str, Any] = {role: STRANGERS, "seed": SEED, "num_players": seats}
            print_row(
                f"{game}, {seats}", *(evaluate(game, one, games=n, **table).rate for one, n in agents.items())
            )


def cost() -> None:
    """The time of a move beside the older agent's, by the number of tables that are asked at once."""
    sizes, rng = (1, 16, 64, 1024), np.random.default_rng(SEED)

    def move(agent: BatchAgent, parts: list[Turns]) -> int:
        return sum(len(agent.act_batch(part, rng)) for part in parts)

    print_head("Game", *map(str, sizes))
    for game in ("condottiere", "samurai_spirit"):
        batch = Batch(game, max(sizes), SEED, num_players=4)
        agents: dict[str, Any] = {name: load_agent(name, game) for name in (NEWEST, OLDER)}
        for _ in range(50):
            batch.step(agents[OLDER].act_batch(batch.turns(), rng))
        cells = []
        for size in sizes:
            parts = list(batch.turns().parts(size))
            rates = rates_by_round({name: partial(move, one, parts) for name, one in agents.items()}, 15, 0.1)
            cells.append(f"{statistics.median(np.divide(rates[OLDER], rates[NEWEST])):.1f}×")
        print_row(game, *cells)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rivals, villages, cost, population, strangers)}
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()
