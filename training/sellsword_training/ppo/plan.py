"""All that the algorithm needs: a recipe, with what it names loaded."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from torch import nn

from sellsword.agents.base import BaseAgent
from sellsword.agents.networks.agent import NetworkAgent
from sellsword_training.distributed.workers import ALONE, Workers
from sellsword_training.recipes.loader import Loader
from sellsword_training.recipes.recipe import Recipe
from sellsword_training.recipes.request import RecipeLike, read_request
from sellsword_training.recipes.resolve import resolve
from sellsword_training.recipes.warm_start import check_start

_OF_RUNS_ONLY = (
    *("algorithm", "workers", "worker_timeout", "save_seconds"),
    *("baselines", "eval_every", "eval_games", "final_eval_games", "keep_best"),
)


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    opponents: tuple[BaseAgent, ...]
    teacher: BaseAgent | None
    network: type[nn.Module] | None
    start: NetworkAgent | None
    device: str
    threads: int
    workers: Workers = field(default=ALONE, kw_only=True)


def load_plan(loader: Loader, needs_start: bool = True) -> Plan:
    recipe = loader.recipe
    start = loader.agent(recipe.start_from) if recipe.start_from is not None and needs_start else None
    return Plan(
        recipe.pinned(),
        tuple(loader.agent(name, index) for index, name in enumerate(recipe.named_opponents)),
        loader.agent(recipe.teacher) if recipe.teacher else None,
        loader.subclass(recipe.network, nn.Module, "network") if recipe.network else None,
        check_start(start, recipe) if start else None,
        recipe.device,
        recipe.threads,
    )


def make_plan(config: RecipeLike, settings: Mapping[str, Any]) -> Plan:
    """The plan of a model outside any run."""
    recipe = resolve(request := read_request(config, settings))
    if unused := [
        key for key in _OF_RUNS_ONLY if settings.get(key) or (key == "algorithm" and recipe.algorithm)
    ]:
        warnings.warn(f"{', '.join(unused)} can have an effect only in a run: see `train`", stacklevel=2)
    return load_plan(Loader(recipe, request.code))
