"""How often a 95% interval holds the truth: python -m benchmarks.coverage [eval | compare | tournament]"""

import sys
from statistics import fmean

from sellsword import load_agent
from sellsword_training import compare, evaluate, tournament

REPEATS = 500
GAMES = 200


def say(case, truth, intervals):
    covered = sum(low <= truth <= high for low, high in intervals)
    print(f"{case}: {covered} of {REPEATS} intervals hold {truth:.3f} ({covered / REPEATS:.1%})", flush=True)


def of_eval():
    """An agent against itself is at par."""
    for seats in (2, 4):
        results = (
            evaluate("condottiere", "random", "random", games=GAMES, seed=seed, threads=1, num_players=seats)
            for seed in range(REPEATS)
        )
        say(f"eval, {seats} seats", 1 / seats, [result.win_rate_ci for result in results])


def of_compare():
    """The truth is the mean of all the repeats, whose own error is a twentieth of each one's."""
    sampling = load_agent("ppo-v0", "condottiere")
    cases = {
        "greedy and sampled ppo-v0": (
            "condottiere",
            load_agent(sampling, greedy=True),
            sampling,
            "heuristic-v0",
        ),
        "heuristic-v0 and random": ("condottiere", "heuristic-v0", "random", "random"),
        "teams of ppo-v0 and of heuristic-v0": ("samurai_spirit", "ppo-v0", "heuristic-v0"),
    }
    for case, table in cases.items():
        results = [
            compare(*table, games=GAMES, seed=seed, threads=1, num_players=2) for seed in range(REPEATS)
        ]
        truth = fmean(result.difference for result in results)
        say(f"compare, {case}", truth, [result.difference_ci for result in results])


def any_legal(observations, masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=1)


def of_tournament():
    """`any_legal` is `random` with other random numbers, so their ratings are equal."""
    results = (
        tournament("condottiere", [any_legal], games=GAMES, seed=seed, num_players=2)
        for seed in range(REPEATS)
    )
    say("tournament, two equal agents", 0, [result.differences[1][0].difference_ci for result in results])


if __name__ == "__main__":
    checks = {"eval": of_eval, "compare": of_compare, "tournament": of_tournament}
    for name in sys.argv[1:] or checks:
        checks[name]()
