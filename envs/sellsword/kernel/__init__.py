"""The rules kernel that all games share. These are the names that a game is written with."""

from sellsword.kernel import piles
from sellsword.kernel.arrays import Grid, Row, lookup
from sellsword.kernel.bits import bit, count, has, lowest
from sellsword.kernel.chance import random_below
from sellsword.kernel.jit.compiler import rule
from sellsword.kernel.observation import Observation, one_if, piece, seat_piece, share, write_shares
from sellsword.kernel.options import Options
from sellsword.kernel.piles import Pile, pile
from sellsword.kernel.reports import Report, by_seat, report, seat_or_none
from sellsword.kernel.spec import Facts, GameSpec, Highlight, Move
from sellsword.kernel.table import (
    NONE,
    Table,
    all_seats,
    clockwise,
    finish,
    flags,
    is_over,
    numbers,
    offer,
    offer_at,
    places_after,
    small_numbers,
)
from sellsword.kernel.tokens import SeatTokens
from sellsword.support.checks import between, one_of

__all__ = [
    "NONE",
    "Facts",
    "GameSpec",
    "Grid",
    "Highlight",
    "Move",
    "Observation",
    "Options",
    "Pile",
    "Report",
    "Row",
    "SeatTokens",
    "Table",
    "all_seats",
    "between",
    "bit",
    "by_seat",
    "clockwise",
    "count",
    "finish",
    "flags",
    "has",
    "is_over",
    "lookup",
    "lowest",
    "numbers",
    "offer",
    "offer_at",
    "one_if",
    "one_of",
    "piece",
    "pile",
    "piles",
    "places_after",
    "random_below",
    "report",
    "rule",
    "seat_or_none",
    "seat_piece",
    "share",
    "small_numbers",
    "write_shares",
]
