"""The parts of a run folder that can be read without torch."""

import csv
import glob
import itertools
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel

from sellsword.support.checks import InputError
from sellsword.support.files import read_text, write_whole

RUNS = Path("runs")
CONFIG = "config.toml"
LOG = "progress.csv"
SNAPSHOTS = "snapshots"
WIN_RATE = "win_rate/"  # The start of the name of each evaluation's column in the log.


def default_folder(name: str, resume: bool) -> Path:
    """runs/NAME, then runs/NAME-2 and so on. For resuming, the last of those that exists."""
    candidates = (RUNS / (name if number == 1 else f"{name}-{number}") for number in itertools.count(1))
    last = RUNS / name
    for candidate in candidates:
        if not candidate.exists():
            break
        last = candidate
    return last if resume else candidate


def snapshot_path(run: Path, steps: int) -> Path:
    return run / SNAPSHOTS / f"step-{steps:012d}.safetensors"


def snapshots_of(run: Path) -> list[Path]:
    """Oldest first. Empty for anything that is not a run folder."""
    folder = run / SNAPSHOTS
    return [folder / name for name in sorted(glob.glob("step-*.safetensors", root_dir=folder))]  # noqa: PTH207


def read_log(run: Path) -> list[dict[str, float]]:
    """A row for each update. Columns that have no value in a row are left out of it."""
    rows = csv.DictReader(read_text(run / LOG, "log").splitlines())
    try:
        return [{name: float(value) for name, value in row.items() if value} for row in rows]
    except (TypeError, ValueError, csv.Error) as error:
        raise InputError(f"log {run / LOG} is damaged in line {rows.line_num}: {error}") from error


def replace_final_results(run: Path, results: Iterable[BaseModel]) -> None:
    for earlier in final_results_of(run):
        earlier.unlink()
    for number, result in enumerate(results, start=1):
        write_whole(run / f"eval-{number}.json", result.model_dump_json(indent=1))


def final_results_of(run: Path) -> list[Path]:
    return sorted(run.glob("eval-*.json"))
