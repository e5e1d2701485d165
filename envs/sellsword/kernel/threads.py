"""Running a compiled loop on several threads.

Plain threads that sleep between calls don't compete with torch's or BLAS's, and unlike Numba's own thread
pools they can be started again after a fork.
"""

import os
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any

from sellsword.kernel.arrays import Array
from sellsword.kernel.compiler import Function

MAX_THREADS = 256

# Waking a thread costs about as much as stepping a hundred tables.
_FEWEST_ROWS_PER_THREAD = 128


def share_rows(loop: Function, threads: int, rows: Array, *arguments: Any) -> None:
    """Call `loop(rows, *arguments)` with the rows split between threads."""
    shares = max(1, min(threads, len(rows) // _FEWEST_ROWS_PER_THREAD))
    if shares == 1:
        loop(rows, *arguments)
        return
    own, *others = (
        rows[len(rows) * share // shares : len(rows) * (share + 1) // shares] for share in range(shares)
    )
    running = [_workers(os.getpid()).submit(loop, share, *arguments) for share in others]
    try:
        loop(own, *arguments)
    finally:
        wait(running)
    for future in running:
        future.result()


@cache
def _workers(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="sellsword")
