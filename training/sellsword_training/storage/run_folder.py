"""A run folder: which files it has, and which of those are ours. A user's own files in it are never touched.

Reading one needs none of training's libraries. What `state.safetensors` holds is in `runs/saves.py`.
"""

import csv
import glob
import hashlib
import io
import itertools
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from sellsword.agents.networks.checkpoint import MAX_BYTES, RUN_AGENT, agent_file
from sellsword.support.checks import InputError, Model, between, check_format
from sellsword.support.files import (
    PARTIAL_NAME,
    check_writable,
    exists,
    read_bytes,
    read_json,
    read_toml,
    write_csv,
    write_json,
    write_whole,
)
from sellsword.support.tensors import read_tensors
from sellsword_training.recipes.recipe import Recipe, parse_stored

FORMAT = 2

RUNS = Path("runs")
CONFIG = "config.toml"
MANIFEST = "sellsword.json"
STATE = "state.safetensors"
LOG = "progress.csv"
SNAPSHOTS = "snapshots"
TENSORBOARD = "tensorboard"
WIN_RATE = "win_rate/"  # The start of the name of each evaluation's column in the log.

_LOCK = ".lock"
_MAX_LOG_BYTES = 2**32

Row = dict[str, float]


class Source(Model):
    """The file behind a name in a recipe. An installed module has no places, since Python finds it."""

    sha256: str
    places: tuple[str, ...]  # As seen from the run folder, and from the root.


class Manifest(Model):
    """What a run must remember beside its recipe."""

    format: Annotated[int, between(2, FORMAT)] = FORMAT
    sources: dict[str, Source] = Field(default_factory=dict)
    baselines: tuple[str, ...] = ()  # As the user named them, which is how the log's columns do.
    default_threads: int | None = None  # What `threads = 0` came to. Another count would round differently.
    results: dict[str, str] = Field(default_factory=dict)  # The SHA-256 of each one that the run wrote.


def default_folder(name: str, resume: bool) -> Path:
    """runs/NAME, then runs/NAME-2 and so on. For resuming, the last of those that exists."""
    used = list(itertools.takewhile(exists, _numbered(RUNS, name)))
    return used[-1] if resume and used else _first_free(RUNS, name)


@contextmanager
def claim(folder: Path, resume: bool) -> Iterator[None]:
    """Hold a folder for one run. The system frees the lock when its process dies."""
    import filelock

    check_usable(folder, resume)
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(f"another run is using {folder}: wait for it, or choose another --out") from None
    try:
        check_usable(folder, resume)  # Another run may have come and gone since.
        for file in [*folder.glob(".*"), *folder.glob(f"{SNAPSHOTS}/.*")]:
            if PARTIAL_NAME.fullmatch(file.name):
                file.unlink()
        yield
    finally:
        lock.release()


def check_usable(folder: Path, resume: bool) -> None:
    if not os.path.exists(folder):  # noqa: PTH110
        if resume:
            raise InputError(f"there is no run to resume in {folder}")
    elif not folder.is_dir():
        raise InputError(f"{folder} is a file, and a run needs a folder")
    elif read_config(folder) is not None:
        if not resume:
            raise InputError(f"{folder} already holds a run: go on with --resume, or choose another --out")
    elif any(entry.name != _LOCK and not PARTIAL_NAME.fullmatch(entry.name) for entry in folder.iterdir()):
        raise InputError(f"{folder} holds other files, and no run: choose an empty or new folder for --out")
    check_writable(folder)


def read_config(folder: Path) -> dict[str, Any] | None:
    """None also for a user's recipe that happens to have the name: a run writes every setting out."""
    if not os.path.isfile(folder / CONFIG):  # noqa: PTH113
        return None
    settings = read_toml(folder / CONFIG, "recipe")
    return settings if {"save_seconds", "mix"} <= settings.keys() or exists(folder / STATE) else None


def read_manifest(folder: Path) -> Manifest | None:
    """A run of format 1 has none."""
    if not exists(file := folder / MANIFEST):
        return None
    data = read_json(file, "run file")
    check_format(data, f"run {folder}", FORMAT)
    return Manifest.parse(data, str(file))


def begin(folder: Path, recipe: Recipe, manifest: Manifest) -> None:
    """Write what defines the run. Its earlier results go, as they are of weights that may now change."""
    import tomli_w

    _remove_results(folder)
    if read_config(folder) != recipe.plain():
        write_whole(folder / CONFIG, tomli_w.dumps(recipe.plain()))
    write_json(folder / MANIFEST, manifest.model_dump(mode="json"))


