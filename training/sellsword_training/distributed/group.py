"""Several workers, which exchange what they have through torch.distributed."""

from __future__ import annotations

import os
import pickle
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

import cloudpickle
import torch
from torch import Tensor, distributed

from sellsword.support.checks import InputError
from sellsword_training.distributed.watchdog import Watchdog, WorkerError
from sellsword_training.distributed.workers import T, Workers

_NO_LIMIT = timedelta(days=20)  # The watchdog ends a wait, since it can tell whether the others still work.
_STORE_TIMEOUT = timedelta(seconds=40)
_FAILURE = "failure"


class Group(Workers):
    """`give_up` is called from another thread if a worker hangs. It must end this one's wait."""

    def __init__(
        self,
        store: distributed.Store,
        ranks: tuple[int, int],
        local_ranks: tuple[int, int],
        give_up: Callable[[WorkerError], None],
    ) -> None:
        (self.rank, self.size), (self.local_rank, self.local_size) = ranks, local_ranks
        self._store, self._give_up = store, give_up
        self._watchdog = Watchdog(
            store, self.rank, range(1, self.size) if self.is_first else [0], self._hangs
        )

    @contextmanager
    def joined(self) -> Iterator[None]:
        # NCCL needs a GPU for each worker. Gloo can also serve workers that share one.
        has_gpus = distributed.is_nccl_available() and torch.cuda.device_count() >= self.local_size
        backend, hook = "cpu:gloo,cuda:nccl" if has_gpus else "gloo", sys.excepthook
        try:
            with self._exchanging(), _starting_batch_threads():
                distributed.init_process_group(backend, None, _NO_LIMIT, self.size, self.rank, self._store)
            self._store.set_timeout(_STORE_TIMEOUT)
            self._watchdog.start()
            yield
        finally:
            self._watchdog.ended.set()
            if self._watchdog.is_alive():
                self._watchdog.join()
            sys.excepthook = hook  # Torch's puts the rank before every line of any later traceback.

    def leave(self) -> None:
        """Close the connections. This would wait for an exchange that is under way."""
        if distributed.is_initialized():
            distributed.destroy_process_group()

    def gather(self, value: T) -> list[T]:
        values: list[Any] = [None] * self.size
        with self._exchanging():
            distributed.all_gather_object(values, value)
        return values

    def gather_at_first(self, value: T) -> list[T]:
        values: list[Any] = [None] * self.size * self.is_first
        with self._exchanging():
            distributed.gather_object(value, values or None, 0)
        return values

    def from_first(self, make: Callable[[], T]) -> T:
        made: Any = make() if self.is_first else None
        sent = [cloudpickle.dumps(made)]
        with self._exchanging():
            distributed.broadcast_object_list(sent, 0)
        return made if self.is_first else pickle.loads(sent[0])  # type: ignore[no-any-return]

    def add_up(self, tensor: Tensor) -> None:
        with self._exchanging():
            distributed.all_reduce(tensor)

    def hand_out(self, tensors: Sequence[Tensor], owners: Sequence[int]) -> None:
        with self._exchanging():
            pairs = zip(tensors, owners, strict=True)
            for sending in [distributed.broadcast(tensor, owner, async_op=True) for tensor, owner in pairs]:
                sending.wait()

    def note_progress(self) -> None:
        self._watchdog.pulse += 1

    @contextmanager
    def expecting_progress(self, timeout: float | None) -> Iterator[None]:
        watchdog = self._watchdog
        before = watchdog.is_excused, watchdog.timeout
        watchdog.is_excused, watchdog.timeout = timeout is None, timeout or watchdog.timeout
        try:
            yield
        finally:
            watchdog.is_excused, watchdog.timeout = before

    def report(self, error: BaseException) -> None:
        """Leave the error for the other workers to raise, unless one has failed before."""
        if not isinstance(error, InputError | WorkerError):
            error.add_note(f"In worker {self.rank}:\n{''.join(traceback.format_tb(error.__traceback__))}")
        try:
            pickle.loads(content := cloudpickle.dumps(error))
        except Exception:  # A user's own kind of error may not survive pickling.
            content = pickle.dumps(WorkerError(f"worker {self.rank} has failed with {error!r}"))
        with suppress(RuntimeError):  # The store's machine is gone.
            self._store.compare_set(_FAILURE, "", content)

    def _hangs(self, error: WorkerError) -> None:
        self.report(error)
        self._give_up(error)

    @contextmanager
    def _exchanging(self) -> Iterator[None]:
        self._watchdog.is_waiting = True
        try:
            yield
        except (RuntimeError, ConnectionError) as error:
            raise reported_failure(self._store) or LostWorkerError("another worker has died") from error
        finally:
            self._watchdog.is_waiting = False
            self.note_progress()


@contextmanager
def _starting_batch_threads() -> Iterator[None]:
    """Threads that start in this block don't take the core from a running one when they wake.

    One of gloo's spins on a lock whose holder it has just displaced. With every core in use, that made each
    exchange last a whole time slice, five times as long.
    """
    is_ordinary = sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER
    if is_ordinary:
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    try:
        yield
    finally:
        if is_ordinary:
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))


class LostWorkerError(WorkerError):
    """A connection has closed, and nobody has said why."""


def reported_failure(store: distributed.Store) -> Exception | None:
    with suppress(RuntimeError):
        if store.check([_FAILURE]):
            return pickle.loads(store.get(_FAILURE))  # type: ignore[no-any-return]
    return None
