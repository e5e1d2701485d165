"""A run folder. Resuming needs one file, which is replaced whole, so a kill at any moment loses no save."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import tomli_w

from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, check_format
from sellsword.support.files import PARTIAL_SUFFIX, read_toml, write_whole
from sellsword.support.tensors import read_tensors, write_tensors
from sellsword_training.recipe import Recipe
from sellsword_training.run_folder import CONFIG, snapshot_path, snapshots_of

FORMAT = 1
STATE = "state.safetensors"
LOCK = ".lock"

_MAX_STATE_BYTES = 2**34

Groups = dict[str, dict[str, Array]]


@contextmanager
def claim(folder: Path, resume: bool) -> Iterator[None]:
    """Hold a folder for one run. The system frees the lock when its process dies."""
    _check_usable(folder, resume)
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / LOCK)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(f"another run is using {folder}: wait for it, or choose another --out") from None
    try:
        _check_usable(folder, resume)  # Another run may have come and gone since.
        for partial in folder.rglob(f".*{PARTIAL_SUFFIX}"):
            partial.unlink()
        yield
    finally:
        lock.release()


def _check_usable(folder: Path, resume: bool) -> None:
    if not folder.exists():
        if resume:
            raise InputError(f"there is no run to resume in {folder}")
    elif not folder.is_dir():
        raise InputError(f"{folder} is a file, and a run needs a folder")
    elif (folder / CONFIG).exists():
        if not resume:
            raise InputError(f"{folder} already holds a run: go on with --resume, or choose another --out")
    elif any(entry.name != LOCK and entry.suffix != PARTIAL_SUFFIX for entry in folder.iterdir()):
        raise InputError(f"{folder} holds other files, and no run: choose an empty or new folder for --out")


def read_config(folder: Path) -> dict[str, Any] | None:
    return read_toml(folder / CONFIG, "recipe") if (folder / CONFIG).is_file() else None


def write_config(folder: Path, recipe: Recipe) -> None:
    write_whole(folder / CONFIG, tomli_w.dumps(recipe.plain()))


def write_state(folder: Path, groups: Groups, data: Mapping[str, Any]) -> None:
    tensors = {
        f"{group}/{name}": values for group, arrays in groups.items() for name, values in arrays.items()
    }
    write_tensors(
        folder / STATE, tensors, {"format": FORMAT, "sha256": _checksum(tensors, data), "data": data}
    )


def read_state(folder: Path) -> tuple[Groups, dict[str, Any]] | None:
    file = folder / STATE
    if not file.exists():
        return None
    tensors, header, _ = read_tensors(file, "saved state", _MAX_STATE_BYTES)
    check_format(header, f"saved state {file}", FORMAT)
    if not isinstance(header, dict) or header.get("sha256") != _checksum(tensors, header.get("data")):
        raise InputError(f"saved state {file} is damaged: its checksum is wrong")
    groups: Groups = {}
    for key, values in tensors.items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = values
    return groups, header["data"]


def drop_snapshots_after(folder: Path, steps: int) -> None:
    """Those that a killed run took after its last save belong to a future that is now played again."""
    for snapshot in snapshots_of(folder):
        if snapshot > snapshot_path(folder, steps):
            snapshot.unlink()


def _checksum(tensors: Mapping[str, Array], data: object) -> str:
    digest = hashlib.sha256(json.dumps(data).encode())
    for name in sorted(tensors):
        digest.update(f"{name}{tensors[name].dtype}{tensors[name].shape}".encode() + tensors[name].tobytes())
    return digest.hexdigest()
