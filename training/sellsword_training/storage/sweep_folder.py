"""A sweep's folder: a run folder for each run, and a list of them all."""

import os
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from sellsword.support.checks import InputError, Model, between
from sellsword.support.files import PathLike, as_path, check_writable, exists, read_json, write_json
from sellsword_training.storage.manifest import Manifest

FORMAT = 3  # That of its manifests.


class RunList(Model):
    """The recipe and the manifest of each run, which a run that has not begun has nowhere else."""

    newest_format = FORMAT

    format: Annotated[int, between(1, FORMAT)] = FORMAT
    runs: dict[Annotated[str, Field(pattern=r"^\w[\w.=+-]*$")], dict[str, Any]] = Field(min_length=1)
    manifests: dict[str, Manifest] = Field(default_factory=dict)


class SweepFolder:
    """The folder need not exist, or hold a sweep."""

    def __init__(self, path: PathLike) -> None:
        self.path = as_path(path)
        self._list = self.path / "sweep.json"

    def __str__(self) -> str:
        return str(self.path)

    def holds_a_sweep(self) -> bool:
        return os.path.isfile(self._list)  # noqa: PTH113

    def listed(self) -> RunList:
        return RunList.parse(read_json(self._list, "sweep"), f"sweep {self}")

    def add(self, runs: Mapping[str, dict[str, Any]], manifests: Mapping[str, Manifest]) -> None:
        if self.holds_a_sweep():
            earlier = self.listed()
            runs, manifests = {**earlier.runs, **runs}, {**earlier.manifests, **manifests}
        write_json(self._list, RunList(runs=dict(runs), manifests=dict(manifests)).model_dump(mode="json"))

    def check_usable(self, resume: bool) -> None:
        if self.holds_a_sweep():
            if not resume:
                raise InputError(
                    f"{self} already holds a sweep: go on with --resume, or choose another --out"
                )
        elif resume:
            raise InputError(f"there is no sweep to resume in {self}")
        elif exists(self.path) and (not self.path.is_dir() or any(self.path.iterdir())):
            raise InputError(f"{self} is in use, and not by a sweep: choose an empty or new folder for --out")
        check_writable(self.path)
