"""A user's own classes and agents in a recipe. A recipe holds only names, so each object is given one."""

import inspect
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sellsword.agents.adapted import is_agent_object
from sellsword.agents.base import BaseAgent, name_of
from sellsword.agents.identity import told_apart
from sellsword.agents.loading import load_agent, name_that_loads
from sellsword.agents.names import Given, Name, parse
from sellsword.engine.state import State
from sellsword.kernel.options import Options
from sellsword.kernel.spec import GameSpec
from sellsword.seating.behaviour import lasting_digest
from sellsword.support.checks import InputError, is_list, quote
from sellsword.support.files import exists
from sellsword.support.importing import Reference
from sellsword_training.recipes.opponents import load_opponent

T = TypeVar("T")
_MAY_BE_OBJECTS = ("network", "algorithm", "opponents", "baselines", "start_from", "teacher")


class UserCode:
    """Finds what a recipe names: among the objects that were given for it, or else by loading."""

    def __init__(self) -> None:
        self.objects: dict[str, Any] = {}
        self.aliases: dict[str, str] = {}  # A stored run's name for a class, and the one that it has now.
        self.recipes_folder = Path()
        self._agents: dict[object, BaseAgent] = {}  # The runs of a sweep share these.
        self._digests: dict[object, str] = {}

    def name_objects(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return {
            key: self.name_of(value) if key in _MAY_BE_OBJECTS else value for key, value in settings.items()
        }

    def agent(self, name: str, spec: GameSpec, index: int | None = None) -> BaseAgent:
        """An opponent has its `index` in the recipe's list. One that is listed twice is loaded twice."""
        if (name, spec, index) not in self._agents:
            found = (
                self.objects[name]
                if name in self.objects
                else parse(name, spec).with_each_part(self._located)
            )
            self._agents[name, spec, index] = (load_agent if index is None else load_opponent)(found, spec)
        return self._agents[name, spec, index]

    def digest(self, agent: BaseAgent, spec: GameSpec, options: Options) -> str:
        """What a run knows one of these agents by. Its file may be the script that is edited to resume."""
        if (key := (id(agent), options)) not in self._digests:
            self._digests[key] = lasting_digest(agent, partial(State.deal, spec, options), by_file=False)[0]
        return self._digests[key]

    def subclass(self, name: str, base: type[T], what: str) -> type[T]:
        if name not in self.objects and parse(name).is_given:
            raise Given.missing(name)
        found = self.objects[name] if name in self.objects else Reference.parse(self.locate(name)).load(what)
        if not (isinstance(found, type) and issubclass(found, base)):
            raise InputError(f"{what} must be a subclass of {base.__name__}, not {quote(found)}")
        return found

    def locate(self, name: str) -> str:
        """A Python file that the working folder lacks may lie beside the recipe that names it."""
        code = Reference.parse(name)
        is_beside = (
            code.is_in_a_file and not exists(code.source) and exists(self.recipes_folder / code.source)
        )
        return str(self.recipes_folder / name) if is_beside else name

    def name_of(self, value: Any) -> Any:
        """The name of an object, or the names of a list of them. Anything else stays as it is."""
        if is_list(value):
            return [self.name_of(one) for one in value]
        if not (callable(value) or is_agent_object(value)):
            return value
        if known := [name for name, one in self.objects.items() if one is value]:
            return known[0]
        is_code = inspect.isclass(value) or inspect.isfunction(value)
        name = _importable_name(value) if is_code else name_that_loads(value)
        if name is None or name in self.objects:
            word = (getattr(value, "__name__", None) or name_of(value)).strip("<>")
            taken = [(parse(name).short(), name) for name in self.objects if parse(name).is_given]
            name = str(Given(told_apart([*taken, (word, None)])[-1]))
        self.objects[name] = value
        return name

    def _located(self, part: Name) -> Name:
        return parse(self.locate(str(part))) if part.code() else part


def _importable_name(value: Any) -> str | None:
    if (module := sys.modules.get(value.__module__)) is None:
        return None
    file, name = getattr(module, "__file__", None), getattr(value, "__name__", "")
    if not file or not exists(file) or vars(module).get(name) is not value:
        return None
    if module.__name__ == "__main__" and "__main__" not in inspect.getsource(module):
        return None  # Importing a script without that guard would run it again.
    is_plain = module.__name__ != "__main__" and not module.__name__.startswith("user_file_")
    return f"{module.__name__ if is_plain else file}:{name}"
