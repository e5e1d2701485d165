"""The options of a game of Condottiere, and its state."""

from enum import IntEnum
from typing import Annotated, ClassVar

from pydantic import Field

from sellsword import kernel
from sellsword.games.condottiere.cards import DECK, KINDS, LINE_KINDS
from sellsword.games.condottiere.italy import REGIONS
from sellsword.kernel import Grid, Pile, Row, numbers, one_of, pile, small_numbers

SEATS = 6


class Phase(IntEnum):
    ATTACK = 0
    PLAY = 1
    TAKE_BACK = 2
    POPE = 3
    DISCARD = 4
    KEEP = 5


class Season(IntEnum):
    NEITHER = 0
    WINTER = 1
    SPRING = 2


class Ending(IntEnum):
    REGIONS = 0
    CONNECTED_REGIONS = 1
    MOST_REGIONS = 2
    FINAL_BATTLE = 3


class Table(kernel.Table):
    rulebook: bool
    phase: int
    ending: int  # NONE until a seat wins.
    token: int
    battle: int  # The region being fought over, or NONE.
    pope: int  # His region, or NONE.
    passed: int  # A bit per seat.
    finalists: int  # A bit per seat in the final battle, and 0 before it.
    kept: int  # The first card that the acting seat keeps, or NONE. It is still in the hand.
    refill_due: bool  # A battle is over, and hands have yet to be discarded and refilled.
    owner: Row[int] = numbers(REGIONS)
    hand: Grid[int] = small_numbers(SEATS, KINDS)
    line: Grid[int] = small_numbers(SEATS, LINE_KINDS)
    known: Grid[int] = small_numbers(SEATS, KINDS)  # Mercenaries that all saw a Scarecrow take back.
    discards: Row[int] = numbers(KINDS)
    draw_pile: Pile = pile(DECK)

    # These follow from the fields above. Every observation needs them, so derived.py keeps them up to date.
    season: int
    highest: int  # The highest Mercenary on the table, or NONE.
    face_down: Row[int] = numbers(KINDS)  # In the draw pile, or in a hand and not known to all.
    strength: Row[int] = numbers(SEATS)
    hand_size: Row[int] = numbers(SEATS)
    owns: Grid[int] = small_numbers(SEATS, REGIONS)  # 1 or 0.
    regions: Row[int] = numbers(SEATS)
    largest_group: Row[int] = numbers(SEATS)
    group_with: Grid[int] = small_numbers(SEATS, REGIONS)  # The group that a free region would be in.
    wins_with: Grid[int] = small_numbers(SEATS, REGIONS)  # 1 where a free region would win the game.
    rival_group_with: Grid[int] = small_numbers(SEATS, REGIONS)  # The most of these among all other seats.
    rival_wins_with: Grid[int] = small_numbers(SEATS, REGIONS)


class Options(kernel.Options):
    seats: ClassVar[range] = range(2, SEATS + 1)

    rules: Annotated[str, one_of("rule set", ("house", "rulebook"))] = Field(
        "house", description="`house` or `rulebook`"
    )

    def configure(self, table: Table) -> None:
        super().configure(table)
        table.rulebook = self.rules == "rulebook"
