"""How a network may read a game's seats as things of one kind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sellsword.kernel.observation import Layout
from sellsword.support.checks import InputError, unknown


@dataclass(frozen=True)
class SeatTokens:
    """What a game declares for the recipe's `seat_tokens`. Rows by seat must start with the viewer, and go clockwise.

    - `present`: the `seat_piece` that is 1 for each seat that exists, and 0 for the rest.
    - `moves`: for each kind of move that points at a seat, its actions, each with the seat's places clockwise from
      the one that acts. -1 is the seat before it.
    - `more_pieces`: pieces with a row for each seat, besides those that `seat_piece` declares.
    """

    present: str
    moves: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    more_pieces: Sequence[str] = ()

    def pieces(self, layout: Layout) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*layout.seat_pieces, *self.more_pieces]))

    def check(self, layout: Layout, actions: Sequence[str], seats: int) -> None:
        for name in (self.present, *self.pieces(layout)):
            if name not in layout.pieces:
                raise unknown("piece of the seat tokens:", name, layout.pieces)
            shape = layout.pieces[name].shape
            if (shape if name == self.present else shape[:1]) != (seats,):
                each = "one number" if name == self.present else "a row"
                raise InputError(
                    f"the seat tokens need {each} for each of {seats} seats in {name}, not {shape}"
                )
        pointing = [(action, places) for kind in self.moves.values() for action, places in kind.items()]
        for action, places in pointing:
            if action not in actions:
                raise unknown("action of the seat tokens:", action, actions)
            if type(places) is not int or abs(places) >= seats:
                raise InputError(
                    f"{action} must point from {1 - seats} to {seats - 1} places on, not {places!r}"
                )
        if len(dict(pointing)) < len(pointing):
            raise InputError("an action can be in only one of the seat tokens' moves")
