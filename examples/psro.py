"""Policy-space response oracles (Lanctot and others, 2017) in two-seat Condottiere: python examples/psro.py

Each round solves the payoff table of the agents so far, and trains a response to its Nash mixture.
"""

import argparse
from pathlib import Path

from sellsword import Pool
from sellsword_training import SelfPlayPPO, evaluate, tournament

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rounds", type=int, default=4)
parser.add_argument("--steps", type=int, default=3_000_000, help="the learner's decisions in each round")
parser.add_argument("--games", type=int, default=2000, help="in each cell of the table")
parser.add_argument("--out", type=Path, default=Path("runs/psro"))
args = parser.parse_args()

DUEL = {"games": args.games, "num_players": 2}
agents = {"random": "random", "heuristic": "heuristic-v0"}


def solve():
    """The table of the agents so far, and its Nash mixture. The kept file spares all but the newest cells."""
    table = tournament("condottiere", agents, keep=args.out / f"table-{args.games}.kept", **DUEL)
    return table, Pool(list(agents.values()), [table.nash[label] for label in agents])


# One model trains on from round to round, which costs far less than a new one for each.
model = SelfPlayPPO("condottiere-quick", count_steps="learner")
table, mixture = solve()
for number in range(args.rounds):
    model.set_opponents(mixture, share=1)
    model.learn(args.steps)
    response = agents[f"response {number}"] = model.save(args.out / f"response-{number}")

    # What the response wins above a half is a lower bound on the mixture's exploitability.
    gain = evaluate("condottiere", response, against=mixture, seed=1, **DUEL)
    table, mixture = solve()
    weights = ", ".join(f"{weight:.0%} {label}" for label, weight in table.nash.items() if weight > 0.005)
    print(f"Response {number} wins {gain.win_rate:.1%} against the last mixture. The next is {weights}.")

print(table)

# No response has met these agents.
result = evaluate("condottiere", mixture, against="population-v0", seed=1, **DUEL)
print("Against strangers: {:.1%} ({:.1%} to {:.1%})".format(result.win_rate, *result.win_rate_ci))
