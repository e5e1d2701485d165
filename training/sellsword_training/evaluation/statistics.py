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


def fit_ratings(
    pairs: Sequence[tuple[int, int]], scores: Array, anchor: int, num_players: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Elo-scale ratings and their 95% intervals, from a row of per-deal scores for each pair.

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
        return _logistic_fit(wins, losses, -math.log(num_players - 1), start)

    with threadpool_limits(1, "blas"):  # The matrices are small, and idle threads spin.
        best = fit(np.ones(deals), 0.5, 0.5, np.zeros(agents))
        resampled = []
        for _ in range(RATING_RESAMPLES):
            deal_weights = rng.standard_exponential((deals,))
            extra_wins, extra_losses = rng.gamma(0.5, size=(2, len(pairs)))
            resampled.append(fit(deal_weights, extra_wins, extra_losses, best))
    logits = np.array([best, *resampled])
    ratings = ELO_PER_LOGIT * (logits - logits[:, [anchor]])
    return ratings[0], np.quantile(ratings[1:], TAILS, axis=0).T


def _logistic_fit(wins: Array, losses: Array, offset: float, start: Array) -> Array:
    """The likeliest strengths, by Newton's method, if row beats column with the logit row - column + offset."""
    from scipy import optimize  # Slow to import, and only tournaments need it.

    games = wins + losses

    def logits_of(strengths: Array) -> Array:
        return np.subtract.outer(strengths, strengths) + offset

    # Only differences matter, so a penalty on the sum makes the best fit unique.
    def loss(strengths: Array) -> tuple[float, Array]:
        logits, total = logits_of(strengths), strengths.sum()
        residuals = games * special.expit(logits) - wins
        cross_entropy = np.vdot(losses, logits) - np.vdot(games, special.log_expit(logits))
        return cross_entropy + total**2 / 2, residuals.sum(axis=1) - residuals.sum(axis=0) + total

    def hessian(strengths: Array) -> Array:
        expected = special.expit(logits_of(strengths))
        variances = games * expected * (1 - expected)
        variances = variances + variances.T
        return np.diag(variances.sum(axis=1)) - variances + 1  # type: ignore[no-any-return]

    fitted: Array = optimize.minimize(loss, start, jac=True, hess=hessian, method="trust-exact", tol=1e-5).x
    return fitted
