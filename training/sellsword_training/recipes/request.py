"""What a user asks to train: a recipe, and changes to it."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sellsword.support.checks import InputError, plain_containers, quote, unknown
from sellsword.support.files import PathLike, as_path, read_toml, shipped
from sellsword_training.recipes.user_code import UserCode

RecipeLike = PathLike | Mapping[str, Any]
Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Request:
    """Its settings are unchecked, and have names in place of objects. `resolve` says which of them wins."""

    title: str
    code: UserCode = field(default_factory=UserCode)
    defaults: Settings = field(default_factory=dict)  # The command's own.
    # A recipe that the user didn't write, such as a shipped one.
    base: Settings = field(default_factory=dict)
    written: Settings = field(default_factory=dict)  # The user's own recipe.
    changes: Settings = field(default_factory=dict)  # Keywords, or `--set`.

    @property
    def settings(self) -> dict[str, Any]:
        return {**self.defaults, **self.base, **self.written, **self.changes}


def recipe_names() -> list[str]:
    return sorted(file.stem for file in shipped("configs").glob("*.toml"))


def shipped_recipe(name: str) -> dict[str, Any]:
    return read_toml(shipped("configs") / f"{name}.toml", "recipe")


def read_request(config: RecipeLike | None, changes: Settings) -> Request:
    """`config` is settings, a file or a shipped recipe's name. A stored run needs none."""
    code, title, base, written = UserCode(), "run", dict[str, Any](), dict[str, Any]()
    if config is None or isinstance(config, Mapping):
        written |= config or {}
    elif not isinstance(config, str | os.PathLike):
        raise InputError(f"a recipe is a name, a TOML file or a mapping, not {quote(config)}")
    elif config in recipe_names():
        if as_path(config).is_file():
            warnings.warn(f"{config} means the shipped recipe. For your own, write ./{config}", stacklevel=2)
        title, base = str(config), shipped_recipe(str(config))
    else:
        file = as_path(config)
        if os.path.isdir(file):  # noqa: PTH112
            raise InputError(f"{config} is a folder, not a recipe. To go on with a run in it, add --resume")
        if not file.suffix and len(file.parts) <= 1 and not os.path.isfile(file):  # noqa: PTH113
            raise unknown("recipe", str(config), [*recipe_names(), "a TOML file"])
        title, written, code.recipes_folder = file.stem, read_toml(file, "recipe"), file.parent
    if isinstance(written.get("game"), str):
        written["game"] = code.locate(written["game"])
    return Request(
        title, code, {}, base, *(code.name_objects(plain_containers(one)) for one in (written, changes))
    )
