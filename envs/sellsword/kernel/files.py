"""Reading the files that users hand in, and writing files that are whole or absent."""

import csv
import importlib
import io
import json
import os
import re
import sys
import tomllib
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from sellsword.kernel.checks import InputError, quote

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 64 * 2**20
PARTIAL_SUFFIX = ".partial"

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_STRING_OR_DIGIT_SEPARATOR = re.compile(r'("(?:[^"\\]|\\.)*+"?)|(?<=\d)_(?=\d)')


def read_bytes(path: PathLike, what: str, limit: int) -> bytes:
    try:
        file = Path(path).expanduser()
        if not file.is_file():
            raise InputError(f"{what} {path} is not a file")
        if (size := file.stat().st_size) > limit:
            raise InputError(f"{what} {path} has {size:,} bytes, and the limit is {limit:,}")
        return file.read_bytes()
    except OSError as error:
        raise InputError(f"can't read {what} {path}: {error.strerror}") from error


def read_text(path: PathLike, what: str) -> str:
    try:
        return read_bytes(path, what, MAX_TEXT_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{what} {path} is not UTF-8 text: save it as UTF-8") from error


def read_json(path: PathLike, what: str) -> Any:
    text = _STRING_OR_DIGIT_SEPARATOR.sub(r"\1", read_text(path, what))  # JSON itself has no 1_000_000.
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{what} {path} is not valid JSON: {error}") from error


def read_toml(path: PathLike, what: str) -> dict[str, Any]:
    text = read_text(path, what)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{what} {path} is not valid TOML: {error}") from error


def data_or_file(source: object, what: str) -> Any:
    return read_json(source, what) if isinstance(source, str | os.PathLike) else source


def write_whole(path: PathLike, content: bytes | str) -> None:
    """Write under a temporary name and rename, so a crash or a full disk leaves the old file as it was."""
    target = Path(path).expanduser()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from error
    finally:
        partial.unlink(missing_ok=True)


def refuse_to_replace(path: PathLike, advice: str = "choose another name") -> None:
    if os.path.lexists(os.path.expanduser(path)):  # noqa: PTH111 (pathlib raises on odd names)
        raise InputError(f"{path} already exists: {advice}")


def write_json(path: PathLike, data: object) -> None:
    write_whole(path, json.dumps(data, indent=1, ensure_ascii=False) + "\n")


def write_csv(path: PathLike, rows: Sequence[Mapping[str, object]]) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, so that it stays text."""

    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell

    columns = list(dict.fromkeys(column for row in rows for column in row))
    text = io.StringIO()
    lines: list[Sequence[object]] = [columns, *([row.get(column) for column in columns] for row in rows)]
    csv.writer(text).writerows(map(as_text, line) for line in lines)
    write_whole(path, text.getvalue())


def shipped(folder: str) -> Path:
    """`configs` or `checkpoints`: inside the package when installed, at the top of a checkout."""
    package = Path(__file__).parents[1]
    installed = package / "shipped" / folder
    return installed if installed.is_dir() else package.parents[1] / folder


def import_source(source: str) -> ModuleType:
    """Import a user's code, given as `package.module` or as the path of a `.py` file."""
    is_file = source.endswith(".py")
    folder, name = (Path(source).parent, Path(source).stem) if is_file else (Path(), source)
    if not all(part.isidentifier() for part in name.split(".")):
        raise InputError(f"{quote(source)} is not the name of a Python module")
    if str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise InputError(f"can't import {source}: {error}") from error
