"""Where the parts of an evaluation are played. The result is the same everywhere."""

import tempfile
import threading
import warnings
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from multiprocessing.pool import ThreadPool
from pathlib import Path

from threadpoolctl import threadpool_limits

from sellsword.engine.threads import MAX_THREADS, available_cores
from sellsword.support.checks import integer
from sellsword_training.cluster import Files, Task, on_cluster, pack, unpack
from sellsword_training.evaluation.match import Match, Part, play
from sellsword_training.evaluation.rows import Packed, Rows


def play_matches(matches: Sequence[Match], threads: int | None, ray: str | None = None) -> list[Rows]:
    """The rows of each match. Built-in agents share `threads`; a user's own may not be thread-safe."""
    if threads is not None:
        threads = integer(threads, "threads", 1, MAX_THREADS)
        if ray is not None:
            warnings.warn(
                "threads has no effect with ray: the cluster decides what runs at once", stacklevel=3
            )
    parts_by_match = [match.parts() for match in matches]
    parts = [part for own in parts_by_match for part in own]
    threads = threads or available_cores()
    # A matrix product split over several threads may round differently.
    with threadpool_limits(1, "blas"):
        if ray is not None:
            played = iter(_play_on_cluster(ray, parts))
        elif threads > 1 and all(match.is_built_in for match in matches):
            played = iter(_play_on_threads(threads, parts))
        else:
            played = iter([_play_packed(part) for part in parts])
    return [Rows(islice(played, len(own))) for own in parts_by_match]


def _play_packed(part: Part, stop: threading.Event | None = None) -> Packed:
    return Packed.of(play(part, stop))


def _play_on_threads(threads: int, parts: Sequence[Part]) -> list[Packed]:
    """After Ctrl-C or an error, nothing waits for the threads, and they stop at their next step."""
    stop = threading.Event()
    try:
        with ThreadPool(min(threads, len(parts))) as pool:
            return list(pool.imap(partial(_play_packed, stop=stop), parts))
    finally:
        stop.set()


def _play_on_cluster(address: str, parts: Sequence[Part]) -> list[Packed]:
    played = {}
    with closing(on_cluster(address, [Task(partial(_play_on_node, part)) for part in parts])) as finishing:
        for number, outcome in finishing:
            if isinstance(outcome, Exception):
                raise outcome
            played[number], records = outcome
            if folder := parts[number].match.records:
                unpack(folder, records)
    return [played[number] for number in range(len(parts))]


def _play_on_node(part: Part) -> tuple[Packed, Files]:
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1, "blas"):
        match = replace(part.match, records=part.match.records and Path(scratch))
        return _play_packed(replace(part, match=match)), pack(Path(scratch))
