"""How many threads torch uses. How they wait between operations is set in `sellsword_training/__init__.py`."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits

from sellsword.support.machine import available_cores

_MOST_BY_DEFAULT = 8


def default_threads() -> int:
    return min(available_cores(), _MOST_BY_DEFAULT)


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with threadpool_limits(1, "blas"):  # NumPy runs the frozen agents, and must not spin against torch.
            yield
    finally:
        torch.set_num_threads(before)
