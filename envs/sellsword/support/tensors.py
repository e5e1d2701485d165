"""Files of named arrays with a JSON header, in the safetensors format."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.numpy

from sellsword.support.arrays import Array
from sellsword.support.checks import InputError
from sellsword.support.files import PathLike, read_bytes, write_whole

_KEY = "sellsword"
_LENGTH_BYTES = 8  # A safetensors file starts with the length of its JSON.


def write_tensors(path: PathLike, tensors: Mapping[str, Array], header: Mapping[str, Any]) -> None:
    contiguous = {name: np.asarray(values, order="C") for name, values in tensors.items()}
    write_whole(path, safetensors.numpy.save(contiguous, {_KEY: json.dumps(header)}))


def read_tensors(path: PathLike, what: str, limit: int) -> tuple[dict[str, Array], Any, str]:
    """The arrays, the header and the SHA-256 of one reading of the file, which a run may be replacing."""
    content = read_bytes(path, what, limit)
    try:
        tensors = safetensors.numpy.load(content)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        hint = ". Convert it with `sellsword import-sb3`" if content.startswith(b"PK") else ""
        raise InputError(
            f"{what} {path} is cut short, damaged or no safetensors file ({error}){hint}"
        ) from error
    try:
        length = int.from_bytes(content[:_LENGTH_BYTES], "little")
        header = json.loads(json.loads(content[_LENGTH_BYTES : _LENGTH_BYTES + length])["__metadata__"][_KEY])
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{what} {path} has no Sellsword metadata") from error
    return tensors, header, hashlib.sha256(content).hexdigest()
