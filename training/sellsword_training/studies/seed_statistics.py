"""Intervals whose unit of sampling is the training seed."""

import math

import numpy as np
from scipy import special

from sellsword.support.arrays import Array
from sellsword_training.evaluation.statistics import POWER, TAILS

_MOST_SEEDS = 1000


def margin_over_seeds(scores: Array) -> Array:
    """Half the width of Student's 95% interval for the mean over the first axis, of two or more seeds."""
    margin: Array = (
        special.stdtrit(len(scores) - 1, TAILS[1]) * scores.std(axis=0, ddof=1) / len(scores) ** 0.5
    )
    return margin


def margin_of_difference(a: Array, b: Array) -> float:
    """The same for the difference between two means, by Welch's method.

    With few seeds on one side and many on the other that covers too little, so there the fewer count (Hsu's rule).
    """
    errors = np.array([one.var(ddof=1) / len(one) for one in (a, b)])
    if not errors.any():
        return 0.0
    freedom = (min(len(a), len(b)) - 1) * (errors.sum() ** 2 / (errors**2).sum() if len(a) == len(b) else 1)
    return float(special.stdtrit(freedom, TAILS[1]) * math.sqrt(errors.sum()))


def seeds_to_settle(a: Array, b: Array) -> int | None:
    """How many seeds each would need for the interval to leave out 0 four times in five. None if over a thousand."""
    seeds = np.arange(min(len(a), len(b)) + 1, _MOST_SEEDS + 1)
    errors = np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / seeds)
    margins = (special.stdtrit(2 * seeds - 2, TAILS[1]) + special.stdtrit(2 * seeds - 2, POWER)) * errors
    enough = seeds[margins < abs(a.mean() - b.mean())]
    return int(enough[0]) if len(enough) and errors[0] else None
