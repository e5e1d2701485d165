"""Ordered piles of cards. A pile is an array whose last slot holds its size; its top is its last card."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sellsword.kernel.arrays import Row, unsigned
from sellsword.kernel.chance import random_below
from sellsword.kernel.jit.compiler import rule
from sellsword.kernel.table import NONE, Table

Pile = Row[int]
"""The type of a field that `pile` declares. The functions of `kernel.piles` work on it."""


def pile(capacity: int, *per: int) -> Any:
    """Declare a `Pile`, or with `per` a `Grid` of that many piles."""
    if capacity > np.iinfo(np.int8).max:
        raise ValueError(f"a pile holds at most 127 cards, not {capacity}")
    return np.dtype((np.int8, (*per, capacity + 1)))


@rule
def size(cards: Pile) -> int:
    """How many cards the pile holds."""
    return int(np.int64(cards[-1]))


@rule
def card_at(cards: Pile, place: int) -> int:
    """The card `place` above the bottom."""
    return int(np.int64(cards[place]))


@rule
def peek(cards: Pile, depth: int) -> int:
    """The card `depth` below the top."""
    return card_at(cards, size(cards) - 1 - depth)


@rule
def top_or_none(cards: Pile) -> int:
    """The top card, or `NONE` if the pile is empty."""
    top = int(np.int64(cards[unsigned(max(size(cards) - 1, 0))]))  # Reading either way spares a jump.
    return top if size(cards) else NONE


@rule
def holds(cards: Pile, card: int) -> bool:
    """Whether `card` is in the pile."""
    for place in range(size(cards)):
        if cards[place] == card:
            return True
    return False


@rule
def clear(cards: Pile) -> None:
    """Drop all the cards."""
    cards[-1] = 0


@rule
def keep_bottom(cards: Pile, kept: int) -> None:
    """Drop all but the bottom `kept` cards."""
    cards[-1] = min(size(cards), kept)


@rule
def push(cards: Pile, card: int) -> None:
    """Put `card` on top. The pile must have room for it."""
    place = size(cards)
    cards[unsigned(place)], cards[-1] = card, place + 1


@rule
def pop(cards: Pile) -> int:
    """Take the top card, of a pile that has one."""
    cards[-1] -= 1
    return card_at(cards, size(cards))


@rule
def insert(cards: Pile, place: int, card: int) -> None:
    """Put `card` in, `place` above the bottom."""
    for above in range(size(cards), place, -1):
        cards[above] = cards[above - 1]
    cards[place] = card
    cards[-1] += 1


@rule
def remove(cards: Pile, place: int) -> int:
    """Take out the card that is `place` above the bottom."""
    card = card_at(cards, place)
    cards[-1] -= 1
    for above in range(place, size(cards)):
        cards[above] = cards[above + 1]
    return card


@rule
def move_all(source: Pile, target: Pile) -> None:
    """Put `source`, in its order, on top of `target`."""
    below, moved = size(target), size(source)
    for place in range(moved):
        target[below + place] = source[place]
    target[-1], source[-1] = below + moved, 0


@rule
def shuffle(table: Table, cards: Pile) -> None:
    """Shuffle the pile, with the table's random numbers."""
    for unshuffled in range(size(cards), 1, -1):
        place, other = unsigned(unshuffled - 1), unsigned(random_below(table, unshuffled))
        cards[place], cards[other] = cards[other], cards[place]


@rule
def reshuffle(table: Table, cards: Pile) -> None:
    """Sort and then shuffle, so that nothing of the old order leaks into the new one."""
    for placed in range(1, size(cards)):
        place = placed
        while place > 0 and cards[place - 1] > cards[place]:
            cards[place - 1], cards[place] = cards[place], cards[place - 1]
            place -= 1
    shuffle(table, cards)


def bottom_first(cards: Pile) -> list[int]:
    """The cards as a list, for plain Python such as a `view`."""
    slots = cards.tolist()
    return slots[: slots[-1]]


def top_first(cards: Pile) -> list[int]:
    """The cards as a list from the top down, for plain Python."""
    return bottom_first(cards)[::-1]


def push_all(cards: Pile, added: Iterable[int]) -> None:
    """Put each card on top in turn, in plain Python."""
    for card in added:
        push(cards, card)
