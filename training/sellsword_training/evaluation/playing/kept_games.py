"""The file in which an evaluation keeps its games, so that it can go on after a stop.

The first line is JSON that says which evaluation it is. Each later line is an entry: the rows of a finished part,
the latest moves of an unfinished one, or the receipt of a paid call. An entry is JSON too, compressed under a
checksum and written in Base64. Lines are only ever added, so a kill can tear only the last.

An entry names its part by a key. In a payoff table that comes from the cell's agents, so the table can grow.
"""

import base64
import json
import sys
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

from sellsword.seating.receipts import Receipt, Receipts
from sellsword.support.checks import InputError, check_format
from sellsword.support.files import PathLike, as_path, check_replaceable, reserved
from sellsword.support.wording import joined
from sellsword_training.evaluation.playing.games import SoFar
from sellsword_training.evaluation.playing.match import Match
from sellsword_training.evaluation.playing.provenance import Provenance, Table
from sellsword_training.evaluation.playing.rows import Columns, Rows, as_columns, as_rows

FORMAT = 2

_KIND = "kept games"
_OPENING = rb'(\xef\xbb\xbf)?\{"kind": "kept games", '
_REMEDY = "To start afresh, delete it or choose another name"

Key = int | str


class KeptGames:
    """What has been played of each part, by the part's number. Without a file, it is only in memory."""

    def __init__(self, file: BinaryIO | None = None, keys: Sequence[Key] = ()) -> None:
        self.file, self._keys = file, keys
        self.finished: dict[int, Columns] = {}
        self.unfinished: dict[int, SoFar] = {}
        self.receipts: dict[int, list[Receipt]] = {}  # Those that were read from the file.
        self._writing = threading.Lock()
        self._failure: OSError | None = None

    def receipts_for(self, part: int) -> Receipts:
        return Receipts(self.receipts.get(part, ()), lambda new: self._write(part, {"receipt": new}))

    def under_way(self, part: int) -> int:
        """How many games an unfinished part has begun."""
        if part in self.unfinished:
            return len(self.unfinished[part].actions)
        return 0 if part in self.finished else len({one.table for one in self.receipts.get(part, ())})

    def keep_rows(self, part: int, rows: Columns) -> None:
        self.finished[part] = rows
        self.unfinished.pop(part, None)
        if self.file:
            self._write(part, {"rows": as_rows(rows)})

    def keep_moves(self, part: int, so_far: SoFar) -> None:
        known = self._known_moves(part, len(so_far.actions))
        latest = [now[len(then) :] for now, then in zip(so_far.actions, known, strict=True)]
        self.unfinished[part] = so_far
        self._write(part, so_far._replace(actions=latest)._asdict())

    def read(self, file: BinaryIO, path: PathLike) -> None:
        """Take in the entries. A torn last one is cut off, so that the next starts on a line of its own."""
        parts = {key: part for part, key in enumerate(self._keys)}
        for number, line in enumerate(iter(file.readline, b""), start=2):
            if (entry := _decoded(line)) is not None:
                if (key := entry.pop("part")) in parts:
                    self._take_in(parts[key], **entry)
            elif not file.read(1):
                file.truncate(file.tell() - len(line))
            else:
                raise InputError(f"{path} is damaged at line {number}. Delete the lines from there on")

    def _take_in(self, part: int, **entry: Any) -> None:
        if "rows" in entry:
            self.finished[part] = as_columns(entry["rows"])
            self.unfinished.pop(part, None)
        elif "receipt" in entry:
            self.receipts.setdefault(part, []).append(Receipt(*entry["receipt"]))
        else:
            latest = SoFar(**entry)
            known = self._known_moves(part, len(latest.actions))
            actions = [then + since for then, since in zip(known, latest.actions, strict=True)]
            self.unfinished[part] = latest._replace(actions=actions)

    def _known_moves(self, part: int, tables: int) -> list[list[str]]:
        return self.unfinished[part].actions if part in self.unfinished else [[]] * tables

    def _write(self, part: int, entry: dict[str, Any]) -> None:
        assert self.file
        entry = {"part": self._keys[part], **entry}
        text = json.dumps(entry, default=lambda number: number.item())  # A game's result may hold NumPy's.
        line = base64.b64encode(zlib.compress(text.encode())) + b"\n"
        with self._writing:
            if self._failure:  # No line may follow a torn one.
                raise self._failure
            try:
                self.file.write(line)
                self.file.flush()
            except OSError as error:
                self._failure = error
                raise


