"""From what a user asked for to all that the algorithm needs."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from torch import nn

from sellsword.agents.base import Agent
from sellsword.agents.networks.agent import NetworkAgent
from sellsword.support.checks import quote
from sellsword.support.files import as_path
from sellsword_training.recipes.recipe import (
    BUILT_IN_NETWORK,
    Recipe,
    RecipeLike,
    as_name,
    as_stored,
    game_of,
    parse_recipe,
    read_recipe,
)
from sellsword_training.recipes.user_code import OwnCode
from sellsword_training.recipes.warm_start import brought_settings, check_start, older_start_that_fits

_OF_RUNS_ONLY = ("algorithm", "baselines", "eval_every", "eval_games", "final_eval_games", "save_seconds")


@dataclass(frozen=True)
class Plan:
    """A recipe, with what it names loaded."""

    recipe: Recipe
    opponents: tuple[Agent, ...]
    teacher: Agent | None
    network: type[nn.Module] | None
    start: NetworkAgent | None
    device: str
    threads: int


def make_plan(config: RecipeLike, settings: Mapping[str, Any]) -> Plan:
    """For a model outside any run."""
    code = OwnCode()
    name, written, changes = read_request(config, settings, code)
    recipe = new_recipe(written, changes, name, code).pinned()
    if unused := [
        key for key in _OF_RUNS_ONLY if changes.get(key) or (key == "algorithm" and recipe.algorithm)
    ]:
        _warn(f"{', '.join(unused)} can have an effect only in a run: see `train`")
    return Plan(
        recipe,
        tuple(code.agent(name, recipe.spec) for name in recipe.named_opponents),
        code.agent(recipe.teacher, recipe.spec) if recipe.teacher else None,
        code.subclass(recipe.network, nn.Module, "network") if recipe.network else None,
        check_start(code.agent(recipe.start_from, recipe.spec), recipe) if recipe.start_from else None,
        recipe.device,
        recipe.threads,
    )


def read_request(
    config: RecipeLike, changes: Mapping[str, Any], code: OwnCode
) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """The recipe's name, its settings and the changes to them, with names in place of objects."""
    name, written = read_recipe(config, changes)
    if not isinstance(config, Mapping):
        code.recipes_folder = as_path(config).parent
    if isinstance(written.get("game"), str):
        written["game"] = code.locate(written["game"])
    return name, code.name_objects(written), code.name_objects(changes)


def new_recipe(
    written: Mapping[str, Any],
    changes: Mapping[str, Any],
    name: str,
    code: OwnCode,
    like: Recipe | None = None,
) -> Recipe:
    """With a warning for each thing that is asked for and would not happen."""
    given = {**written, **changes}
    if (
        (start := given.get("start_from"))
        and isinstance(start, str | os.PathLike)
        and (spec := game_of(given, like))
    ):
        meant = as_stored(as_name(start), (like and like.start_from) or "")
        if older := older_start_that_fits(meant, spec, given):
            meant, changes = older, {**changes, "start_from": older}
        written = {**brought_settings(code.agent(meant, spec), given), **written}
    recipe = parse_recipe(written, changes, name, like)
    if recipe.network and (unused := [key for key in BUILT_IN_NETWORK if key in given]):
        _warn(f"{', '.join(unused)} can't shape a network of your own: use network_options")
    changed = {part for key in changes for part in key.split(".")}
    _warn_of_hidden_options(recipe, changed)
    if not recipe.opponent_share and (
        recipe.named_opponents or ("opponents" in changed and recipe.opponents)
    ):
        _warn("the opponents never play, since opponent_share is 0")
    if "opponent_share" in changed and recipe.opponent_share and not recipe.opponents:
        _warn("opponent_share has no effect, since there are no opponents")
    if not recipe.teacher and (unused := sorted(changed & {"teacher_weight", "teacher_until"})):
        _warn(f"{' and '.join(unused)} can have no effect, since there is no teacher")
    if recipe.teacher and not recipe.teacher_weight and "teacher" in changed:
        _warn("the teacher is never asked, since teacher_weight is 0")
    if "baselines" in changed and recipe.baselines and not (recipe.eval_games or recipe.final_eval_games):
        _warn("the baselines never play, since eval_games and final_eval_games are 0")
    if len(set(recipe.named_baselines)) < len(recipe.named_baselines):
        _warn("a baseline that is listed twice is evaluated once")
    return recipe


def _warn_of_hidden_options(recipe: Recipe, changed: set[str]) -> None:
    """A recipe's own option may give way at some of the tables. One that is set on top of it may not."""
    spec = recipe.spec
    starts = [start for start in (0, *(stage.until for stage in recipe.curriculum)) if start < 1]
    played = [spec.parse_options(one).complete() for start in starts for one in recipe.table_options(start)]
    wanted = spec.parse_options(recipe.options).complete()
    for option in recipe.options:
        kept = [table[option] == wanted[option] for table in played]
        if not (all(kept) if option in changed and "mix" not in changed else any(kept)):
            said = f"{option} = {quote(wanted[option])} holds for the evaluations, but in training"
            if option in recipe.mix:
                _warn(f"{said} the recipe's mix decides. For training too, set mix.{option} as well")
            else:
                _warn(f"{said} the curriculum replaces it during its stages")
    for option in recipe.mix:
        staged = [stage.until for stage in recipe.curriculum if option in stage.options]
        if staged and (option in changed or (len(staged) == len(recipe.curriculum) and staged[-1] == 1)):
            _warn(f"the curriculum replaces mix.{option} during its stages")


def _warn(text: str) -> None:
    warnings.warn(text, stacklevel=2)
