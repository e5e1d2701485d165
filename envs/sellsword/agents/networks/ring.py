"""Where the seats' tokens are: in an observation, around a table of each size, and in a batch."""

import numpy as np

from sellsword.kernel.spec import GameSpec
from sellsword.kernel.tokens import SeatTokens
from sellsword.support.arrays import Array

_AROUND = np.array([0, 1, -1])


class RingLayout:
    """`around` and `pointed` have an entry for each number of seats, since the ring closes at the last of them."""

    def __init__(self, spec: GameSpec, declared: SeatTokens) -> None:
        layout, self.declared = spec.layout, declared
        self.pieces, self.kinds, self.num_actions = (
            declared.pieces(layout),
            len(declared.moves),
            len(spec.actions),
        )
        self.by_seat, self.present = layout.columns_by_seat(self.pieces), layout.columns([declared.present])
        rest = np.setdiff1d(np.arange(layout.size), self.by_seat)
        # The table's code reads the viewer's own seat too, and how many others there are.
        self.of_table = np.concatenate([rest, self.by_seat[0], self.present[1:]])

        self.seats = len(self.present)
        counts = np.arange(self.seats + 1).clip(1)
        self.around = (np.arange(self.seats)[:, None] + _AROUND) % counts[:, None, None]
        moves = [
            (spec.actions.index(action), kind, places)
            for kind, own in enumerate(declared.moves.values())
            for action, places in own.items()
        ]
        self.actions, kinds, places = np.array(moves, np.int64).reshape(-1, 3).T
        self.pointed = places % counts[:, None] * self.kinds + kinds  # Among the scores of a table's tokens.

    def layer_sizes(self, width: int, shared: int) -> list[tuple[int, int]]:
        """The inputs and outputs of the `TokenEncoder`'s layers. `shared` is the width of what the heads read."""
        table = 2 * width
        reading = [(len(self.of_table), table), (table, width), (self.by_seat.shape[1] + self.seats, width)]
        pointing = [(shared, width), (width, width), (width, self.kinds)] if self.kinds else []
        return [*reading, (len(_AROUND) * width, width), *pointing]

    @staticmethod
    def encoded_size(width: int) -> int:
        """The table's code, the tokens of the viewer and its two neighbours, and the tokens' mean."""
        return (2 + len(_AROUND) + 1) * width


class RingIndices:
    """The tokens of a batch, packed row after row, so that an absent seat costs nothing.

    `present` has a row of the piece for each observation. Copies of the first token pad them to a `multiple`.
    """

    def __init__(self, layout: RingLayout, present: Array, multiple: int = 1) -> None:
        self.counts = (present > 0).sum(axis=1).clip(1)  # A blank observation still needs a token.
        starts = self.counts.cumsum() - self.counts
        rows, places = np.nonzero(np.arange(layout.seats) < self.counts[:, None])
        self.size = len(rows)  # Without the padding.
        self.rows, self.places = (np.pad(one, (0, -self.size % multiple)) for one in (rows, places))
        self.slots = self.rows * layout.seats + self.places
        self.around = starts[self.rows, None] + layout.around[self.counts[self.rows], self.places]
        self.first = self.around[starts]
        self.pointed = starts[:, None] * layout.kinds + layout.pointed[self.counts]