def files_to_resume(folder: Path) -> list[Path]:
    """In the order in which a run writes them, so that a kill between any two leaves a run that can go on."""
    files = [folder / CONFIG, *snapshots_of(folder), folder / LOG, folder / STATE, agent_file(folder)]
    return [file for file in files if file.is_file()]


def sha256_of(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def snapshot_name(steps: int) -> str:
    return f"step-{steps:012d}"


def new_snapshot_path(run: Path, steps: int, suffix: str) -> Path:
    return _first_free(run / SNAPSHOTS, snapshot_name(steps), suffix)


def snapshots_of(run: Path) -> list[Path]:
    """Oldest first. Empty for anything that is not a run folder."""
    folder, pattern = run / SNAPSHOTS, f"step-*{agent_file(run).suffix}"
    return [folder / name for name in sorted(glob.glob(pattern, root_dir=folder))]  # noqa: PTH207


def read_log(run: Path) -> list[Row]:
    """A row for each update. Columns that have no value in a row are left out of it."""
    text = read_bytes(run / LOG, "log", _MAX_LOG_BYTES).decode("utf-8-sig", "replace")
    rows = csv.DictReader(text.splitlines())
    try:
        return [{name: float(value) for name, value in row.items() if value} for row in rows]
    except (TypeError, ValueError, csv.Error) as error:
        raise InputError(f"log {run / LOG} is damaged in line {rows.line_num}: {error}") from error


def extend_log(run: Path, rows: Sequence[Mapping[str, float]]) -> None:
    """Rows are appended. Only a new column, as at the first evaluation, has the whole file written again."""
    with (run / LOG).open("a+b", buffering=0) as file:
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
    write_csv(run / LOG, [*map(_with_whole_counts, read_log(run)), *rows])


def cut_log(run: Path, steps: int) -> None:
    """Drop the rows after a save, which are about to be played again."""
    log = run / LOG
    if not steps:
        log.unlink(missing_ok=True)
        return
    with suppress(FileNotFoundError), log.open("r+b") as file:
        for line in iter(file.readline, b""):
            if line.startswith(b"%d," % steps) and line.endswith(b"\n"):
                file.truncate(file.tell())
                return
    kept = f". The old one is now {log.rename(_first_free(run, log.stem, log.suffix))}" if exists(log) else ""
    warnings.warn(f"{log} has no row for the last save, so a new log begins there{kept}", stacklevel=2)


def write_results(run: Path, results: Iterable[BaseModel]) -> None:
    """As eval-1.json, eval-2.json and so on, passing over any such name that a user's file has."""
    _remove_results(run)
    free = itertools.filterfalse(exists, (run / f"eval-{number}.json" for number in itertools.count(1)))
    contents = {next(free): result.model_dump_json(indent=1).encode() for result in results}
    own = {file.name: hashlib.sha256(content).hexdigest() for file, content in contents.items()}
    write_json(run / MANIFEST, {**(read_manifest(run) or Manifest()).model_dump(mode="json"), "results": own})
    for file, content in contents.items():
        write_whole(file, content)


def final_results_of(run: Path) -> list[Path]:
    return sorted(run.glob("eval-*.json"))


def _remove_results(run: Path) -> None:
    manifest = read_manifest(run)
    for file in final_results_of(run):
        if file.is_file() and (
            manifest.results.get(file.name) == sha256_of(file) if manifest else _is_unlisted_result(file)
        ):
            file.unlink()


def _is_unlisted_result(file: Path) -> bool:
    """Format 1 kept no list. A finished run numbered its results from 1, and each named the agent's hash."""
    try:
        _, header, sha256 = read_tensors(file.with_name(RUN_AGENT), "checkpoint", MAX_BYTES)
        recipe = parse_stored(header["config"], "recipe")
    except InputError:
        return False
    count = len(recipe.named_baselines) + recipe.spec.cooperative if recipe.final_eval_games else 1
    if header["steps"] < recipe.total_steps or file.stem not in [f"eval-{n + 1}" for n in range(count)]:
        return False
    content = file.read_bytes()
    return sha256.encode() in content and content.endswith(b"}")  # What `--json` prints ends its line.


def _with_whole_counts(row: Row) -> Row:
    is_count = re.compile("steps|rollout/(games|truncated|learnt)").fullmatch
    return {name: int(value) if is_count(name) else value for name, value in row.items()}


def _numbered(folder: Path, stem: str, suffix: str = "") -> Iterator[Path]:
    return (folder / f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in itertools.count(1))


def _first_free(folder: Path, stem: str, suffix: str = "") -> Path:
    return next(itertools.filterfalse(exists, _numbered(folder, stem, suffix)))
