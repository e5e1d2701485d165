"""Random numbers (SplitMix64). The generator's state lives in the table, so a copy plays on identically."""

import numpy as np

from sellsword.kernel.jit.compiler import rule
from sellsword.kernel.table import Table

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)


@rule
def scramble(value: np.uint64) -> np.uint64:
    """A well-mixed, one-to-one function of `value`."""
    # Ufuncs wrap around silently. The operators warn when the rules run uncompiled.
    mixed: np.uint64 = np.add(value, _GOLDEN_GAMMA)
    mixed = np.multiply(mixed ^ (mixed >> np.uint64(30)), _FIRST_MIX)
    mixed = np.multiply(mixed ^ (mixed >> np.uint64(27)), _SECOND_MIX)
    return np.uint64(mixed ^ (mixed >> np.uint64(31)))


@rule
def following_seed(seed: np.uint64) -> np.uint64:
    """The seed of a table's next game. It is not where this game's own random numbers start."""
    return scramble(~seed)


@rule
def scale_below(random_bits: np.uint64, bound: int) -> int:
    """Turn 64 random bits into a number from 0 to `bound - 1`. The bias is under `bound / 2**32`."""
    return int((np.int64(random_bits >> np.uint64(32)) * bound) >> 32)


@rule
def random_below(table: Table, bound: int) -> int:
    """A random number from 0 to `bound - 1`, from the table's own generator."""
    table.rng = np.add(table.rng, _GOLDEN_GAMMA)
    return scale_below(scramble(table.rng), bound)
