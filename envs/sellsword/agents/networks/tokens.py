"""The layers that read the seats as a ring of tokens, and score a move at a seat from that seat's token."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sellsword.agents.networks.operations import Dense, Ring, T
from sellsword.agents.networks.ring import RingLayout


class TokenEncoder(NamedTuple):
    """What is learnt of one seat, or of two neighbours, then holds for all."""

    layout: RingLayout
    layers: Sequence[Any]  # Four that encode, and if any move points at a seat, three that score.

    @property
    def width(self) -> int:
        return len(self.layers[1].bias)

    def encode(self, operations: Dense[T], observations: T) -> tuple[T, Ring[T], T]:
        """The trunk's inputs, the ring, and its tokens."""
        (of_table, to_seats, of_seat, mixing), dense = self.layers[:4], operations.dense
        ring = operations.ring(self.layout, observations)
        table = dense(of_table, operations.take(observations, self.layout.of_table), activates=True)
        context = ring.spread(dense(to_seats, table, activates=False))
        tokens = dense(of_seat, ring.inputs(), activates=True, residual=context)
        tokens = dense(mixing, ring.around(tokens), activates=True, residual=tokens)
        return operations.join([table, ring.first(tokens), ring.mean(tokens)]), ring, tokens

    def point(self, operations: Dense[T], ring: Ring[T], tokens: T, shared: T) -> T | None:
        """What is added to the logits. `shared` is what the heads read."""
        if not self.layout.kinds:
            return None
        (to_seats, hidden, scoring), dense = self.layers[4:], operations.dense
        context = ring.spread(dense(to_seats, shared, activates=False))
        scores = dense(scoring, dense(hidden, tokens, activates=True, residual=context), activates=False)
        return ring.pointed(scores)
