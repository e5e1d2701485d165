"""Intervals and ratings. The unit of sampling is the deal, since the games of one deal are not independent."""

import math
from collections.abc import Mapping

import numpy as np
from scipy import special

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
    scores: Mapping[tuple[int, int], Array], anchor: int, num_players: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Elo-scale ratings and their 95% intervals, from per-deal scores of (one seat's agent, the others').

    A seat wins in proportion to the exponential of its rating (Luce's model; with two seats, Bradley and
    Terry's). All pairs are fitted at once. Each gets half a deal won and half a deal lost, which keeps a clean
    sweep finite. The intervals come from a Bayesian bootstrap of the deals, which all pairs share.
    """
    pairs, by_deal = np.array(list(scores)), np.array(list(scores.values()))
    identity = np.eye(pairs.max() + 1)
    design = np.delete(identity[pairs[:, 0]] - identity[pairs[:, 1]], anchor, axis=1)

    def fit(deal_weights: Array, extra_wins: Array | float, extra_losses: Array | float) -> Array:
        wins, losses = by_deal @ deal_weights + extra_wins, (1 - by_deal) @ deal_weights + extra_losses
        logits = _logistic_fit(design, -math.log(num_players - 1), wins, losses)
        return np.insert(logits * ELO_PER_LOGIT, anchor, 0.0)

    deals = by_deal.shape[1]
    resampled = [
        fit(rng.standard_exponential((deals,)), *rng.gamma(0.5, size=(2, len(pairs))))
        for _ in range(RATING_RESAMPLES)
    ]
    return fit(np.ones(deals), 0.5, 0.5), np.quantile(resampled, TAILS, axis=0).T


def _logistic_fit(design: Array, offset: float, wins: Array, losses: Array) -> Array:
    from scipy import optimize  # Slow to import, and only tournaments need it.

    def loss(ratings: Array) -> tuple[float, Array]:
        logits = design @ ratings + offset
        surprise = -wins @ special.log_expit(logits) - losses @ special.log_expit(-logits)
        return surprise, design.T @ ((wins + losses) * special.expit(logits) - wins)

    fitted: Array = optimize.minimize(loss, np.zeros(design.shape[1]), jac=True, method="BFGS").x
    return fitted
