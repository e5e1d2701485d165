"""A run folder: which files it has, and which of those are ours. A user's own files in it are never touched."""

import glob
import hashlib
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from sellsword.agents.networks.checkpoint import RUN_AGENT, RUN_ONNX_AGENT, agent_file
from sellsword.support.checks import InputError
from sellsword.support.files import (
    PARTIAL_NAME,
    PathLike,
    as_path,
    check_writable,
    exists,
    first_free,
    locked,
    numbered,
    read_json,
    read_toml,
    sha256_of,
    write_json,
    write_whole,
)
from sellsword_training.storage.manifest import Manifest
from sellsword_training.storage.migrations import unlisted_results

RUNS = Path("runs")  # Where a run goes unless the user says otherwise.
OWN_WEIGHTS = (
    "network."  # In its ONNX file, the start of the name of each entry of the module's `state_dict`.
)
_CONFIG, _LOCK = "config.toml", ".lock"


def default_folder(name: str, resume: bool) -> Path:
    """runs/NAME, then runs/NAME-2 and so on. For resuming, the last of those that exists."""
    used = list(itertools.takewhile(exists, numbered(RUNS / name, first="")))
    return used[-1] if resume and used else first_free(RUNS / name, first="")


class RunFolder:
    """The folder need not exist, or hold a run."""

    def __init__(self, path: PathLike) -> None:
        self.path = path = as_path(path)
        self.config, self.state, self.log = path / _CONFIG, path / "state.safetensors", path / "progress.csv"
        self.tensorboard, self.snapshot_folder = path / "tensorboard", path / "snapshots"
        self.opponent_folder = path / "opponents"
        self.manifest_file = path / "sellsword.json"

    def __str__(self) -> str:
        return str(self.path)

    @classmethod
    def under(cls, root: Path) -> list[Self]:
        """The folders at any depth that may hold a run, `root` included. Many programs have a config.toml."""
        return [cls(file.parent) for file in sorted(root.rglob(_CONFIG))]

    def holds_a_run(self) -> bool:
        return self.settings() is not None

    def settings(self) -> dict[str, Any] | None:
        """Its recipe as it is stored. A user's own recipe may have that name, but a run writes every setting out."""
        if not os.path.isfile(self.config):  # noqa: PTH113
            return None
        settings = read_toml(self.config, "recipe")
        return settings if {"save_seconds", "mix"} <= settings.keys() or exists(self.state) else None

    def manifest(self) -> Manifest | None:
        """A run of format 1 has none."""
        if not exists(self.manifest_file):
            return None
        return Manifest.parse(read_json(self.manifest_file, "run file"), f"run file {self.manifest_file}")

    def agent_sha256(self) -> str | None:
        """None before its first save."""
        return sha256_of(file) if (file := self.agent_file()).is_file() else None

    def agent_file(self, has_own_network: bool | None = None) -> Path:
        """Where its newest agent is, or with such a network would be."""
        if has_own_network is None:
            return agent_file(self.path)
        return self.path / (RUN_ONNX_AGENT if has_own_network else RUN_AGENT)

    def best_file(self, has_own_network: bool | None = None) -> Path:
        """The same for the agent that `keep_best` keeps."""
        return RunFolder(self.path / "best").agent_file(has_own_network)

    def snapshots(self) -> list[Path]:
        """The files of its snapshots, oldest first."""
        names = glob.glob(f"step-*{self.agent_file().suffix}", root_dir=self.snapshot_folder)  # noqa: PTH207
        return [self.snapshot_folder / name for name in sorted(names)]

    def new_snapshot(self, steps: int, suffix: str) -> Path:
        return first_free(self.snapshot_folder / f"step-{steps:012d}", suffix, first="")

    def opponent_file(self, digest: str, suffix: str) -> Path:
        """Where it has its copy of a network that `set_opponents` gave it."""
        return self.opponent_folder / f"opponent-{digest}{suffix}"

    def files_to_resume(self) -> list[Path]:
        """What resuming needs, in the order of writing: a kill between any two files leaves a run that can go on."""
        agents = [*self.snapshots(), *self.opponent_folder.glob("opponent-*")]
        files = [self.config, *agents, self.best_file(), self.log, self.state, self.agent_file()]
        return [file for file in files if file.is_file()]

    def results(self) -> list[Path]:
        """Its final evaluations in their order, as far as they are still the files that it wrote."""
        listed = manifest.results if (manifest := self.manifest()) else unlisted_results(self.agent_file())
        found = {file.name: file for file in self.path.glob("eval-*.json") if file.is_file()}
        return [found[name] for name in listed if name in found and sha256_of(found[name]) == listed[name]]

    def check_usable(self, resume: bool) -> None:
        if not os.path.exists(self.path):  # noqa: PTH110
            if resume:
                raise InputError(f"there is no run to resume in {self}")
        elif not self.path.is_dir():
            raise InputError(f"{self} is a file, and a run needs a folder")
        elif self.holds_a_run():
            if not resume:
                raise InputError(f"{self} already holds a run: go on with --resume, or choose another --out")
        elif any(one.name != _LOCK and not PARTIAL_NAME.fullmatch(one.name) for one in self.path.iterdir()):
            raise InputError(f"{self} holds other files, and no run: choose an empty or new folder for --out")
        check_writable(self.path)

    @contextmanager
    def claimed(self, resume: bool) -> Iterator[None]:
        """Hold the folder for one run."""
        self.check_usable(resume)
        with locked(self.path / _LOCK, f"another run is using {self}: wait for it, or choose another --out"):
            self.check_usable(resume)  # Another run may have come and gone since.
            for file in [
                *self.path.glob(".*"),
                *self.snapshot_folder.glob(".*"),
                *self.opponent_folder.glob(".*"),
                *self.best_file().parent.glob(".*"),
            ]:
                if PARTIAL_NAME.fullmatch(file.name):
                    file.unlink()
            yield

    def begin(self, settings: Mapping[str, Any], manifest: Manifest) -> None:
        """Write what defines the run. Its earlier results go, as they are of weights that may now change."""
        import tomli_w

        self._remove_results()
        if self.settings() != settings:
            write_whole(self.config, tomli_w.dumps(settings))
        write_json(self.manifest_file, manifest.model_dump(mode="json"))

    def write_results(self, results: Iterable[BaseModel]) -> None:
        """Write eval-1.json, eval-2.json and so on, passing over any such name that a user's file has."""
        self._remove_results()
        free = itertools.filterfalse(exists, numbered(self.path / "eval", ".json"))
        contents = {next(free): result.model_dump_json(indent=1).encode() for result in results}
        own = {file.name: hashlib.sha256(content).hexdigest() for file, content in contents.items()}
        write_json(
            self.manifest_file, {**(self.manifest() or Manifest()).model_dump(mode="json"), "results": own}
        )
        for file, content in contents.items():
            write_whole(file, content)

    def _remove_results(self) -> None:
        for file in self.results():
            file.unlink()
