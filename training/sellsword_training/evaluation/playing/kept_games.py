"""The file in which an evaluation keeps its games, so that it can go on after a stop.

The first line is JSON that says which evaluation it is. Each later line is an entry: the rows of a finished part,
or the latest moves of an unfinished one. An entry is JSON too, compressed under a checksum and written in Base64.
Lines are only ever added, so a kill can tear only the last.
"""

import base64
import json
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from sellsword.support.checks import InputError, check_format
from sellsword.support.files import PathLike, as_path, check_replaceable
from sellsword_training.evaluation.playing.games import SoFar
from sellsword_training.evaluation.playing.match import Match
from sellsword_training.evaluation.playing.provenance import Provenance, digest_of
from sellsword_training.evaluation.playing.rows import Packed

FORMAT = 1

_KIND = "kept games"
_OPENING = rb'(\xef\xbb\xbf)?\{"kind": "kept games", '
_ADVICE = "To start afresh, delete it or choose another name"


class Journal:
    """What has been played of each part, by the part's number. Without a file, it is only in memory."""

    def __init__(self, file: BinaryIO | None = None) -> None:
        self.file = file
        self.finished: dict[int, Packed] = {}
        self.unfinished: dict[int, SoFar] = {}
        self._writing = threading.Lock()

    def keep_rows(self, part: int, rows: Packed) -> None:
        self.finished[part] = rows
        self.unfinished.pop(part, None)
        if self.file:
            self._write(self.file, {"part": part, "rows": rows.rows()})

    def keep_moves(self, part: int, so_far: SoFar) -> None:
        known = self._known_moves(part, len(so_far.actions))
        latest = [now[len(then) :] for now, then in zip(so_far.actions, known, strict=True)]
        self.unfinished[part] = so_far
        if self.file:
            self._write(self.file, {"part": part, **so_far._replace(actions=latest)._asdict()})

    def read(self, file: BinaryIO, path: PathLike) -> None:
        """Take in the entries. A torn last one is cut off, so that the next starts on a line of its own."""
        for number, line in enumerate(iter(file.readline, b""), start=2):
            if (entry := _decoded(line)) is not None:
                self._take_in(**entry)
            elif not file.read(1):
                file.truncate(file.tell() - len(line))
            else:
                raise InputError(f"{path} is damaged at line {number}. Delete the lines from there on")

    def _take_in(self, part: int, **entry: Any) -> None:
        if "rows" in entry:
            self.finished[part] = Packed.of(entry["rows"])
            self.unfinished.pop(part, None)
        else:
            latest = SoFar(**entry)
            known = self._known_moves(part, len(latest.actions))
            actions = [then + since for then, since in zip(known, latest.actions, strict=True)]
            self.unfinished[part] = latest._replace(actions=actions)

    def _known_moves(self, part: int, tables: int) -> list[list[str]]:
        return self.unfinished[part].actions if part in self.unfinished else [[]] * tables

    def _write(self, file: BinaryIO, entry: dict[str, Any]) -> None:
        text = json.dumps(entry, default=lambda number: number.item())  # A game's result may hold NumPy's.
        line = base64.b64encode(zlib.compress(text.encode())) + b"\n"
        with self._writing:
            file.write(line)
            file.flush()


def _decoded(line: bytes) -> dict[str, Any] | None:
    try:
        return json.loads(zlib.decompress(base64.b64decode(line))) if line.endswith(b"\n") else None
    except (ValueError, zlib.error):
        return None


def has_games(path: PathLike | None) -> bool:
    """Whether an evaluation that is to keep its games there goes on from an earlier one."""
    return path is not None and as_path(path).is_file() and as_path(path).stat().st_size > 0


@contextmanager
def open_journal(path: PathLike | None, matches: Sequence[Match]) -> Iterator[Journal]:
    """A new file, or one that these very matches left. Any other is refused, and stays as it is."""
    if path is None:
        yield Journal()
        return
    check_replaceable(path, "a file of kept games", _OPENING)
    provenance = Provenance.of(matches)
    first_line = json.dumps({"kind": _KIND, "format": FORMAT, "of": provenance.model_dump()}).encode() + b"\n"
    with _locked(as_path(path).resolve()) as place, place.open("a+b") as file:
        journal = Journal(file)
        file.seek(0)
        if (kept := file.readline()) != first_line and first_line.startswith(kept):  # It is empty, or torn.
            file.write(first_line[len(kept) :])
            file.flush()
        else:
            _check_same(kept, provenance, path)
            journal.read(file, path)
        yield journal


@contextmanager
def _locked(place: Path) -> Iterator[Path]:
    """The system frees the lock when its process dies."""
    import filelock

    place.parent.mkdir(parents=True, exist_ok=True)
    lock_file = place.with_name(f".{digest_of(place.name)}.lock")
    lock = filelock.FileLock(lock_file)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(
            f"another evaluation is using {place}: wait for it, or choose another name"
        ) from None
    try:
        yield place
    finally:
        lock.release()
        with suppress(OSError):
            lock_file.unlink()


def _check_same(line: bytes, provenance: Provenance, path: PathLike) -> None:
    try:
        heading = json.loads(line)
    except ValueError:
        raise InputError(f"{path} is damaged at line 1. {_ADVICE}") from None
    check_format(heading, str(path), FORMAT)
    kept = Provenance.parse(heading.get("of"), str(path))
    if difference := next(provenance.differences(kept), None):
        raise InputError(f"{path} keeps the games of another evaluation: {difference}. {_ADVICE}")
