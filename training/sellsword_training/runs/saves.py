"""Saving a run and going on from it. The state is one file, replaced whole, so a kill loses no save."""

import re
from pathlib import Path
from typing import Any, cast

from sellsword.agents.base import BaseAgent
from sellsword.agents.loading import load_agent
from sellsword.agents.networks.agent import NetworkAgent
from sellsword.support.checks import InputError
from sellsword.support.files import exists, sha256_of, write_csv
from sellsword_training.collection.collector import Groups
from sellsword_training.ppo.algorithm import SelfPlayPPO
from sellsword_training.ppo.files import save_agent
from sellsword_training.recipes.recipe import parse_stored
from sellsword_training.recipes.resolve import check_same_run
from sellsword_training.runs.job import Job, changed_since
from sellsword_training.runs.stored_opponents import StoredOpponents
from sellsword_training.storage.log import Row, cut_log, extend_log
from sellsword_training.storage.manifest import SET_OPPONENTS, Change, Manifest
from sellsword_training.storage.migrations import upgrade_state
from sellsword_training.storage.state import read_state, write_state


class Saves:
    """Keeps a job's folder in step with its model. All the workers call it, and only the first touches the files."""

    def __init__(self, job: Job, model: SelfPlayPPO) -> None:
        self.seconds = 0.0  # Of training, before and after any stops.
        self._job, self._folder, self._recipe, self._model = job, job.folder, job.recipe, model
        self.agent_file = job.folder.agent_file(has_own_network=bool(job.network))
        self._snapshot_files: dict[int, tuple[str, str]] = {}  # Each one's name and hash, by its steps.
        self._unsaved_rows: list[Row] = []
        self._opponents = StoredOpponents(job, model)

    def manifest(self) -> Manifest:
        """The job's, with any change that `restore` has accepted."""
        manifest, before = self._job.manifest, "".join(self._opponents.changed)
        change = Change(steps=self._model.steps, before={SET_OPPONENTS: before})
        return manifest.model_copy(update={"changes": (*manifest.changes, change)}) if before else manifest

    def note_update(self, row: Row) -> None:
        """Keep its row for the log, and write the snapshot that it may have taken."""
        if not self._job.workers.is_first:
            return
        self._unsaved_rows.append(row)
        self._opponents.note_update()
        steps, in_use = self._model.steps, self._model.collector.opponents.league.snapshots
        if steps in in_use:
            file = self._folder.new_snapshot(steps, self.agent_file.suffix)
            save_agent(file, self._model.agent())
            self._snapshot_files[steps] = file.name, sha256_of(file)
            self._snapshot_files = {taken: self._snapshot_files[taken] for taken in in_use}

    def save(self) -> None:
        """The log comes first: resuming can cut it back to the state, but could not fill a gap."""
        arrays, data = self._model.state_dict()
        if not self._job.workers.is_first:
            return
        agent = self._model.agent()
        extend_log(self._folder.log, self._unsaved_rows)
        self._unsaved_rows = []
        data |= {
            "recipe": self._recipe.plain(),
            "seconds": self.seconds,
            SET_OPPONENTS: self._opponents.store(),
        }
        data["snapshot_files"] = [self._snapshot_files[steps] for steps in data["snapshots"]]
        write_state(self._folder, arrays, data)
        save_agent(self.agent_file, agent)
        if self._job.after_save:
            self._job.after_save()

    def restore(self) -> None:
        """Go on from the last save, if there is one. No file changes unless that works."""
        if saved := self._job.workers.from_first(lambda: read_state(self._folder)):
            self._load(*saved)
        if not self._job.workers.is_first:
            return
        if not saved and exists(self.agent_file):
            raise InputError(
                f"{self._folder} has an agent and no {self._folder.state.name}, so it can't be resumed"
            )
        cut_log(self._folder.log, self._model.steps)
        # What a killed run took after its last save belongs to a future that is now played again.
        for file in self._folder.snapshots():
            name = re.fullmatch(r"step-(\d{12,})(-\d+)?", file.stem)
            if name and int(name[1]) > self._model.steps and self._is_own_snapshot(file, int(name[1])):
                file.unlink()

    def is_own(self, agent: NetworkAgent) -> bool:
        """Whether this run has trained it."""
        try:
            check_same_run(parse_stored(agent.config, "recipe"), self._recipe, self._folder)
        except InputError:
            return False
        return True

    def _load(self, arrays: Groups, data: dict[str, Any]) -> None:
        folder = self._folder
        upgrade_state(arrays, data, self._recipe.spec)
        check_same_run(parse_stored(data["recipe"], f"saved state of {folder}"), self._recipe, folder)
        for name, agent, then in zip(
            self._recipe.named_opponents, self._job.opponents, data.get("opponents", ()), strict=False
        ):
            if (
                then != [agent.identity().sha256, agent.identity().greedy or None]
                and not self._job.accepts_changes
            ):
                raise changed_since(folder, [f"the opponent {name}"])
        self._snapshot_files = dict(zip(data["snapshots"], map(tuple, data["snapshot_files"]), strict=True))
        opponents = self._opponents.load(data.get(SET_OPPONENTS, ()))
        workers, model = self._job.workers, self._model
        model.load_state_dict(
            arrays, data, lambda steps: workers.from_first(lambda: self._load_snapshot(steps)), opponents
        )
        lengths = [(one.steps, one.total_steps) for one in self._job.manifest.changes if one.total_steps]
        model.taught_share = max((min(at, model.steps) / length for at, length in lengths), default=0.0)
        self.seconds = data["seconds"]
        if "log" in data and workers.is_first:
            write_csv(folder.log, lambda: data["log"])

    def _load_snapshot(self, steps: int) -> BaseAgent:
        """Format 1 kept no hashes, so there the file's own account of itself must do."""
        name, sha256 = self._snapshot_files[steps]
        file = self._folder.snapshot_folder / name
        snapshot = self._load_agent(file)
        if not (snapshot.sha256 == sha256 if sha256 else self._is_own_snapshot(file, steps)):
            raise InputError(f"the snapshot {file} is not the one that this run took: put that one back")
        self._snapshot_files[steps] = name, str(snapshot.sha256)
        return snapshot

    def _is_own_snapshot(self, file: Path, steps: int) -> bool:
        try:
            snapshot = self._load_agent(file)
            return self.is_own(snapshot) and snapshot.steps == steps
        except InputError:
            return False

    def _load_agent(self, file: Path) -> NetworkAgent:
        return cast(NetworkAgent, load_agent(file, self._recipe.spec))
