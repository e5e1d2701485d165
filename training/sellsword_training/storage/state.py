"""The file from which a run goes on: groups of arrays and JSON-ready data, under a checksum."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, check_format
from sellsword.support.tensors import read_tensors, write_tensors
from sellsword_training.storage.run_folder import RunFolder

FORMAT = 3  # The manifest says who the opponents are, which earlier states did themselves.
_MAX_STATE_BYTES = 2**34


def write_state(
    folder: RunFolder, groups: Mapping[str, Mapping[str, Array]], data: Mapping[str, Any]
) -> None:
    tensors = {
        f"{group}/{name}": values for group, arrays in groups.items() for name, values in arrays.items()
    }
    write_tensors(folder.state, tensors, {"format": FORMAT, "sha256": _checksum(tensors, data), "data": data})


def read_state(folder: RunFolder) -> tuple[dict[str, dict[str, Array]], dict[str, Any]] | None:
    file = folder.state
    if not file.exists():
        return None
    tensors, header, _ = read_tensors(file, "saved state", _MAX_STATE_BYTES)
    check_format(header, f"saved state {file}", FORMAT)
    if not isinstance(header, dict) or header.get("sha256") != _checksum(tensors, header.get("data")):
        raise InputError(f"saved state {file} is damaged: its checksum is wrong")
    groups: dict[str, dict[str, Array]] = {}
    for key, values in tensors.items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = values
    return groups, header["data"]


def _checksum(tensors: Mapping[str, Array], data: object) -> str:
    digest = hashlib.sha256(json.dumps(data).encode())
    for name in sorted(tensors):
        digest.update(f"{name}{tensors[name].dtype}{tensors[name].shape}".encode() + tensors[name].tobytes())
    return digest.hexdigest()
