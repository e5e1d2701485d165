"""Torch's threads, on a machine that may be busy with other work.

Between operations they spin, which is fastest while each has a core. On a busy machine they spin away the time
that the others need, and training crawls. How they wait changes no result, so it can follow the load.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from threadpoolctl import ThreadpoolController, threadpool_limits

from sellsword.support.machine import available_cores

_MOST_BY_DEFAULT = 8
_USERS_OWN_SETTINGS = {"OMP_WAIT_POLICY", "GOMP_SPINCOUNT"}

_LOOK_SECONDS = 0.25
_BUSY_SHARE = 0.2  # The machine is busy if a thread spends more of its time than this queueing for a core.
_CALM_LOOKS = 12  # After so many looks at a quiet machine, the threads spin again.


def default_threads() -> int:
    return min(available_cores(), _MOST_BY_DEFAULT)


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    with ExitStack() as undo:
        undo.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(threads)
        # NumPy, which runs the frozen agents in between, must not spin against torch.
        undo.enter_context(threadpool_limits(1, "blas"))
        runtimes = ThreadpoolController().select(prefix="libgomp").lib_controllers
        if threads > 1 and not _USERS_OWN_SETTINGS & os.environ.keys():
            for runtime in runtimes:
                done = threading.Event()
                watcher = threading.Thread(target=_follow_the_load, args=(runtime.dynlib, done), daemon=True)
                watcher.start()
                undo.callback(watcher.join)
                undo.callback(done.set)
        yield


def _follow_the_load(openmp: Any, done: threading.Event) -> None:
    queued, calm_looks = _seconds_queued(), _CALM_LOOKS - 1
    with ExitStack() as sleeping:
        sleeping.enter_context(_without_spinning(openmp))  # Until the first look, as the cheaper mistake.
        while not done.wait(_LOOK_SECONDS):
            before, queued = queued, _seconds_queued()
            longest = max((queued[thread] - before[thread] for thread in queued.keys() & before), default=0)
            is_busy = longest > _BUSY_SHARE * _LOOK_SECONDS
            if is_busy and calm_looks >= _CALM_LOOKS:
                sleeping.enter_context(_without_spinning(openmp))
            calm_looks = 0 if is_busy else calm_looks + 1
            if calm_looks == _CALM_LOOKS:
                sleeping.close()


def _seconds_queued() -> dict[str, float]:
    """How long each thread of this process has waited for a core so far. Only Linux tells."""
    seconds = {}
    with suppress(OSError):
        for thread in Path("/proc/self/task").iterdir():
            with suppress(OSError):  # It has just ended.
                seconds[thread.name] = int((thread / "schedstat").read_text().split()[1]) / 1e9
    return seconds


@contextmanager
def _without_spinning(openmp: Any) -> Iterator[None]:
    """GNU OpenMP reads its settings only as torch is imported, but it has one other rule (see GOMP_SPINCOUNT).

    While it has more threads than there are cores, they hardly spin. So this keeps a team of idle ones.
    """
    done = threading.Event()

    def keep_a_team() -> None:
        openmp.GOMP_parallel(openmp.omp_get_thread_num, None, openmp.omp_get_num_procs() + 1, 0)
        done.wait()  # A team lasts as long as the thread that started it.

    keeper = threading.Thread(target=keep_a_team, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        done.set()
        keeper.join()
