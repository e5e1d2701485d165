"""A run's log: a CSV file with a row for each update, after one for the evaluation at step 0."""

import csv
import io
import os
import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from sellsword.support.checks import InputError
from sellsword.support.files import exists, first_free, read_bytes, write_csv

WIN_RATE = "win_rate/"  # The start of the name of each evaluation's column.
_MAX_BYTES = 2**32

Row = dict[str, float]


def read_log(log: Path) -> list[Row]:
    """A row for each update. Columns that have no value in a row are left out of it."""
    text = read_bytes(log, "log", _MAX_BYTES).decode("utf-8-sig", "replace")
    rows = csv.DictReader(text.splitlines())
    try:
        return [{name: float(value) for name, value in row.items() if value} for row in rows]
    except (TypeError, ValueError, csv.Error) as error:
        raise InputError(f"log {log} is damaged in line {rows.line_num}: {error}") from error


def with_times_apart(rows: Sequence[Row]) -> list[Row]:
    """The rows with `seconds` split in two. An evaluation took what `steps_per_second` leaves of its row's time."""
    split, evaluating = [], 0.0
    for before, row in pairwise([{"steps": 0.0, "seconds": 0.0}, *rows]):
        if any(column.startswith(WIN_RATE) for column in row):
            speed, steps = row.get("steps_per_second"), row["steps"] - before["steps"]
            evaluating += max(row["seconds"] - before["seconds"] - (steps / speed if speed else 0), 0)
        times = {"training_seconds": row["seconds"] - evaluating, "evaluation_seconds": evaluating}
        split.append(row | {name: round(seconds, 2) + 0.0 for name, seconds in times.items()})
    return split


def extend_log(log: Path, rows: Sequence[Mapping[str, float]]) -> None:
    """Rows are appended. Only a new column, as at the first evaluation, has the whole file written again."""
    with log.open("a+b", buffering=0) as file:
        size = file.tell()
        file.seek(0)
        columns = next(csv.reader([file.readline().decode("utf-8-sig", "replace")]), [])
        if all(row.keys() <= set(columns) for row in rows):
            csv.DictWriter(text := io.StringIO(), columns).writerows(rows)
            try:
                unwritten = text.getvalue().encode()
                while unwritten:
                    unwritten = unwritten[file.write(unwritten) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)  # A full disk must not leave half a row.
                raise
            return
    whole = [*map(_with_whole_counts, read_log(log)), *rows]
    write_csv(log, lambda: whole)


def cut_log(log: Path, steps: int) -> None:
    """Drop the rows after a save, which are about to be played again."""
    if not steps:
        log.unlink(missing_ok=True)
        return
    with suppress(FileNotFoundError), log.open("r+b") as file:
        for line in iter(file.readline, b""):
            if line.startswith(b"%d," % steps) and line.endswith(b"\n"):
                file.truncate(file.tell())
                return
    kept = (
        f". The old one is now {log.rename(first_free(log.with_suffix(''), log.suffix, first=''))}"
        if exists(log)
        else ""
    )
    warnings.warn(f"{log} has no row for the last save, so a new log begins there{kept}", stacklevel=2)


def _with_whole_counts(row: Row) -> Row:
    is_count = re.compile("steps|rollout/(games|truncated|learnt)").fullmatch
    return {name: int(value) if is_count(name) else value for name, value in row.items()}
