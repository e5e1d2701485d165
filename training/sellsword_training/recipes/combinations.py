"""Which of a request's changes vary in a sweep, and the combinations of their values."""

import inspect
import itertools
import math
import re
from typing import Any

from sellsword.support.checks import InputError, as_list, is_list, takes_a_list
from sellsword_training.recipes.recipe import Recipe
from sellsword_training.recipes.request import Request
from sellsword_training.recipes.resolve import game_of

MAX_RUNS = 1000


def varied(request: Request, stored: Recipe | None = None) -> list[str]:
    """The changes that give a list for a setting of one value, or a list of lists for a setting that is a list."""
    settings = {**(stored.plain() if stored else {}), **request.settings}
    spec = game_of(settings, stored)
    options = spec.options.model_fields if spec else {}

    def is_list_option(key: str) -> bool:
        """Whether an option of a user's network is a list, by its annotation or its default."""
        for name in as_list(settings.get("network") or []):
            parameters = inspect.signature(request.code.subclass(str(name), object, "network")).parameters
            own = parameters.get(key.removeprefix("network_options."))
            if own and (
                is_list(own.default) or re.search("list|tuple|sequence", str(own.annotation).lower())
            ):
                return True
        return False

    def varies(key: str, values: Any) -> bool:
        field = options.get(key.removeprefix("options.")) or Recipe.model_fields.get(key)
        if not is_list(values) or not (field or key.startswith("network_options.")):
            return False
        is_a_list = takes_a_list(field.annotation) if field else is_list_option(key)
        return not is_a_list or (len(values) > 0 and all(map(is_list, values)))

    return [key for key, values in request.changes.items() if varies(key, values)]


def combinations(request: Request, stored: Recipe | None = None) -> dict[str, dict[str, Any]]:
    """Each run's own values, by the name of its folder, such as `seed=0+entropy=0.1`."""
    keys, changes = varied(request, stored), request.changes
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
        runs[name] = own
    return runs


def _as_word(value: object) -> str:
    return re.sub(r"[^\w.-]+", "_", str(list(value) if is_list(value) else value)).strip("_")
