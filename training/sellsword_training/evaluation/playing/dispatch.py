"""Where the parts of an evaluation are played. The result is the same everywhere, and after any stop."""

import tempfile
import threading
import time
import warnings
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from multiprocessing.pool import ThreadPool
from pathlib import Path

from threadpoolctl import threadpool_limits

from sellsword.agents.identity import with_distinct_names
from sellsword.engine.threads import MAX_THREADS
from sellsword.support.checks import integer
from sellsword.support.files import PathLike
from sellsword.support.machine import available_cores
from sellsword.support.wording import as_utf8
from sellsword_training.cluster import Files, Task, on_cluster, pack, unpack
from sellsword_training.distributed.workers import ALONE, Workers
from sellsword_training.evaluation.playing.games import PLAYER, Games, is_player
from sellsword_training.evaluation.playing.kept_games import KeptGames, open_kept_games
from sellsword_training.evaluation.playing.match import Match, Part
from sellsword_training.evaluation.playing.progress import Progress
from sellsword_training.evaluation.playing.provenance import Table
from sellsword_training.evaluation.playing.rows import Columns, Rows, as_columns
from sellsword_training.evaluation.playing.trial import announce_calls

_REPORT_SECONDS = 1.0  # How often unfinished games are kept and counted.


def play_matches(
    matches: Sequence[Match],
    threads: int | None,
    ray: str | None = None,
    keep: PathLike | None = None,
    progress: bool = False,
    table: Table | None = None,
    workers: Workers = ALONE,
) -> list[Rows]:
    """The rows of each match. Built-in agents share `threads`; a user's own may not be thread-safe.

    If the matches are the cells of a `table`, the file `keep` may hold other cells too.
    A run's `workers` all make this call, and each plays its share of the parts.
    """
    if threads is not None:
        threads = integer(threads, "threads", 1, MAX_THREADS)
        if ray is not None:
            warnings.warn(
                "threads has no effect with ray: the cluster decides what runs at once", stacklevel=3
            )
    matches = _with_names(matches)
    parts_by_match = [match.parts() for match in matches]
    parts = [part for own in parts_by_match for part in own]
    is_built_in = all(match.is_built_in for match in matches)
    threads = (threads or available_cores()) if is_built_in else 1
    # A matrix product split over several threads may round differently.
    with open_kept_games(keep, matches, table) as kept, threadpool_limits(1, "blas"):
        work = _Work(parts, kept, Progress(parts, progress), workers)
        waiting = work.waiting()[workers.rank :: workers.size]
        if is_built_in:  # The matches then advance together, and each one's pace is soon known.
            waiting.sort(key=lambda number: parts[number].games.start / parts[number].match.size)
        announce_calls([parts[number] for number in waiting], goes_on=any(map(kept.under_way, waiting)))
        with work.progress:
            # Paid calls are made here, where each reply is kept, counted and written down as it comes.
            if ray is not None and (free := [one for one in waiting if not parts[one].match.makes_calls]):
                work.play_on_cluster(ray, free)
                waiting = [one for one in waiting if parts[one].match.makes_calls]
            if threads > 1 and waiting:
                work.play_on_threads(threads, waiting)
            else:
                for number in waiting:
                    work.play(number)
    finished = {number: rows for own in workers.gather(kept.finished) for number, rows in own.items()}
    played = (_with_players(part, finished[number]) for number, part in enumerate(parts))
    return [Rows(islice(played, len(own))) for own in parts_by_match]


def _with_names(matches: Sequence[Match]) -> Sequence[Match]:
    """The rows and the records call the agents what the result does. That lists each match's own agent first."""
    whole = [*(match.agent for match in matches), *(other for match in matches for other in match.others)]
    agents = [*whole, *(part for match in matches for part in match.seated)]
    identities = {key: agent.identity() for key, agent in {id(agent): agent for agent in agents}.items()}
    names = (
        one.name for one in with_distinct_names([identities[id(agent)] for agent in agents])[len(whole) :]
    )
    return [replace(match, names=tuple(islice(names, len(match.seated)))) for match in matches]


def _with_players(part: Part, columns: Columns) -> Columns:
    """The rows with names in the seats. They are kept with numbers there, as a checkpoint may move."""
    if f"{PLAYER}0" not in columns:  # Format 1 kept none, but the seating follows from the part.
        games = Games(part)
        columns = columns | as_columns([*map(games.players_at, range(len(games)))])
    names = [*map(as_utf8, part.match.names)]
    return {name: column.looked_up(names) if is_player(name) else column for name, column in columns.items()}


@dataclass(frozen=True)
class _Work:
    """Parts go by their numbers. What is played of them goes into `kept`."""

    parts: Sequence[Part]
    kept: KeptGames
    progress: Progress
    workers: Workers
    stop: threading.Event = field(default_factory=threading.Event)

    def waiting(self) -> list[int]:
        """A finished part is played again if some of its records have been deleted."""
        numbers = []
        for number, part in enumerate(self.parts):
            records = map(part.match.record_of, part.games if part.match.records else ())
            if number in self.kept.finished and all(file and file.is_file() for file in records):
                self.progress.finished(number, is_kept=True)
            else:
                numbers.append(number)
        return numbers

    def play(self, number: int) -> None:
        part = self.parts[number]
        is_costly = part.match.makes_calls
        games = Games(part, self.kept.receipts_for(number) if is_costly and self.kept.file else None)
        if so_far := self.kept.unfinished.get(number):
            games.catch_up(so_far)
            self.progress.playing(number, games, is_kept=True)
        last_report = time.monotonic()
        while games.play_on():
            if self.stop.is_set():
                return
            self.workers.note_progress()
            if is_costly or time.monotonic() - last_report >= _REPORT_SECONDS:
                if self.kept.file and games.can_go_on_later:
                    self.kept.keep_moves(number, games.so_far())
                self.progress.playing(number, games)
                last_report = time.monotonic()
        self._finish(number, _columns(games))

    def play_on_threads(self, threads: int, numbers: Sequence[int]) -> None:
        """After Ctrl-C or an error, nothing waits for the threads, and they stop at their next step."""
        try:
            with ThreadPool(min(threads, len(numbers))) as pool:
                list(pool.imap(self.play, numbers))
        finally:
            self.stop.set()

    def play_on_cluster(self, address: str, numbers: Sequence[int]) -> None:
        tasks = [Task(partial(partial, _play_on_node, self.parts[number])) for number in numbers]
        with closing(on_cluster(address, tasks)) as finishing:
            for index, outcome in finishing:
                if isinstance(outcome, Exception):
                    raise outcome
                rows, records = outcome
                if folder := self.parts[numbers[index]].match.records:
                    unpack(folder, records)
                self._finish(numbers[index], rows)

    def _finish(self, number: int, rows: Columns) -> None:
        self.kept.keep_rows(number, rows)
        self.progress.finished(number)


def _play_on_node(part: Part) -> tuple[Columns, Files]:
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1, "blas"):
        match = replace(part.match, records=part.match.records and Path(scratch))
        games = Games(replace(part, match=match))
        while games.play_on():
            pass
        return _columns(games), pack(Path(scratch), sorted(Path(scratch).glob("[!.]*")))


def _columns(games: Games) -> Columns:
    return as_columns([games.rows[table] for table in range(len(games))])
