"""Importing a user's own game or agent."""

import importlib
import importlib.util
import sys
import zlib
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Self

from sellsword.support.checks import InputError, quote, unknown
from sellsword.support.files import as_path, exists


def import_source(source: str) -> ModuleType:
    """`source` is `package.module`, or the path of a `.py` file."""
    try:
        if source.endswith(".py"):
            return _import_file(source)
        if not all(part.isidentifier() for part in source.split(".")):
            raise InputError(f"{quote(source)} is not the name of a Python module")
        _search_in(Path.cwd())
        return importlib.import_module(source)
    except (ImportError, SyntaxError) as error:
        raise InputError(f"can't import {source}: {error}") from error


class Reference(NamedTuple):
    """A name in a user's code, written `package.module:name` or `file.py:name`. A bare name has no source."""

    source: str
    name: str

    @classmethod
    def parse(cls, text: object) -> Self:
        source, _, name = str(text).rpartition(":")
        return cls(source, name)

    def __str__(self) -> str:
        return f"{self.source}:{self.name}" if self.source else self.name

    @property
    def is_in_a_file(self) -> bool:
        return self.source.endswith(".py")

    def load(self, what: str) -> Any:
        if not self.source or not self.name.isidentifier():
            raise InputError(f"{what} must be file.py:name or package.module:name, not {quote(str(self))}")
        module = import_source(self.source)
        if not hasattr(module, self.name):
            raise unknown(
                f"name in {self.source}:", self.name, [key for key in vars(module) if key[0] != "_"]
            )
        return getattr(module, self.name)


def is_ours(module: str) -> bool:
    return module.partition(".")[0] in ("sellsword", "sellsword_training")


def is_installed(module: ModuleType) -> bool:
    """Whether it is a library's, Sellsword's included, and not a file of the user's."""
    folders = set(Path(getattr(module, "__file__", None) or "site-packages").parts)
    return is_ours(module.__name__) or bool({"site-packages", "dist-packages"} & folders)


def _import_file(source: str) -> ModuleType:
    if not exists(source):
        raise InputError(f"can't import {source}: there is no such file")
    file = as_path(source).resolve()
    _search_in(file.parent)
    # Under its plain name, other processes can import it too. But that name may be another file's.
    found = importlib.util.find_spec(file.stem) if file.stem.isidentifier() else None
    if found and found.origin and Path(found.origin).resolve() == file:
        return importlib.import_module(file.stem)
    name = f"user_file_{zlib.crc32(bytes(file)):08x}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _search_in(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
