"""The options of a game of Samurai Spirit, and its state."""

from enum import IntEnum
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from sellsword import kernel
from sellsword.games.samurai_spirit.cards import ALL, DECK, PLUNDERERS, SYMBOLS, VALUES
from sellsword.games.samurai_spirit.samurai import SAMURAI, SAMURAI_NAMES, SamuraiName
from sellsword.kernel import NONE, Grid, Pile, Row, between, flags, numbers, one_of, pile, piles
from sellsword.kernel.position import names_of

SEATS = SAMURAI
ROUNDS = 3
FARMS = 6
MOST_BARRICADES = 20


class Phase(IntEnum):
    # The steps of a turn
    SPARE_TOKENS = 0
    PENALTY = 1
    LOSE_DEFENCE = 2
    ACTION = 3
    SECOND_FIGHT = 4
    CARD = 5
    # The steps of a Kiai power
    ADD_BARRICADE = 6
    HEAL = 7
    LIFT = 8
    GIVE_CARD = 9
    DISCARD_RAIDERS = 10
    DISCARD_INTRUDERS = 11
    LEND = 12
    GIVE_TOKEN = 13
    STRIKE = 14
    REVEAL = 15
    SINK = 16


class Then(IntEnum):
    """How the turn goes on, once the penalty, fight or Kiai under way is resolved."""

    ACTION = 0
    SECOND_FIGHT = 1
    END_TURN = 2


class Difficulty(IntEnum):
    EASY = 0
    NORMAL = 1
    HARD = 2
    HEROIC = 3


class Back(IntEnum):
    FAMILY = 0
    FARM = 1
    BARRICADE = 2
    WOUND = 3
    BLANK = 4  # Farm backs are off.


class Family(IntEnum):
    """A family, by its bonus."""

    HEAL = 0
    BARRICADE = 1
    INTRUDERS = 2


class Cause(IntEnum):
    WOUNDS = 0
    FARMS = 1
    FAMILIES = 2


FAMILIES = len(Family)
DIFFICULTIES = names_of(Difficulty)


class Table(kernel.Table):
    rulebook: bool
    difficulty: int
    spare_tokens: bool
    chosen_barricades: int = NONE  # These two replace the difficulty's own.
    chosen_plunderers: int = NONE
    round_number: int
    cause: int  # Of the loss, or NONE.

    # The turn
    phase: int  # The decision. It is NONE while the rules play on to the next.
    owner: int  # Whose turn it is. Another seat may be the one to act.
    then: int
    borrowed: int  # A bit per talent that the owner has from tokens this turn.
    restrictions: int  # A bit per penalty that binds the owner this turn.
    next_penalty: int  # A card's second penalty, still to apply, or NONE.
    card: int  # The raider being decided on, or NONE.
    held_by: int  # A bit per seat that has held it.
    redrawn: bool  # It is Katsushiro's replacement.

    # The Kiai being resolved
    kiai: int  # Its seat, or NONE.
    next_power: int  # The phase of the power's second half, or NONE.
    lender: int  # Whose token Kyuzo is placing, or NONE.
    unordered: int  # How many of the top raiders Katsushiro has still to order.

    # The samurai
    passed: int  # A bit per seat.
    spare: int  # A bit per samurai whose token lies by the village.
    samurai: Pile = pile(SAMURAI)  # By seat.
    animal: Row[bool] = flags(SEATS)
    wounded: Row[bool] = flags(SEATS)
    token_at: Row[int] = numbers(SEATS)  # Who holds each seat's support token.
    defence: Grid[int] = numbers(SEATS, SYMBOLS)  # A card, or NONE.

    # The village. The top farm and the top family are the next to be lost.
    barricades: int
    farms: Pile = pile(FARMS)
    families: Pile = pile(FAMILIES)

    # The raiders
    raiders: Pile = pile(DECK)
    intruders: Pile = pile(DECK)
    discards: Pile = pile(DECK)
    line: Grid[int] = pile(DECK, SEATS)
    seen: Row[bool] = flags(DECK)  # Known to be in this game.
    face_up: Row[bool] = flags(DECK)  # Its place in the stack or among the intruders is known.
    box: Pile = pile(DECK)  # Room to draw lots in. It is empty between decisions.

    # These follow from the fields above. Every observation needs them, so derived.py keeps them up to date.
    total: Row[int] = numbers(SEATS)  # Of each line.
    line_values: Grid[int] = numbers(SEATS, VALUES)  # How many cards of each value are in each line.
    unseen: int  # How many face-down cards nobody has seen.
    candidates: Row[int] = numbers(ALL + 1)  # Tallies of the raiders that those could be.
    seen_face_down: Row[int] = numbers(ALL + 1)  # Tallies of the other face-down cards.


class Options(kernel.Options):
    seats: ClassVar[range] = range(2, SEATS + 1)
    dials: ClassVar[tuple[str, ...]] = ("barricades", "plunderers")
    by_seat: ClassVar[tuple[str, ...]] = ("samurai",)

    rules: Annotated[str, one_of("rule set", ("house", "rulebook"))] = Field(
        "house", description="`house` or `rulebook`"
    )
    difficulty: Annotated[str, one_of("difficulty", DIFFICULTIES, epic="heroic")] = Field(
        "normal", description="`easy`, `normal`, `hard` or `heroic` (also `epic`)"
    )
    samurai: tuple[SamuraiName, ...] | None = Field(
        None, description="a name for each seat; dealt at random if left out"
    )
    spare_tokens: bool = Field(False, description="the absent samurai's tokens can be spent")
    barricades: Annotated[int, between(0, MOST_BARRICADES)] | None = Field(
        None, description="how many the village starts with and can hold; by the difficulty if left out"
    )
    plunderers: Annotated[int, between(1, PLUNDERERS)] | None = Field(
        None, description="how many raiders the first round has; by the difficulty if left out"
    )

    @model_validator(mode="before")
    @classmethod
    def _seat_the_named_samurai(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(data.get("samurai"), list | tuple):
            return {"num_players": len(data["samurai"]), **data}
        return data

    @field_validator("num_players", mode="before")
    @classmethod
    def _point_to_solo_play(cls, num_players: object) -> object:
        if str(num_players) == "1":
            raise ValueError(
                "must be from 2 to 7. Solo play is one player at every seat of a table of 2 or 3: "
                'gymnasium.make("sellsword/SamuraiSpirit-v0", num_players=2)'
            )
        return num_players

    @model_validator(mode="after")
    def _one_samurai_each(self) -> Self:
        if self.samurai is not None and not len(set(self.samurai)) == len(self.samurai) == self.num_players:
            raise ValueError(f"samurai must be {self.num_players} different names, not {list(self.samurai)}")
        return self

    @model_validator(mode="after")
    def _leave_room_for_two_dolls(self) -> Self:
        if (self.rules, self.num_players, self.plunderers) == ("rulebook", 2, 1):
            raise ValueError("plunderers = 1 can't be dealt: by the rulebook, two seats' must show two dolls")
        return self

    def configure(self, table: Table) -> None:
        super().configure(table)
        table.rulebook = self.rules == "rulebook"
        table.difficulty = DIFFICULTIES.index(self.difficulty)
        table.spare_tokens = self.spare_tokens or (table.rulebook and self.num_players == 2)
        table.chosen_barricades = NONE if self.barricades is None else self.barricades
        table.chosen_plunderers = NONE if self.plunderers is None else self.plunderers
        piles.push_all(table.samurai, map(SAMURAI_NAMES.index, self.samurai or ()))
