"""Which settings a sweep varies, and its runs' names."""

import itertools
import math
import os
import re
from collections.abc import Mapping
from typing import Any

from sellsword.engine.registry import find_game
from sellsword.support.checks import InputError, is_list, takes_a_list
from sellsword.support.files import as_path
from sellsword_training.recipe import Recipe
from sellsword_training.recipe_files import RecipeLike, read_recipe
from sellsword_training.run_folder import CONFIG

SWEEP = "sweep.json"  # In a sweep's folder: the recipe of each run.
MAX_RUNS = 1000


def holds(config: RecipeLike, file: str) -> bool:
    return isinstance(config, str | os.PathLike) and os.path.isfile(as_path(config) / file)  # noqa: PTH113


def is_sweep(config: RecipeLike, changes: Mapping[str, Any]) -> bool:
    if holds(config, SWEEP):
        return True
    return not holds(config, CONFIG) and bool(varied(read_recipe(config)[1], changes))


def varied(written: Mapping[str, Any], changes: Mapping[str, Any]) -> list[str]:
    """The changes that give a list for a setting of one value, or a list of lists for a setting that is a list."""
    game = changes.get("game", written.get("game"))
    options = find_game(game).options.model_fields if game else {}

    def varies(key: str, values: Any) -> bool:
        field = options.get(key.removeprefix("options.")) or Recipe.model_fields.get(key)
        if field is None or not is_list(values):
            return False
        return not takes_a_list(field.annotation) or (len(values) > 0 and all(map(is_list, values)))

    return [key for key, values in changes.items() if varies(key, values)]


def combinations(written: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Each run's changes, by the name of its folder, such as `seed=0+entropy=0.1`."""
    keys = varied(written, changes)
    if not keys:
        raise InputError("a sweep needs a list of values for some setting, as in seed=[0, 1, 2]")
    if not 1 <= (size := math.prod(len(changes[key]) for key in keys)) <= MAX_RUNS:
        raise InputError(f"a sweep has 1 to {MAX_RUNS:,} runs, and {', '.join(keys)} would give {size:,}")
    runs = {}
    for values in itertools.product(*(changes[key] for key in keys)):
        own = dict(zip(keys, values, strict=True))
        name = "+".join(f"{key}={_as_word(value)}" for key, value in own.items())
        if name in runs:
            raise InputError(f"the sweep has {name} twice")
        runs[name] = {**changes, **own}
    return runs


def _as_word(value: object) -> str:
    return re.sub(r"[^\w.-]+", "_", str(value)).strip("_")
