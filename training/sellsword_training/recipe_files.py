"""Finding a recipe, reading it, and changing its settings."""

import copy
import os
from collections.abc import Mapping
from typing import Any

from sellsword.engine.registry import find_game
from sellsword.support.checks import InputError, check_format, quote, unknown
from sellsword.support.files import PathLike, as_path, read_toml, shipped
from sellsword_training.recipe import FORMAT, Recipe

RecipeLike = PathLike | Mapping[str, Any]


def recipe_names() -> list[str]:
    return sorted(file.stem for file in shipped("configs").glob("*.toml"))


def read_recipe(source: RecipeLike) -> tuple[str, dict[str, Any]]:
    """A name for the run, and the settings as written. `source` is settings, a file or a shipped name."""
    if isinstance(source, Mapping):
        return "run", dict(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a recipe is a name, a TOML file or a mapping, not {quote(source)}")
    file = as_path(source)
    if source not in recipe_names() and os.path.isdir(file):  # noqa: PTH112
        raise InputError(f"{source} is a folder, not a recipe. To go on with a run in it, add --resume")
    if source in recipe_names():
        file = shipped("configs") / f"{source}.toml"
    elif not file.suffix and len(file.parts) <= 1 and not os.path.isfile(file):  # noqa: PTH113
        raise unknown("recipe", str(source), [*recipe_names(), "a TOML file"])
    return file.stem, read_toml(file, "recipe")


def parse_recipe(settings: Mapping[str, Any], overrides: Mapping[str, Any], name: str) -> Recipe:
    """`overrides` may reach into tables with dots, as in `options.rules`, or name a game's option directly."""
    merged = copy.deepcopy(dict(settings))
    check_format(merged, f"recipe {name}", FORMAT)
    game = overrides.get("game", merged.get("game"))
    game_options = find_game(game).options.model_fields if game else {}
    for key, value in overrides.items():
        *tables, last = ["options", key] if key in game_options else key.split(".")
        place = merged
        for table in tables:
            place = place.setdefault(table, {})
            if not isinstance(place, dict):
                raise InputError(f"can't set {key}: {table} is not a table")
        place[last] = value
    return Recipe.parse(merged, f"recipe {name}")
