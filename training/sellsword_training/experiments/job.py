"""A run that is ready to be handed to another process."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sellsword.agents.names import load_agent
from sellsword.agents.network import Network
from sellsword.agents.protocol import Agent
from sellsword.kernel.spec import GameSpec
from sellsword_training.experiments.baselines import load_baselines
from sellsword_training.experiments.running import Run, run
from sellsword_training.experiments.warm_start import load_start
from sellsword_training.recipe import Recipe


@dataclass(frozen=True)
class Job:
    spec: GameSpec  # Unpickling it imports a user's own game.
    recipe: Recipe
    opponents: tuple[Agent, ...]
    baselines: Mapping[str, Agent | None]
    start: Network | None
    folder: Path
    resume: bool

    @classmethod
    def of(cls, recipe: Recipe, folder: Path, resume: bool) -> Self:
        """Jobs share a machine, so each has one thread unless its recipe asks for more."""
        recipe = recipe.model_copy(update={"threads": recipe.threads or 1})
        opponents = tuple(load_agent(name, recipe.spec) for name in recipe.named_opponents)
        return cls(
            recipe.spec, recipe, opponents, load_baselines(recipe), load_start(recipe, folder), folder, resume
        )

    def run(self) -> Run:
        return run(self.recipe, self.opponents, self.folder, self.resume, True, self.baselines, self.start)
