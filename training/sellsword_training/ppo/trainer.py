"""All that changes during a run, and one update of it."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sellsword.agents.checkpoint import load_checkpoint, save_checkpoint
from sellsword.agents.neural import NetworkAgent
from sellsword.agents.protocol import Agent, identity_of
from sellsword.engine.batch import Batch
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError
from sellsword_training.collection.collector import Rollouts
from sellsword_training.collection.opponents import Opponents
from sellsword_training.ppo.learner import Learner
from sellsword_training.ppo.policy import to_network
from sellsword_training.recipe import Recipe
from sellsword_training.run_folder import snapshot_path


class Trainer:
    def __init__(self, recipe: Recipe, opponents: Sequence[Agent], folder: Path) -> None:
        self.recipe = recipe
        self.steps = 0
        self._folder = folder
        self._snapshots: list[int] = []
        self._opponents = [[who.get("sha256"), who.get("greedy")] for who in map(identity_of, opponents)]
        self._rng = np.random.default_rng(recipe.seed)
        self._options = recipe.table_options(done=0)
        self._batch = Batch(
            recipe.spec, recipe.tables, int(self._rng.integers(2**63)), **self._spread_options()
        )
        self._pool = Opponents(recipe, self._batch, opponents)
        self._pool.draw_line_ups(np.arange(recipe.tables), self._rng)
        self.learner = Learner(recipe)
        self.rollouts = Rollouts(recipe, self._pool, self.learner.logits_and_values)

    @property
    def is_finished(self) -> bool:
        return self.steps >= self.recipe.total_steps

    def update(self) -> dict[str, float]:
        """Play one rollout and learn from it. Returns figures for the log."""
        recipe = self.recipe
        done = self.steps / recipe.total_steps
        if (options := recipe.table_options(done)) != self._options:
            self._options = options
            self._batch.set_options(**self._spread_options())

        steps = min(recipe.rollout_steps, math.ceil((recipe.total_steps - self.steps) / recipe.tables))
        experience, played = self.rollouts.collect(
            steps, _blend(recipe.shaping, recipe.final_shaping, done), self._rng
        )
        learnt = self.learner.update(
            experience, done, _blend(recipe.entropy, recipe.final_entropy, done), self._rng
        )
        if not all(weights.isfinite().all() for weights in self.learner.policy.parameters()):
            raise InputError(f"training diverged after {self.steps:,} steps: lower the learning_rate")

        before, self.steps = self.steps, self.steps + steps * recipe.tables
        if passes_a_multiple(before, self.steps, recipe.snapshot_every) and not self.is_finished:
            self.save_agent(snapshot_path(self._folder, self.steps))
            self._add_snapshot(self.steps)
        return {**played, **learnt}

    def agent(self) -> NetworkAgent:
        return NetworkAgent(self.recipe.spec, to_network(self.learner.policy), "the learner")

    def save_agent(self, path: Path) -> None:
        save_checkpoint(path, self.recipe.spec, self.agent().network, self.steps, self.recipe.plain())

    def state_dict(self) -> tuple[dict[str, dict[str, Array]], dict[str, Any]]:
        """Groups of arrays, and JSON-ready data."""
        tables, variants = self._batch.state_dict()
        arrays = {
            "learner": self.learner.state_dict(),
            "tables": tables,
            "carried": self.rollouts.carried,
            "pool": {"line_ups": self._pool.line_up.by_seat},
        }
        data = {
            "steps": self.steps,
            "snapshots": self._snapshots,
            "opponents": self._opponents,
            "rng": self._rng.bit_generator.state,
            "variants": variants,
        }
        return arrays, data

    def load_state_dict(self, arrays: Mapping[str, dict[str, Array]], data: Mapping[str, Any]) -> None:
        if data["opponents"] != self._opponents:
            raise InputError(
                f"an opponent of {self._folder} is not the checkpoint that it was, or plays otherwise"
            )
        self.learner.load_state_dict(arrays["learner"])
        self._batch.load_state_dict(arrays["tables"], data["variants"])
        self._options = []  # The next update sets them again.
        self.rollouts.carried = arrays["carried"]
        self._pool.line_up.by_seat[:] = arrays["pool"]["line_ups"]
        self.steps, self._rng.bit_generator.state = data["steps"], data["rng"]
        for steps in data["snapshots"]:
            self._add_snapshot(steps)

    def _add_snapshot(self, steps: int) -> None:
        self._pool.add_snapshot(load_checkpoint(snapshot_path(self._folder, steps), self.recipe.spec))
        self._snapshots.append(steps)

    def _spread_options(self) -> dict[str, Any]:
        """The options as `Batch` takes them, with a value for each table."""
        distinct = [self.recipe.spec.parse_options(options).plain() for options in self._options]
        tables = range(self.recipe.tables)
        return {name: [distinct[table % len(distinct)][name] for table in tables] for name in distinct[0]}


def passes_a_multiple(before: int, after: int, every: int) -> bool:
    return after // every > before // every


def _blend(start: float, end: float | None, done: float) -> float:
    return start if end is None else start + (end - start) * done
