"""The workers of a run, as one of them sees them. This needs no torch."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

T = TypeVar("T")


class Workers:
    """A worker that is alone, for which every exchange is trivial. `Group` is the same for several.

    `rank` is this worker's number from 0, and `size` is how many there are. All must make the same exchanges,
    in the same order.
    """

    rank, size = 0, 1
    local_rank, local_size = 0, 1  # The same, among those of this machine.

    @property
    def is_first(self) -> bool:
        """The first worker is the process that the user started. It alone writes the run folder."""
        return self.rank == 0

    def own(self, count: int) -> range:
        """This worker's share of `count` things."""
        return range(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def gather(self, value: T) -> list[T]:
        """Every worker's `value`, in their order."""
        return [value]

    def gather_at_first(self, value: T) -> list[T]:
        """The same, but the others get an empty list."""
        return [value]

    def from_first(self, make: Callable[[], T]) -> T:
        """What `make` returns in the first worker. The others don't call it."""
        return make()

    def add_up(self, tensor: Any) -> None:
        """Replace each worker's tensor by the sum of them all."""

    def hand_out(self, tensors: Sequence[Any], owners: Sequence[int]) -> None:
        """Replace each tensor by its owner's."""

    def note_progress(self) -> None:
        """Tell the others that this worker doesn't hang."""

    def expecting_progress(self, timeout: float | None) -> AbstractContextManager[None]:
        """A stretch in which a worker hangs if it notes no progress for `timeout` seconds. None sets no limit."""
        return nullcontext()


ALONE = Workers()
