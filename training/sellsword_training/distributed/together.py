"""Doing one piece of work in every worker."""

import pickle
from collections.abc import Callable
from typing import Any

import cloudpickle
from torch import distributed

from sellsword.support.checks import InputError
from sellsword_training.distributed.local import local_workers
from sellsword_training.distributed.torchrun import torchrun_launch, torchrun_workers
from sellsword_training.distributed.workers import ALONE, T, Workers

Work = Callable[[Workers], T]


def together(size: int, first: Work[T], others: Work[Any]) -> T:
    """Call `first` in this process, and a copy of `others` in each other worker. All return what `first` does."""
    if size == 1:
        return first(ALONE)
    if not distributed.is_available() or distributed.is_initialized():
        raise InputError(
            "several workers need torch.distributed, and no process group of your own: set workers=1"
        )
    try:
        sent = cloudpickle.dumps(others)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"an agent or a callback can't be copied to the other workers: {error}") from error
    launch = torchrun_launch()
    with torchrun_workers(launch) if launch else local_workers(size) as workers:
        workers.from_first(lambda: sent)
        result = first(workers)
        return workers.from_first(lambda: result)


def serve(workers: Workers) -> Any:
    """The other workers' side of `together`."""
    sent = workers.from_first(bytes)
    try:
        work = pickle.loads(sent)
    except (ImportError, InputError) as error:
        raise InputError(f"your own game or agent must be importable in every worker: {error}") from error
    work(workers)
    return workers.from_first(object)
