"""Sets of seats, regions and the like, as the bits of an integer."""

from collections.abc import Iterable

import numpy as np

from sellsword.kernel.jit.compiler import rule


@rule
def bit(member: int) -> int:
    """The set that holds only `member`."""
    return int(np.int64(1) << np.int64(member))


@rule
def has(members: int, member: int) -> bool:
    """Whether the set holds `member`."""
    return members & bit(member) != 0


@rule
def count(members: int) -> int:
    """How many members the set has."""
    total = 0
    while members:
        members &= members - 1
        total += 1
    return total


@rule
def lowest(members: int) -> int:
    """The lowest member of a set that has one."""
    return count((members - 1) & ~members)


def listed(members: int) -> list[int]:
    bits = int(members)
    return [member for member in range(bits.bit_length()) if bits >> member & 1] if bits else []


def as_bits(members: Iterable[int]) -> int:
    return sum(1 << member for member in set(members))
