"""Saving a run and going on from it. The state is one file, replaced whole, so a kill loses no save."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from sellsword.agents.base import Agent, identity_of
from sellsword.agents.names import load_agent
from sellsword.agents.networks.agent import NetworkAgent
from sellsword.agents.networks.checkpoint import RUN_AGENT, RUN_ONNX_AGENT
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, check_format
from sellsword.support.files import exists, write_csv
from sellsword.support.tensors import read_tensors, write_tensors
from sellsword_training.collection.collector import Groups
from sellsword_training.ppo.algorithm import SelfPlayPPO
from sellsword_training.ppo.files import save_agent
from sellsword_training.recipes.recipe import parse_stored
from sellsword_training.runs.job import Job, check_same_run
from sellsword_training.storage import run_folder
from sellsword_training.storage.run_folder import FORMAT, LOG, SNAPSHOTS, STATE, Row

_MAX_STATE_BYTES = 2**34


class Saves:
    """Keeps a job's folder in step with its model."""

    def __init__(self, job: Job, model: SelfPlayPPO) -> None:
        self.seconds = 0.0  # Of training, before and after any stops.
        self._folder, self._recipe, self._model = job.folder, job.recipe, model
        self.agent_file = job.folder / (RUN_ONNX_AGENT if job.network else RUN_AGENT)
        self._opponents = [[who.get("sha256"), who.get("greedy")] for who in map(identity_of, job.opponents)]
        self._snapshot_files: dict[int, tuple[str, str]] = {}  # Each one's name and hash, by its steps.
        self._unsaved_rows: list[Row] = []

    def note_update(self, row: Row) -> None:
        """Keep its row for the log, and write the snapshot that it may have taken."""
        self._unsaved_rows.append(row)
        steps, in_use = self._model.steps, self._model.collector.opponents.snapshots
        if steps in in_use:
            file = run_folder.new_snapshot_path(self._folder, steps, self.agent_file.suffix)
            save_agent(file, self._model.agent())
            self._snapshot_files[steps] = file.name, run_folder.sha256_of(file)
            self._snapshot_files = {taken: self._snapshot_files[taken] for taken in in_use}

    def save(self) -> None:
        """The log comes first: resuming can cut it back to the state, but could not fill a gap."""
        agent = self._model.agent()
        run_folder.extend_log(self._folder, self._unsaved_rows)
        self._unsaved_rows = []
        arrays, data = self._model.state_dict()
        data |= {"recipe": self._recipe.plain(), "seconds": self.seconds, "opponents": self._opponents}
        data["snapshot_files"] = [self._snapshot_files[steps] for steps in data["snapshots"]]
        write_state(self._folder, arrays, data)
        save_agent(self.agent_file, agent)

    def restore(self) -> None:
        """Go on from the last save, if there is one. No file changes unless that works."""
        if saved := read_state(self._folder):
            self._load(*saved)
        elif exists(self.agent_file):
            raise InputError(f"{self._folder} has an agent and no {STATE}, so it can't be resumed")
        run_folder.cut_log(self._folder, self._model.steps)
        # What a killed run took after its last save belongs to a future that is now played again.
        for file in run_folder.snapshots_of(self._folder):
            name = re.fullmatch(r"step-(\d{12,})(-\d+)?", file.stem)
            if name and int(name[1]) > self._model.steps and self._is_own(file, int(name[1])):
                file.unlink()

    def _load(self, arrays: Groups, data: Mapping[str, Any]) -> None:
        folder = self._folder
        check_same_run(parse_stored(data["recipe"], f"saved state of {folder}"), self._recipe, folder)
        for name, then, now in zip(
            self._recipe.named_opponents, data["opponents"], self._opponents, strict=True
        ):
            if then != now:
                raise InputError(
                    f"the opponent {name} of {folder} is not the checkpoint that it was, or plays otherwise"
                )
        files = map(tuple, data.get("snapshot_files", ()))
        self._snapshot_files = dict(zip(data["snapshots"], files, strict=False))
        self._model.load_state_dict(arrays, data, self._load_snapshot)
        if "log" in data:  # Format 1 kept it here.
            write_csv(folder / LOG, data["log"])
            self.seconds = data["log"][-1]["seconds"] if data["log"] else 0.0
        else:
            self.seconds = data["seconds"]

    def _load_snapshot(self, steps: int) -> Agent:
        """Format 1 kept no hashes, so there the file's own account of itself must do."""
        name, sha256 = self._snapshot_files.get(steps, (f"{run_folder.snapshot_name(steps)}.safetensors", ""))
        file = self._folder / SNAPSHOTS / name
        snapshot = self._load_agent(file)
        if not (snapshot.sha256 == sha256 if sha256 else self._is_own(file, steps)):
            raise InputError(f"the snapshot {file} is not the one that this run took: put that one back")
        self._snapshot_files[steps] = name, str(snapshot.sha256)
        return snapshot

    def _is_own(self, file: Path, steps: int) -> bool:
        try:
            snapshot = self._load_agent(file)
            check_same_run(parse_stored(snapshot.config, "recipe"), self._recipe, self._folder)
            return snapshot.steps == steps
        except InputError:
            return False

    def _load_agent(self, file: Path) -> NetworkAgent:
        return cast(NetworkAgent, load_agent(file, self._recipe.spec))


def write_state(folder: Path, groups: Groups, data: Mapping[str, Any]) -> None:
    tensors = {
        f"{group}/{name}": values for group, arrays in groups.items() for name, values in arrays.items()
    }
    write_tensors(
        folder / STATE, tensors, {"format": FORMAT, "sha256": _checksum(tensors, data), "data": data}
    )


def read_state(folder: Path) -> tuple[Groups, dict[str, Any]] | None:
    file = folder / STATE
    if not file.exists():
        return None
    tensors, header, _ = read_tensors(file, "saved state", _MAX_STATE_BYTES)
    check_format(header, f"saved state {file}", FORMAT)
    if not isinstance(header, dict) or header.get("sha256") != _checksum(tensors, header.get("data")):
        raise InputError(f"saved state {file} is damaged: its checksum is wrong")
    groups: Groups = {}
    for key, values in tensors.items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = values
    return groups, header["data"]


def _checksum(tensors: Mapping[str, Array], data: object) -> str:
    digest = hashlib.sha256(json.dumps(data).encode())
    for name in sorted(tensors):
        digest.update(f"{name}{tensors[name].dtype}{tensors[name].shape}".encode() + tensors[name].tobytes())
    return digest.hexdigest()