def _decoded(line: bytes) -> dict[str, Any] | None:
    try:
        return json.loads(zlib.decompress(base64.b64decode(line))) if line.endswith(b"\n") else None
    except (ValueError, zlib.error):
        return None


def has_games(path: PathLike | None) -> bool:
    """Whether an evaluation that is to keep its games there goes on from an earlier one."""
    return path is not None and as_path(path).is_file() and as_path(path).stat().st_size > 0


@contextmanager
def open_kept_games(
    path: PathLike | None, matches: Sequence[Match], table: Table | None
) -> Iterator[KeptGames]:
    """A new file, or one that these very matches left. Any other is refused, and stays as it is."""
    if path is None:
        yield KeptGames()
        return
    check_replaceable(path, "a file of kept games", _OPENING)
    refusal = f"another evaluation is using {path}: wait for it, or choose another name"
    with reserved(path, refusal), as_path(path).open("a+b") as file:
        file.seek(0)
        heading = _heading_in(file.readline(), path)
        now, keys = _provenance_and_keys(matches, table, heading.get("format", FORMAT))
        kept = KeptGames(file, keys)
        if not heading:
            file.truncate(0)
            file.write(json.dumps({"kind": _KIND, "format": FORMAT, "of": now.model_dump()}).encode() + b"\n")
            file.flush()
        elif difference := next(now.differences(Provenance.parse(heading.get("of"), str(path))), None):
            raise InputError(f"{path} keeps the games of another evaluation: {difference}. {_REMEDY}")
        kept.read(file, path)
        _say_what_is_reused(kept, now.unchecked, path)
        yield kept


def _provenance_and_keys(
    matches: Sequence[Match], table: Table | None, version: int
) -> tuple[Provenance, Sequence[Key]]:
    """Outside a table, and in format 1, a part's key is its place among all of them."""
    if table is None:
        keys = range(sum(len(match.parts()) for match in matches))
        return Provenance.in_format_1(matches) if version == 1 else Provenance.of(matches), keys
    each = len(matches[0].parts())
    if version == 1:
        places = {(id(one.agent), id(one.others[0])): place for place, one in enumerate(table.in_format_1)}
        # A cell that it lacks is of another table, which is then refused.
        firsts = (each * places.get((id(one.agent), id(one.others[0])), 0) for one in matches)
        return Provenance.in_format_1(table.in_format_1), [first + n for first in firsts for n in range(each)]
    provenance, cells = Provenance.of_table(matches, table)
    return provenance, [f"{cell} {number}" for cell in cells for number in range(each)]


def _heading_in(line: bytes, path: PathLike) -> dict[str, Any]:
    """The first line's data. One that is torn has no games after it, and counts as none."""
    try:
        heading: dict[str, Any] = json.loads(line)
    except ValueError:
        if line.endswith(b"\n"):
            raise InputError(f"{path} is damaged at line 1. {_REMEDY}") from None
        return {}
    check_format(heading, str(path), FORMAT)
    return heading if line.endswith(b"\n") else {}


def _say_what_is_reused(kept: KeptGames, unchecked: Sequence[str], path: PathLike) -> None:
    finished = len(Rows(kept.finished.values()))
    begun = sum(map(kept.under_way, {*kept.unfinished, *kept.receipts}))
    if unchecked and (finished or begun):
        print(
            f"Going on from {path}, with {finished:,} finished games and {begun:,} under way. "
            f"They count for {joined(unchecked)} by name and code, as the moves can't be checked.",
            file=sys.stderr,
        )
