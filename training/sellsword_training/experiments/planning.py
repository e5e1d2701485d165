"""Which recipe a run follows, and in which folder."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sellsword.support.checks import InputError, quote
from sellsword.support.files import PathLike, as_path
from sellsword_training.experiments import saves as run_folder
from sellsword_training.recipe import Recipe
from sellsword_training.recipe_files import RecipeLike, parse_recipe, read_recipe
from sellsword_training.run_folder import CONFIG, default_folder

# The settings that a resumed run may change. The others define what it learns.
ADJUSTABLE = (
    "total_steps",
    "device",
    "threads",
    "eval_every",
    "eval_games",
    "final_eval_games",
    "save_seconds",
)


def plan(
    config: RecipeLike, out: PathLike | None, resume: bool, changes: Mapping[str, Any]
) -> tuple[Recipe, Path]:
    if resume and isinstance(config, str | os.PathLike) and (as_path(config) / CONFIG).is_file():
        config, out = as_path(config) / CONFIG, out or config
    name, written = read_recipe(config)
    folder = default_folder(name, resume) if out is None else as_path(out)
    recipe = parse_recipe(written, changes, name)
    if resume and (stored := run_folder.read_config(folder)):
        recipe = _resumed(Recipe.parse(stored, f"recipe of {folder}"), recipe, changes, folder)
    return recipe, folder


def _resumed(stored: Recipe, asked: Recipe, changes: Mapping[str, Any], folder: Path) -> Recipe:
    """A resumed run keeps its stored recipe, so the settings that it was started with need not be repeated."""
    if asked.spec is not stored.spec:
        raise InputError(f"{folder} is a run of {stored.game}, not of {asked.game}")
    recipe = parse_recipe(stored.plain(), changes, str(folder))
    check_same_run(stored, recipe, folder)
    if kept := [f"{key} = {quote(getattr(recipe, key))}" for key in recipe.differences(asked)]:
        warnings.warn(
            f"{folder} goes on with its own settings, not the recipe's: {', '.join(kept)}", stacklevel=3
        )
    return recipe


def check_same_run(stored: Recipe, asked: Recipe, folder: Path) -> None:
    for key in stored.differences(asked):
        if key not in ADJUSTABLE:
            then, now = quote(getattr(stored, key)), quote(getattr(asked, key))
            raise InputError(
                f"{folder} was started with {key} = {then}, not {now}. "
                f"A resumed run can change only {', '.join(ADJUSTABLE)}"
            )
