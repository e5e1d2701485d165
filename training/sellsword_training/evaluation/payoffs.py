"""What a payoff table says as a whole. `scores[row, column, deal]` is the row's, and all cells share the deals."""

import numpy as np
from scipy import optimize, special
from threadpoolctl import threadpool_limits

from sellsword.support.arrays import Array
from sellsword_training.evaluation.results.base import Interval
from sellsword_training.evaluation.statistics import TAILS, logistic_fit

RESAMPLES = 200


def cross_play_gap(scores: Array) -> tuple[float, Interval]:
    """The mean win rate of a team of one agent, minus that of a team of two different ones.

    The interval is Student's, over the deals. Its variance counts two more deals, with gaps of a half either way,
    so that it does not shrink to nothing when the cells seldom differ.
    """
    is_alone = np.eye(len(scores), dtype=np.bool_)
    gaps = scores[is_alone].mean(axis=0) - scores[~is_alone].mean(axis=0)
    padded = np.append(gaps, [-0.5, 0.5])
    margin = float(special.stdtrit(len(gaps), TAILS[1]) * padded.std(ddof=1) / np.sqrt(len(gaps)))
    gap = round(float(gaps.mean()), 12) + 0.0  # Thirds may not cancel exactly.
    return gap, (max(gap - margin, -1.0), min(gap + margin, 1.0))


def resampled_margins(scores: Array, rng: np.random.Generator) -> Array:
    """A duel's win rates above a half: first as measured, and then in each Bayesian bootstrap of the deals."""
    deals = scores.shape[2]
    weights = np.vstack([np.full(deals, 1 / deals), rng.dirichlet(np.ones(deals), RESAMPLES)])
    with threadpool_limits(1, "blas"):
        rates = np.tensordot(weights, np.nan_to_num(scores), (1, 2))
    margins: Array = (rates - rates.transpose(0, 2, 1)) / 2
    return margins


def nash_mixture(margins: Array) -> tuple[Array, Array]:
    """The weight of each agent in a mixture that none of them beats, and a 95% interval for each weight."""
    measured, *resampled = map(_maximin, margins)
    return measured, np.quantile(resampled, TAILS, axis=0).T


def cyclic_share(margins: Array, deals: int) -> tuple[float, Interval]:
    """The share of the squared margins that ratings leave unexplained, and its 95% interval.

    Luck adds to both sums of squares, and would make equal agents look cyclic. The bootstrap measures how much,
    and that is taken off. A resample has the luck in it twice.
    """
    with threadpool_limits(1, "blas"):
        residuals = np.array([one - _rated(one, deals) for one in margins])
    unexplained, whole = map(_squares_without_luck, (residuals, margins))
    # Where no agent is clearly ahead of another, the share may be anything.
    shares = np.divide(unexplained, whole, out=np.full(len(whole), np.nan), where=whole > 0).clip(0, 1)
    low, high = (np.quantile(np.nan_to_num(shares[1:], nan=end), TAILS[end]) for end in (0, 1))
    share = float(np.nan_to_num(shares[0]))
    return share, (min(float(low), share), max(float(high), share))


def _maximin(margins: Array) -> Array:
    """The linear program of a zero-sum game. It is symmetric, so its value is 0, and only the weights are sought."""
    zeros, ones = np.zeros(len(margins)), np.ones((1, len(margins)))
    weights: Array = optimize.linprog(zeros, A_ub=margins, b_ub=zeros, A_eq=ones, b_eq=[1]).x.clip(0) + 0.0
    return weights


def _rated(margins: Array, deals: int) -> Array:
    """The margins that the likeliest ratings predict. Half a deal won and lost keeps a clean sweep finite."""
    wins = (0.5 + margins) * deals + 0.5
    strengths = logistic_fit(wins, wins.T, 0.0, np.zeros(len(margins)))
    predicted: Array = special.expit(np.subtract.outer(strengths, strengths)) - 0.5
    return predicted


def _squares_without_luck(tables: Array) -> Array:
    luck = ((tables[1:] - tables[0]) ** 2).sum(axis=(1, 2)).mean()
    squares: Array = (tables**2).sum(axis=(1, 2)) - luck * np.minimum(np.arange(1, len(tables) + 1), 2)
    return squares
