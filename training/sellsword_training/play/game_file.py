"""The file in which a game is saved. It has one owner at a time, so no game is saved over a later one."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from sellsword.engine.records import Record, read_record
from sellsword.support.checks import InputError
from sellsword.support.files import (
    as_path,
    check_writable,
    first_free,
    refuse_to_replace,
    reserved,
    write_json,
)


class GameFile:
    """Saving may replace `path`, and no other file. The first save takes it, until `close`."""

    def __init__(self, stem: str, path: Path | None = None, found: Record | None = None) -> None:
        """`stem` names a new file. `found` is what was last read at `path`."""
        self.path, self._stem, self._found = path, stem, found
        self._lock: ExitStack | None = None

    def __str__(self) -> str:
        return str(self.path)

    def check(self, path: Path | None = None) -> None:
        """Check the file before the first move, so that no game is played that can't be kept."""
        if path is None:
            try:
                check_writable(self.path or self._new_path())
            except InputError as error:
                raise InputError(f"{error}. Choose where to save the game with --save") from None
        elif not self._is_at(path):
            check_writable(path)
            refuse_to_replace(path)

    def write(self, record: dict[str, Any], path: Path | None = None) -> Path:
        if path is not None:
            self.check(path)
        path = as_path(path or self.path or self._new_path())
        if self._lock and self._is_at(path):
            self._replace(path, record)
            return path
        with ExitStack() as lock:
            remedy = "Stop that first, or go on with a copy by adding --save NEW.json"
            lock.enter_context(reserved(path, f"another `sellsword play` has {path} open. {remedy}"))
            self._replace(path, record)
            self.close()
            self.path, self._lock = path, lock.pop_all()
        return path

    def write_last(self, record: dict[str, Any]) -> Path:
        """Save and close: under a new name, if the game's own file can't be written."""
        try:
            return self.write(record)
        except (OSError, InputError) as error:
            print(f"Can't save there: {error}", file=sys.stderr)
            return self.write(record, self._new_path())
        finally:
            self.close()

    def close(self) -> None:
        if self._lock:
            self._lock.close()
            self._lock = None

    def _replace(self, path: Path, record: dict[str, Any]) -> None:
        if not self._is_at(path):
            refuse_to_replace(path)
        elif path.exists() and read_record(path) != self._found:
            raise InputError(f"something else has changed {path}")
        write_json(path.resolve(), record)  # A link stays a link.
        self._found = read_record(path)

    def _is_at(self, path: Path) -> bool:
        return self.path is not None and as_path(path).resolve() == as_path(self.path).resolve()

    def _new_path(self) -> Path:
        return first_free(self._stem, ".json")
