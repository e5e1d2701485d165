"""Intervals and ratings. The unit of sampling is the deal, since the games of one deal are not independent."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special
from threadpoolctl import threadpool_limits

from sellsword.support.arrays import Array

TAILS = (0.025, 0.975)
ELO_PER_LOGIT = 400 / math.log(10)
RATING_RESAMPLES = 400
POWER = 0.8  # The chance that enough deals to settle a difference do so.

_MOST_NEWTON_STEPS, _CLOSE_ENOUGH = 1000, 1e-4


def interval(scores: Array) -> tuple[float, float]:
    """A 95% interval for the mean of per-deal scores in [0, 1].

    It is Clopper and Pearson's, at the number of independent games that would give the scores' variance
    (Korn and Graubard's method). One lost and one won deal are added to that variance, so that the interval
    does not shrink to nothing when all scores agree, as at 0% and 100%.
    """
    padded = np.append(scores, [0.0, 1.0])
    games = len(scores) * padded.mean() * (1 - padded.mean()) / padded.var()
    wins, losses = scores.mean() * games, (1 - scores.mean()) * games
    low = special.betaincinv(wins, losses + 1, TAILS[0]) if wins > 0 else 0.0
    high = special.betaincinv(wins + 1, losses, TAILS[1]) if losses > 0 else 1.0
    return float(low), float(high)


def paired_difference(gains: Array) -> tuple[float, tuple[float, float]]:
    """The mean of per-deal differences in [-1, 1], and its 95% interval.

    What is won and what is lost each get an `interval`, which holds even if that seldom happens. Their margins
    add as those of correlated rates do (Zou and Donner's MOVER).
    """
    parts = np.maximum([gains, -gains], 0)
    won, lost = (np.abs(np.array(interval(part)) - part.mean()) for part in parts)
    # No deal is both won and lost, so the covariance is minus the product of the means.
    opposition = parts.mean(axis=1).prod() / (parts.std(axis=1).prod() or 1)
    below, above = np.sqrt(won**2 + lost[::-1] ** 2 + 2 * opposition * won * lost[::-1])
    mean = round(float(gains.mean()), 12) + 0.0  # Thirds may not cancel exactly.
    return mean, (max(mean - float(below), -1.0), min(mean + float(above), 1.0))


def deals_to_settle(gains: Array) -> int | None:
    """The number of deals that it takes for the interval to leave out 0, if the true difference is the measured one.

    An interval narrows with the square root of the deals. If it leaves out 0 already, no more are asked for.
    """
    difference, (low, high) = paired_difference(gains)
    if difference == 0:
        return None
    margin = difference - low if difference > 0 else high - difference
    standard_error = margin / special.ndtri(TAILS[1])
    wanted_error = abs(difference) / (special.ndtri(TAILS[1]) + special.ndtri(POWER))
    deals: int = math.ceil(len(gains) * (standard_error / wanted_error) ** 2)
    return min(deals, len(gains)) if margin < abs(difference) else deals


def interval_of_mean(rates: Sequence[float], intervals: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """A 95% interval for the mean of independent rates: their margins add as squares (Zou and Donner's MOVER)."""
    below, above = np.linalg.norm(np.transpose(intervals) - np.array(rates), axis=1) / len(rates)
    return float(np.mean(rates) - below), float(np.mean(rates) + above)


def fit_ratings(
    pairs: Sequence[tuple[int, int]], scores: Array, anchor: int, num_players: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Elo-scale ratings, and a 95% interval for each minus each, from a row of per-deal scores for each pair.

    A pair is one seat's agent and the other seats'. A seat wins in proportion to the exponential of its rating
    (Luce's model; with two seats, Bradley and Terry's). All pairs are fitted at once. Each gets half a deal won
    and half a deal lost, which keeps a clean sweep finite. The intervals come from a Bayesian bootstrap of the
    deals, which all pairs share.
    """
    cells, agents, deals = tuple(np.transpose(pairs)), np.max(pairs) + 1, scores.shape[1]

    def fit(
        deal_weights: Array, extra_wins: Array | float, extra_losses: Array | float, start: Array
    ) -> Array:
        won = scores @ deal_weights
        wins, losses = np.zeros((2, agents, agents))
        wins[cells], losses[cells] = won + extra_wins, np.maximum(deal_weights.sum() - won, 0) + extra_losses
        return logistic_fit(wins, losses, -math.log(num_players - 1), start)

    with threadpool_limits(1, "blas"):  # The matrices are small, and idle threads spin.
        best = fit(np.ones(deals), 0.5, 0.5, np.zeros(agents))
        resampled = []
        for _ in range(RATING_RESAMPLES):
            deal_weights = rng.standard_exponential((deals,))
            extra_wins, extra_losses = rng.gamma(0.5, size=(2, len(pairs)))
            resampled.append(fit(deal_weights, extra_wins, extra_losses, best))
    logits = np.array([best, *resampled])
    ratings = ELO_PER_LOGIT * (logits - logits[:, [anchor]])
    bounds = [np.quantile(ratings[1:, [one]] - ratings[1:], TAILS, axis=0).T for one in range(agents)]
    return ratings[0], np.array(bounds)


def logistic_fit(wins: Array, losses: Array, offset: float, start: Array) -> Array:
    """The likeliest strengths, by Newton's method, if row beats column with the logit row - column + offset."""
    games, strengths = wins + losses, start.copy()
    for _ in range(_MOST_NEWTON_STEPS):
        expected = special.expit(np.subtract.outer(strengths, strengths) + offset)
        residuals, variances = games * expected - wins, games * expected * (1 - expected)
        curvature = variances + variances.T
        # Only differences matter. Adding 1 everywhere picks the step that keeps the strengths' sum.
        hessian = np.diag(curvature.sum(axis=1)) - curvature + 1
        step = np.linalg.solve(hessian, residuals.sum(axis=1) - residuals.sum(axis=0))
        strengths -= step / max(1, np.ptp(step))  # A step that moves no logit by more than 1 can't overshoot.
        if np.ptp(step) < _CLOSE_ENOUGH:
            break
    return strengths
