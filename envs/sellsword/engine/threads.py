"""Running a compiled loop on several threads.

Plain threads that sleep between calls don't compete with torch's or BLAS's, and unlike Numba's own thread
pools they can be started again after a fork.
"""

import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any

import numpy as np

from sellsword.kernel.jit.compiler import Function
from sellsword.support.arrays import Array

MAX_THREADS = 256

# Waking a thread costs about as much as stepping a hundred tables.
FEWEST_ROWS_PER_THREAD = 128
_PARTS_PER_THREAD = 4


def share_rows(loop: Function, threads: int, rows: Array, *arguments: Any) -> None:
    """Call `loop(part, *arguments)` for parts of `rows`. Each thread takes the next, so a slow one does fewer."""
    threads = min(threads, len(rows) // FEWEST_ROWS_PER_THREAD)
    if threads <= 1:
        loop(rows, *arguments)
        return
    size = max(FEWEST_ROWS_PER_THREAD, math.ceil(len(rows) / (threads * _PARTS_PER_THREAD)))
    starts = iter(range(0, len(rows), size))

    def work() -> None:
        for start in starts:
            loop(rows[start : start + size], *arguments)

    running = [_workers(os.getpid()).submit(work) for _ in range(threads - 1)]
    try:
        work()
    finally:
        wait(running)
    for future in running:
        future.result()


def take_rows(pairs: Sequence[tuple[Array, Array]], rows: Array, threads: int) -> None:
    """Fill the second array of each pair with those `rows` of the first."""

    def take(indices: Array) -> None:
        part = slice(indices[0], indices[-1] + 1)
        for source, out in pairs:
            source.take(rows[part], 0, out[part], "clip")  # That mode spares NumPy a temporary copy.

    if len(rows):
        share_rows(take, threads, np.arange(len(rows)))


@cache
def _workers(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="sellsword")
