"""`learn_share`: which of a rollout's decisions are learnt from."""

import numpy as np

from sellsword.support.arrays import Array
from sellsword_training.distributed.workers import Workers

_FOR_THE_VALUE = 0.15  # An action that was certain teaches the policy nothing, but still teaches the value.


def sampled(
    advantages: Array, log_probs: Array, share: float, rng: np.random.Generator, workers: Workers
) -> tuple[Array, Array]:
    """The rows of an importance sample, and their weights, which average 1.

    A decision's chance follows the size of its gradient: that of its advantage, times how unlikely its action was.
    """
    sizes, surprises = np.abs(advantages), 1 - np.exp(log_probs) + _FOR_THE_VALUE
    everyone = workers.gather((sizes, surprises))
    all_sizes, all_surprises = (np.concatenate(part) for part in zip(*everyone, strict=True))
    if len(all_sizes) * share < 2:
        return np.zeros(0, np.int64), np.zeros(0, np.float32)
    floor = all_sizes.mean() / 2 or 1  # It bounds the weights.
    scale = _scale_for((all_sizes + floor) * all_surprises, share)
    chances = np.minimum(scale * (sizes + floor) * surprises, 1)
    rows = np.flatnonzero(rng.random(len(chances)) < chances)
    return rows, (share / chances[rows]).astype(np.float32)


def _scale_for(priorities: Array, share: float) -> float:
    """The factor that gives chances a mean of `share`, once those above 1 have been cut to 1."""
    rising = np.sort(priorities).astype(np.float64)
    certain = np.arange(len(rising))[::-1]
    return float(((share * len(rising) - certain) / rising.cumsum()).max())


def largest(advantages: Array, share: float, workers: Workers) -> Array:
    """The rows with the largest advantages. These lean to one side, so a value that learns from them is biased."""
    sizes = np.concatenate(workers.gather(np.abs(advantages)))
    least = np.quantile(sizes, 1 - share, method="lower") if len(sizes) * share >= 2 else np.inf
    return np.flatnonzero(np.abs(advantages) >= least)
