"""Samurai Spirit's win rates at every table, as the model card has them: python -m benchmarks.villages"""

from sellsword_training import evaluate

AGENTS = ("ppo-v0", "heuristic-v0")
DIFFICULTIES = ("easy", "normal", "hard", "heroic")
GAMES, SEED = 4000, 8


def cell(agent: str, **options: object) -> str:
    result = evaluate("samurai_spirit", agent, games=GAMES, seed=SEED, **options)
    low, high = result.win_rate_ci
    return f"{100 * result.win_rate:.1f} ({100 * low:.1f} to {100 * high:.1f})"


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    for rules in ("house", "rulebook"):
        print_row(f"Seats, {rules} rules", "Agent", *DIFFICULTIES)
        print_row(*["---"] * (2 + len(DIFFICULTIES)))
        for seats in range(2, 8):
            for agent in AGENTS:
                cells = (cell(agent, num_players=seats, rules=rules, difficulty=one) for one in DIFFICULTIES)
                print_row(seats if agent == AGENTS[0] else "", f"`{agent}`", *cells)
        print()
