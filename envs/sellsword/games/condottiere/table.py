"""The options of a game of Condottiere, and its state."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Annotated, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from sellsword import kernel
from sellsword.games.condottiere.cards import CARD_NAMES, COPIES, DECK, KINDS, LINE_KINDS
from sellsword.games.condottiere.italy import REGIONS, regions_to_win
from sellsword.kernel import Grid, Pile, Row, between, numbers, one_of, pile, small_numbers
from sellsword.support.checks import choice, integer, quote, whole

SEATS = 6
HAND_SIZE = 10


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
    bigger_kingdoms: bool
    cards_dealt: int = HAND_SIZE  # To a seat without regions.
    left_out: Row[int] = small_numbers(KINDS)  # Copies that stay in the box.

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
    dials: ClassVar[tuple[str, ...]] = ("hand_size", "deck", "bigger_kingdoms")

    rules: Annotated[str, one_of("rule set", ("house", "rulebook"))] = Field(
        "house", description="`house` or `rulebook`"
    )
    hand_size: Annotated[int, between(1, DECK)] = Field(
        HAND_SIZE, description="cards in a full hand, before the one for each region"
    )
    deck: dict[str, int] = Field({}, description="copies by card, for those that have fewer than in the box")
    bigger_kingdoms: bool = Field(False, description="a win by connected regions takes one more")

    @field_validator("deck", mode="before")
    @classmethod
    def _take_from_the_box(cls, deck: object) -> dict[str, int]:
        if not isinstance(deck, Mapping):
            raise ValueError(
                f'must give the copies by card, not {quote(deck)}. Write {{"bishop": 0}}, or in a command {{bishop=0}}'
            )
        named = {choice(str(name).replace("_", " "), "card", CARD_NAMES): deck[name] for name in deck}
        if len(named) < len(deck):
            raise ValueError(f"names a card twice: {quote(list(deck))}")
        box = dict(zip(CARD_NAMES, map(int, COPIES), strict=True))
        wanted = {name: integer(whole(named.get(name, box[name])), name, 0, box[name]) for name in box}
        return {name: copies for name, copies in wanted.items() if copies < box[name]}

    @model_validator(mode="after")
    def _fill_every_hand(self) -> Self:
        seats, cards = self.num_players, sum(self.copies)
        regions = min(seats * (regions_to_win(seats) - 1), REGIONS)
        if (needed := seats * self.hand_size + regions) > cards:
            raise ValueError(
                f"hand_size = {self.hand_size} can't be dealt to num_players = {seats}: with {regions} regions "
                f"owned a refill takes {needed} cards, and the deck has {cards}"
            )
        return self

    @property
    def copies(self) -> list[int]:
        return [self.deck.get(name, int(in_box)) for name, in_box in zip(CARD_NAMES, COPIES, strict=True)]

    def configure(self, table: Table) -> None:
        super().configure(table)
        table.rulebook = self.rules == "rulebook"
        table.bigger_kingdoms, table.cards_dealt = self.bigger_kingdoms, self.hand_size
        for card, copies in enumerate(self.copies):
            table.left_out[card] = COPIES[card] - copies
