"""Workers that torchrun has started, on one machine or on several."""

import itertools
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from torch import distributed

from sellsword.support.checks import InputError
from sellsword_training.distributed.group import Group, LostWorkerError
from sellsword_training.distributed.watchdog import WorkerError

_RUNS = itertools.count()  # A script may train several, and each needs keys of its own in torchrun's store.


class Launch(NamedTuple):
    rank: int
    size: int
    local_rank: int
    local_size: int


def torchrun_launch() -> Launch | None:
    """This process's place, if it is one of several that torchrun has started."""
    if not (distributed.is_available() and distributed.is_torchelastic_launched()):
        return None
    launch = Launch(
        *(int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE"))
    )
    return launch if launch.size > 1 else None


def refuse_torchrun(what: str) -> None:
    if torchrun_launch():
        raise InputError(f"torchrun's processes train one run together, so {what} can't be started under it")


@contextmanager
def torchrun_workers(launch: Launch) -> Iterator[Group]:
    """After a failure the connections stay open: torchrun then stops the machine's processes itself."""
    shared, _, _ = next(distributed.rendezvous("env://"))
    prefix = f"sellsword/{os.environ['TORCHELASTIC_RESTART_COUNT']}/{next(_RUNS)}"
    group = Group(distributed.PrefixStore(prefix, shared), launch[:2], launch[2:], _exit)
    try:
        with group.joined():
            yield group
    except Exception as error:
        if not isinstance(error, LostWorkerError):
            group.report(error)
        raise
    group.leave()


@contextmanager
def telling_the_other_workers() -> Iterator[None]:
    """Under torchrun they wait for the first one's plan. If that is refused, they must hear of it."""
    try:
        yield
    except Exception:
        if (launch := torchrun_launch()) and not distributed.is_initialized():
            with torchrun_workers(launch):
                raise
        raise


def _exit(error: WorkerError) -> None:
    """Nothing else can end a wait for another machine's process."""
    print(f"sellsword: error: {error}. The last save is whole", file=sys.stderr, flush=True)
    os._exit(1)
