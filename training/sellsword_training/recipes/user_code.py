"""A user's own classes and agents in a recipe. A recipe holds only names, so each object is given one."""

import inspect
import pickle
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle

from sellsword.agents.base import Agent, identity_of, is_built_in, name_of
from sellsword.agents.names import load_agent, versioned_name, with_each_part
from sellsword.agents.pool import Pool
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, quote
from sellsword.support.files import exists
from sellsword.support.importing import import_name, is_installed
from sellsword_training.evaluation.naming import told_apart
from sellsword_training.recipes.recipe import as_name

T = TypeVar("T")

_MAY_BE_OBJECTS = ("network", "algorithm", "opponents", "baselines", "start_from", "teacher")


class OwnCode:
    """Finds what a recipe names: among the objects that were given for it, or else by loading."""

    def __init__(self) -> None:
        self.objects: dict[str, Any] = {}
        self.recipes_folder = Path()

    def name_objects(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return {
            key: self._named(value) if key in _MAY_BE_OBJECTS else value for key, value in settings.items()
        }

    def agent(self, name: str, spec: GameSpec) -> Agent:
        return load_agent(self._find(name), spec)

    def subclass(self, name: str, base: type[T], what: str) -> type[T]:
        found = self._find(name)
        found = import_name(found, what) if isinstance(found, str) else found
        if not (isinstance(found, type) and issubclass(found, base)):
            raise InputError(f"{what} must be a subclass of {base.__name__}, not {quote(found)}")
        return found

    def locate(self, name: str) -> str:
        """A Python file that the working folder lacks may lie beside the recipe that names it."""
        file = name.rpartition(":")[0]
        is_beside = file.endswith(".py") and not exists(file) and exists(self.recipes_folder / file)
        return str(self.recipes_folder / name) if is_beside else name

    def _find(self, name: str) -> Any:
        if is_nameless(name) and name not in self.objects:
            raise InputError(
                f"{name} was given as a Python object that can't be imported, so give it again. "
                "To resume, call train with the same arguments, and resume=True"
            )
        return self.objects[name] if name in self.objects else with_each_part(name, self.locate)

    def _named(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [self._named(one) for one in value]
        if not (callable(value) or isinstance(value, Agent)):
            return value
        if known := [name for name, one in self.objects.items() if one is value]:
            return known[0]
        name = _loadable_name(value)
        if name is None or name in self.objects:
            word = getattr(value, "__name__", None) or name_of(value)
            taken = [(name[1:-1], name) for name in self.objects if is_nameless(name)]
            name = f"<{told_apart([*taken, (word.strip('<>'), None)])[-1]}>"
        self.objects[name] = value
        return name


def is_nameless(name: str) -> bool:
    """Whether it stands for an object that only the program that made it has."""
    return name.startswith("<") and name.endswith(">")


def class_name(name: str) -> str:
    """`Net`, for `nets.py:Net`, `nets:Net` and `<Net>`."""
    return name.strip("<>").rpartition(":")[2]


def _loadable_name(value: Any) -> str | None:
    if isinstance(value, Pool):
        return _name_of_pool(value)
    if not (inspect.isclass(value) or inspect.isfunction(value)):
        if not is_built_in(value) or (who := identity_of(value)).get("greedy"):
            return None
        has_file = who.get("sha256") and exists(who["name"])
        return who["name"] if has_file or versioned_name(who["name"], None) else None
    if (module := sys.modules.get(value.__module__)) is None:
        return None
    file, name = getattr(module, "__file__", None), getattr(value, "__name__", "")
    if not file or not exists(file) or vars(module).get(name) is not value:
        return None
    if module.__name__ == "__main__" and "__main__" not in inspect.getsource(module):
        return None  # Importing a script without that guard would run it again.
    is_plain = module.__name__ != "__main__" and not module.__name__.startswith("user_file_")
    return f"{module.__name__ if is_plain else file}:{name}"


def _name_of_pool(pool: Pool) -> str | None:
    """With a user's object in it, a pool has another identity than one that is loaded by name."""
    names = [_loadable_name(one) if is_built_in(one) else as_name(one) for one in pool.members]
    is_listable = all(isinstance(name, str) and "," not in name for name in names)
    return Pool(names, pool.weights).name if is_listable else None  # type: ignore[arg-type]


class ByValue:
    """Unpickles as `value`. A class from a user's file takes its code along, so no other machine needs the file."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __reduce__(self) -> tuple[Any, ...]:
        module = sys.modules.get(getattr(self._value, "__module__", ""))
        if module is None or is_installed(module):
            return pickle.loads, (cloudpickle.dumps(self._value),)
        cloudpickle.register_pickle_by_value(module)
        try:
            return pickle.loads, (cloudpickle.dumps(self._value),)
        finally:
            cloudpickle.unregister_pickle_by_value(module)
