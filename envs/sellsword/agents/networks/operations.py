"""What a forward pass is made of. NumPy, compiled code, ONNX and torch each carry these out in their own way."""

from typing import Any, NamedTuple, Protocol, TypeVar

from sellsword.agents.networks.ring import RingLayout
from sellsword.support.arrays import Array

# It holds a layer's outputs, or says where they will be: a row's, or those of each of its tokens.
T = TypeVar("T")


class Layer(NamedTuple):
    weight: Array  # (outputs, inputs), as torch has it
    bias: Array


class Dense(Protocol[T]):
    def take(self, observations: T, columns: Array) -> T: ...
    def dense(self, layer: Any, inputs: T, activates: bool, residual: T | None = None) -> T: ...
    def join(self, parts: list[T]) -> T: ...
    def ring(self, layout: RingLayout, observations: T) -> "Ring[T]": ...


class Ring(Protocol[T]):
    """The seats that exist at each row's table, as tokens."""

    def inputs(self) -> T:
        """Each seat's own numbers, and then a one-hot of its place."""

    def spread(self, values: T) -> T:
        """A row's values, for each of its tokens."""

    def around(self, tokens: T) -> T:
        """Each token, followed by the next and the one before."""

    def first(self, tokens: T) -> T:
        """The same for the viewer's token alone."""

    def mean(self, tokens: T) -> T: ...

    def pointed(self, scores: T) -> T:
        """For each action, the score that its seat gives to its kind of move. It is 0 if it points at none."""
