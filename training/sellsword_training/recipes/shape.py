"""The sizes of the built-in network's layers, as they follow from a recipe and its game."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from sellsword.agents.networks.architecture import SeatColumns
from sellsword.agents.networks.ring import RingLayout
from sellsword.kernel.spec import GameSpec


class Shape(NamedTuple):
    spec: GameSpec
    seat_encoder: int
    seat_tokens: int
    trunk: Sequence[int]
    blocks: int
    policy_layers: Sequence[int]
    value_layers: Sequence[int]
    critic_sees: Sequence[str] = ()

    def seat_columns(self) -> SeatColumns:
        return SeatColumns(self.spec.layout, self.spec.layout.seat_pieces)

    def ring_layout(self) -> RingLayout:
        assert self.spec.seat_tokens
        return RingLayout(self.spec, self.spec.seat_tokens)

    def trunk_sizes(self) -> list[int]:
        """The trunk's inputs, then its widths."""
        if self.seat_tokens:
            return [RingLayout.encoded_size(self.seat_tokens), *self.trunk]
        if self.seat_encoder:
            return [self.seat_columns().encoded_size(self.seat_encoder), *self.trunk]
        return [self.spec.layout.size, *self.trunk]

    def token_sizes(self) -> list[tuple[int, int]]:
        """The inputs and outputs of each of the tokens' layers."""
        if not self.seat_tokens:
            return []
        return self.ring_layout().layer_sizes(self.seat_tokens, self.trunk_sizes()[-1])

    def layer_sizes(self) -> list[tuple[int, int]]:
        """The inputs and outputs of each layer of the trunk, the blocks, the two heads and the tokens."""
        shared = self.trunk_sizes()
        shared += shared[-1:] * 2 * self.blocks
        heads = [shared[-1], *self.policy_layers, len(self.spec.actions)], [shared[-1], *self.value_layers, 1]
        return [pair for chain in (shared, *heads) for pair in pairwise(chain)] + self.token_sizes()

    @property
    def secrets_size(self) -> int:
        return (self.spec.max_players - 1) * len(self.spec.layout.columns(self.critic_sees))
