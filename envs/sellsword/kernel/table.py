"""The record that holds one table's whole state, and the few rules that all games share.

A game subclasses `Table` to name its fields. The class only describes the record: rules get a NumPy record
with those fields, so copying its bytes copies the game.
"""

from enum import IntEnum
from typing import Any, get_type_hints

import numpy as np

from sellsword.kernel.arrays import Row, unsigned
from sellsword.kernel.bits import bit
from sellsword.kernel.jit.compiler import rule
from sellsword.kernel.record import record_dtype

NONE = -1
"""No seat, card or place."""

# Scalars are wide so that rules compute the same with and without compilation.
_SCALARS = {int: np.int64, bool: np.bool_}


class Status(IntEnum):
    RUNNING = 0
    FINISHED = 1
    TRUNCATED = 2
    FORFEITED = 3


class Table:
    """The whole state of one table. A game subclasses this to add its own fields."""

    rng: np.uint64
    variant: int  # Which of a batch's sets of options this table plays.
    num_players: int
    max_steps: int
    steps: int
    seat: int  # The seat to act.
    status: int
    winners: int  # A bit per seat.
    offered: int
    cooperative: bool
    always_ask: bool  # Ask even if one action is legal, as not asking would give a secret away.
    offers: Row[int]  # The first `offered` are the legal actions.
    is_offered: Row[bool]  # The same, by action.


def numbers(*shape: int) -> Any:
    """Declare a `Row` or `Grid` of 16-bit integers."""
    return np.dtype((np.int16, shape))


def small_numbers(*shape: int) -> Any:
    """Declare a `Row` or `Grid` of 8-bit integers. A smaller table makes a large batch faster."""
    return np.dtype((np.int8, shape))


def flags(*shape: int) -> Any:
    """Declare a `Row` or `Grid` of booleans."""
    return np.dtype((np.int8, shape))  # Numba has no arrays of booleans inside records.


def field_defaults(table: type[Table]) -> dict[str, float]:
    """The fields that are declared with a number, as in `leader: int = NONE`. All others start at zero."""
    declared = {name: getattr(table, name, None) for name in get_type_hints(table)}
    return {name: value for name, value in declared.items() if isinstance(value, int | float)}


def table_dtype(table: type[Table], num_actions: int, marker: str) -> np.dtype[Any]:
    scalars = {name: _SCALARS.get(kind, kind) for name, kind in get_type_hints(table).items()}
    defaults = field_defaults(table)
    fields = {
        name: kind if name in defaults else getattr(table, name, kind) for name, kind in scalars.items()
    }
    sized = {"offers": numbers(num_actions + 1), "is_offered": flags(num_actions), marker: np.uint8}
    return record_dtype([*(fields | sized).items()])


@rule
def offer(table: Table, action: int, legal: bool = True) -> None:
    """Make `action` legal for the seat to act, if `legal`."""
    # Writing either way spares the processor a branch that it can't predict.
    place, added = table.offered, 1 if legal else 0
    table.offers[unsigned(place)] = action
    table.is_offered[unsigned(action)] |= added  # type: ignore[assignment]
    table.offered = place + added


@rule
def offer_held(table: Table, first_action: int, copies: Row[int]) -> None:
    """Offer `first_action + kind` for each kind of card of which there are `copies`."""
    place = table.offered  # A call of `offer` for each would wait for the one before to store this.
    for kind in range(len(copies)):
        held = 1 if copies[kind] else 0
        table.offers[unsigned(place)] = first_action + kind
        table.is_offered[unsigned(first_action + kind)] = held  # type: ignore[assignment]
        place += held
    table.offered = place


@rule
def withdraw_offers(table: Table) -> None:
    table.offered = 0
    table.is_offered.fill(False)


@rule
def offer_at(table: Table, place: int) -> int:
    """The legal action at `place`, of the `table.offered` that there are."""
    return int(np.int64(table.offers[place]))


@rule
def finish(table: Table, winners: int) -> None:
    """End the game. `winners` has a bit for each seat that won."""
    table.status = Status.FINISHED
    table.winners = winners


@rule
def is_over(table: Table) -> bool:
    """Whether the game has ended, in any way."""
    return table.status != Status.RUNNING


@rule
def clockwise(table: Table, seat: int, places: int) -> int:
    """The seat that is `places` after `seat`, up to a full circle."""
    other = np.int64(seat) + places
    return int(other - table.num_players if other >= table.num_players else other)


@rule
def places_after(table: Table, seat: int, other: int) -> int:
    """How far clockwise `other` sits from `seat`."""
    return clockwise(table, other, table.num_players - seat)


@rule
def all_seats(table: Table) -> int:
    """The set of the seats at the table, as bits."""
    return bit(table.num_players) - 1
