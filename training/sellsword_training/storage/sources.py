"""The files behind the names in a recipe, so that a resumed run finds the same ones from any folder."""

import os
import sys
import warnings
from contextlib import suppress
from pathlib import Path

from sellsword.agents.names import versioned_name
from sellsword.agents.networks.checkpoint import agent_file
from sellsword.support.checks import InputError
from sellsword.support.files import as_path, exists
from sellsword.support.importing import is_installed
from sellsword_training.storage.run_folder import Source, read_manifest, sha256_of


def source_of(name: str, folder: Path) -> Source | None:
    """Of an agent that has been loaded, or a game of the form `source:name`. None for one of Sellsword's own."""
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
    return f"{file}:{name.rpartition(':')[2]}" if file.suffix == ".py" else str(file)


def leads_to(name: str, source: Source | None) -> bool:
    """Whether `name` is in the file of `source`, or in a copy of it."""
    file = _file_of(name)
    return bool(file and source and (file.as_posix() in source.places or sha256_of(file) == source.sha256))


def locate_in_run(name: str, folder: Path) -> str:
    manifest = read_manifest(folder)
    return locate(name, manifest.sources.get(name) if manifest else None, folder)


def _file_of(name: str) -> Path | None:
    if versioned_name(name, None):
        return None
    if module := _module_of(name):
        is_ours = module.partition(".")[0] in ("sellsword", "sellsword_training")
        path = None if is_ours else getattr(sys.modules.get(module), "__file__", None)
    else:
        path = name if exists(name) else name.rpartition(":")[0]
    if not path:
        return None
    file = as_path(path).resolve()
    file = agent_file(file) if file.is_dir() else file
    return file if file.is_file() else None


def _module_of(name: str) -> str | None:
    source, _, attribute = name.rpartition(":")
    is_module = all(part.isidentifier() for part in source.split(".")) and not source.endswith(".py")
    return source if is_module and not {"/", "\\"} & set(attribute) and not exists(name) else None
