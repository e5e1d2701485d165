"""Reading the files that users hand in, and writing files that are whole or absent."""

import codecs
import csv
import hashlib
import json
import os
import re
import tempfile
import time
import tomllib
import uuid
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count, filterfalse
from pathlib import Path
from typing import Any, BinaryIO

from sellsword.support.checks import InputError, quote

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 64 * 2**20
PARTIAL_SUFFIX = ".partial"
PARTIAL_NAME = re.compile(rf"\.[0-9a-f]{{32}}{re.escape(PARTIAL_SUFFIX)}")  # Of a file that is being written.

_OPENING_BYTES = 1024  # Enough to know one of our own files by.
_REPLACE_PAUSES = (0.01, 0.1, 0.4, 1.0)  # In seconds.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
# What to keep is matched in long stretches, strings included, so that a large file makes few pieces.
_STRETCH_OR_DIGIT_SEPARATOR = re.compile(r'((?:"(?:[^"\\]++|\\.)*+"?|[^"_]++)++)|(?<=\d)_(?=\d)')


def as_path(path: PathLike) -> Path:
    """The path with `~` expanded. pathlib's own way raises on a name such as `~notes`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def exists(path: PathLike) -> bool:
    """Whether anything is at `path`. A name that no file can have is no error."""
    return os.path.lexists(as_path(path))


def json_files(folder: PathLike) -> list[Path]:
    """By name, without hidden files."""
    files = sorted(as_path(folder).iterdir(), key=lambda file: file.name)
    return [file for file in files if file.suffix.lower() == ".json" and not file.name.startswith(".")]


def read_bytes(path: PathLike, what: str, limit: int) -> bytes:
    try:
        file = as_path(path)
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
    content = read_bytes(path, what, MAX_TEXT_BYTES)
    try:
        return json.loads(content, cls=_WithDigitSeparators, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{what} {path} is not valid JSON: {error}") from error


class _WithDigitSeparators(json.JSONDecoder):
    """JSON itself has no 1_000_000."""

    def decode(self, s: str, *_: object) -> Any:
        return super().decode(_STRETCH_OR_DIGIT_SEPARATOR.sub(r"\1", s))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise ValueError(f"the key {quote(key)} is given {times} times")
    return dict(pairs)


def read_toml(path: PathLike, what: str) -> dict[str, Any]:
    text = read_text(path, what)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{what} {path} is not valid TOML: {error}") from error


def data_or_file(source: object, what: str) -> Any:
    return read_json(source, what) if isinstance(source, str | os.PathLike) else source


@contextmanager
def whole_file(path: PathLike) -> Iterator[BinaryIO]:
    """Write under a temporary name and rename, so a crash or a full disk leaves the old file as it was."""
    target = as_path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(target, partial)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from error
    finally:
        partial.unlink(missing_ok=True)


def _replace(target: Path, new: Path) -> None:
    """Windows won't replace a file that is open. A reader or a virus scanner soon lets go."""
    for pause in (*_REPLACE_PAUSES, None):
        try:
            new.replace(target)
            return
        except PermissionError as error:
            if pause is None:
                raise OSError(error.errno, f"{error.strerror} (is it open in another program?)") from error
            time.sleep(pause)


def write_whole(path: PathLike, content: bytes | str) -> None:
    with whole_file(path) as file:
        file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)


def append_line(path: Path, line: str) -> None:
    """Add a line to a file. It starts afresh even if a kill or a full disk has torn the last one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("a+b") as file:
            file.seek(max(file.tell() - 1, 0))
            is_torn = file.read(1) not in (b"", b"\n")
            file.write(b"\n" * is_torn + line.encode() + b"\n")
    except OSError as error:
        raise OSError(error.errno, f"can't write {path}: {error.strerror}") from error


def check_writable(path: PathLike) -> None:
    """Find out, before the work, whether a file or a folder can be made at `path`. Nothing is left behind."""
    target = Path(os.path.abspath(as_path(path)))  # noqa: PTH100
    folder = next((place for place in (target, *target.parents) if os.path.isdir(place)), target)  # noqa: PTH112
    for parent in target.parents:
        if exists(parent) and not os.path.isdir(parent):  # noqa: PTH112
            raise InputError(f"can't write {path}: {parent} is not a folder")
    try:
        with tempfile.TemporaryDirectory(PARTIAL_SUFFIX, ".", folder) as trial:
            (trial / target.relative_to(folder)).mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        raise InputError(f"can't write {path}: {getattr(error, 'strerror', error)}") from error


def refuse_to_replace(path: PathLike, remedy: str = "choose another name") -> None:
    if exists(path):
        raise InputError(f"{path} already exists: {remedy}")


def check_replaceable(path: PathLike, what: str, opening: bytes, within: int = _OPENING_BYTES) -> None:
    """An output may replace an earlier one like it, known by the pattern `opening`, but no other file."""
    check_writable(path)
    if as_path(path).is_file():
        try:
            with as_path(path).open("r+b") as file:  # On Windows this fails if a spreadsheet has it open.
                start = file.read(within)
        except OSError as error:
            raise InputError(f"can't write {path}: {error.strerror}") from error
        if not start or re.match(opening, start, re.DOTALL):
            return
    refuse_to_replace(path, f"it is not {what} that Sellsword wrote, so choose another name")


def numbered(stem: PathLike, suffix: str = "", first: str = "-1") -> Iterator[Path]:
    """STEM-1, STEM-2 and so on. `first` stands in the place of the -1."""
    return (Path(f"{stem}{first if number == 1 else -number}{suffix}") for number in count(1))


def first_free(stem: PathLike, suffix: str = "", first: str = "-1") -> Path:
    return next(filterfalse(exists, numbered(stem, suffix, first)))


@contextmanager
def locked(lock_file: Path, refusal: str) -> Iterator[None]:
    """Hold a lock, or refuse at once. The system frees it when its process dies."""
    import filelock  # Slow to import, and seldom needed.

    lock_file.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(lock_file, thread_local=False).acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(refusal) from None
    with held:
        yield


@contextmanager
def reserved(path: PathLike, refusal: str) -> Iterator[None]:
    """Hold a file or a folder, which need not exist yet, by a lock that lies beside it meanwhile."""
    target = as_path(path).resolve()
    lock_file = target.with_name(f".{zlib.crc32(os.fsencode(target.name)):08x}.lock")
    with locked(lock_file, refusal):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows won't delete an open file.
                lock_file.unlink()


def sha256_of(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def write_json(path: PathLike, data: object) -> None:
    write_whole(path, json.dumps(data, indent=1, ensure_ascii=False) + "\n")


def write_csv(path: PathLike, rows: Callable[[], Iterable[Mapping[str, object]]]) -> None:
    """`rows` is called twice, as they may not all fit in memory.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, so that it stays text.
    """

    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell

    columns = list(dict.fromkeys(column for row in rows() for column in row))
    with whole_file(path) as file:
        writer = csv.writer(codecs.getwriter("utf-8")(file, "backslashreplace"))
        writer.writerow(map(as_text, columns))
        writer.writerows(map(as_text, map(row.get, columns)) for row in rows())


def shipped(folder: str) -> Path:
    """`configs` or `checkpoints`: inside the package when installed, at the top of a checkout."""
    package = Path(__file__).parents[1]
    installed = package / "shipped" / folder
    return installed if installed.is_dir() else package.parents[1] / folder
