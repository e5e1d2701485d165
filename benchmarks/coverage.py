"""How often a 95% interval holds the truth: python -m benchmarks.coverage [PART...]

The parts are eval, compare, tournament, gap, cyclic and seeds.
"""

import sys
from statistics import fmean

import numpy as np
from scipy import special

from sellsword import load_agent
from sellsword_training import compare, evaluate, tournament
from sellsword_training.evaluation import payoffs
from sellsword_training.evaluation.evaluate import rate
from sellsword_training.studies.compare_runs import difference_over_seeds

REPEATS = 500
GAMES = 200


def say(case, truth, intervals):
    covered = sum(low <= truth <= high for low, high in intervals)
    share = covered / len(intervals)
    print(f"{case}: {covered} of {len(intervals)} intervals hold {truth:.3f} ({share:.1%})", flush=True)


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
        for seed in range(REPEATS // 2)
    )
    say("tournament, two equal agents", 0, [result.differences[1][0].difference_ci for result in results])


def of_gap():
    """Real games of three agents. The truth is the mean of all the repeats."""
    agents = [
        load_agent(name, "samurai_spirit") for name in ("population-v0:0", "population-v0:2", "heuristic-v0")
    ]
    results = [
        tournament("samurai_spirit", agents, games=GAMES // 2, seed=seed, threads=1, num_players=2)
        for seed in range(REPEATS // 2)
    ]
    truth = fmean(result.cross_play_gap for result in results)
    say("cross-play gap", truth, [result.cross_play_gap_ci for result in results])


def of_cyclic():
    """Drawn scores of six agents with ratings, and a cycle of some strength on top."""
    rng, angles, deals = np.random.default_rng(0), np.arange(6) * np.pi / 3, 1000
    ratings = np.linspace(0, 1, 6)
    for cycle in (0, 0.3):
        chances = special.expit(
            np.subtract.outer(ratings, ratings) + cycle * np.sin(np.subtract.outer(angles, angles))
        )
        truth, intervals = payoffs.cyclic_share(np.array([chances - 0.5] * 2), 10**9)[0], []
        for _ in range(REPEATS // 2):
            won = rng.random((6, 6, deals)) < chances[..., None]
            scores = np.where(np.tri(6, dtype=bool)[..., None], won, 1 - won.transpose(1, 0, 2))
            intervals.append(payoffs.cyclic_share(payoffs.resampled_margins(scores, rng), deals)[1])
        say("cyclic share", round(truth, 6), intervals)


def of_seeds():
    """Drawn runs, whose true win rates spread about their experiment's. Each is measured over 2,000 games."""
    rng = np.random.default_rng(0)

    def runs(mean, spread, seeds):
        return [rate(rng.random(2000) < chance) for chance in rng.normal(mean, spread, seeds)]

    for seeds in (3, 10):
        for spreads in ((0.03, 0.03), (0.05, 0.01)):
            pairs = (
                (runs(0.6, spreads[0], seeds), runs(0.55, spreads[1], seeds)) for _ in range(4 * REPEATS)
            )
            intervals = [difference_over_seeds("", "", "", a, b).difference_ci for a, b in pairs]
            say(f"compare_runs, {seeds} seeds with spreads of {spreads}", 0.05, intervals)


if __name__ == "__main__":
    parts = of_eval, of_compare, of_tournament, of_gap, of_cyclic, of_seeds
    checks = {part.__name__.removeprefix("of_"): part for part in parts}
    for name in sys.argv[1:] or checks:
        checks[name]()
