"""The files behind the names in a recipe, so that a resumed run finds the same ones from any folder."""

import os
import sys
import warnings
from contextlib import suppress
from pathlib import Path

from sellsword.agents.names import parse
from sellsword.support.checks import InputError
from sellsword.support.files import as_path, sha256_of
from sellsword.support.importing import is_installed, is_ours
from sellsword_training.storage.manifest import Source
from sellsword_training.storage.run_folder import RunFolder


def source_of(name: str, folder: Path) -> Source | None:
    """The file of an agent, a class or a game that has been loaded. One of Sellsword's own has none."""
    if (file := _file_of(name)) is None:
        return None
    places = []
    if (module := _module_of(name)) is None or not is_installed(sys.modules[module]):
        with suppress(ValueError):  # On Windows no relative path leads to another drive.
            places.append(Path(os.path.relpath(file, folder.resolve())).as_posix())
        places.append(file.as_posix())
    return Source(sha256=sha256_of(file), places=tuple(places))


def locate(name: str, source: Source | None, folder: Path) -> str:
    """A name that leads from here to the file that `name` meant when the run in `folder` last started.

    The run may have moved together with that file, or without it. An unchanged file comes before any other.
    """
    if source is None or not source.places:
        return name
    here, module = _file_of(name), _module_of(name)
    found = [file for place in source.places if (file := (folder.resolve() / place).resolve()).is_file()]
    unchanged = [file for file in (*found, here) if file and sha256_of(file) == source.sha256]
    if not (unchanged or found):
        if module:
            return name
        raise InputError(f"{folder} needs {name}, which was {source.places[-1]}: put it back there")
    file = (unchanged or found)[0]
    if found and file != found[0]:
        warnings.warn(f"{found[0]} is not the {name} of {folder}, which goes on with {file}", stacklevel=2)
    if file == here:
        return name
    if module:
        sys.path.insert(0, str(file.parents[module.count(".") + (file.stem == "__init__")]))
        return name
    return str(code._replace(source=str(file)) if (code := parse(name).code()) else file)


def locate_in_run(name: str, folder: Path) -> str:
    manifest = RunFolder(folder).manifest()
    return locate(name, manifest.sources.get(name) if manifest else None, folder)


def _file_of(name: str) -> Path | None:
    if module := _module_of(name):
        path = None if is_ours(module) else getattr(sys.modules.get(module), "__file__", None)
    else:
        path = code.source if (code := parse(name).code()) else parse(name).file()
    return as_path(path).resolve() if path and os.path.isfile(as_path(path)) else None  # noqa: PTH113


def _module_of(name: str) -> str | None:
    code = parse(name).code()
    return code.source if code and not code.is_in_a_file else None
