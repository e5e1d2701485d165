"""What a name means. `parse` reads one into a small tree, which can print, pin and load itself."""

import os
import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from sellsword.agents.adapted import adapted
from sellsword.agents.base import BaseAgent
from sellsword.agents.networks.agent import OtherGameError
from sellsword.agents.networks.checkpoint import agent_file, load_checkpoint
from sellsword.agents.networks.onnx.agent import load_onnx
from sellsword.agents.pool import PREFIX, WEIGHTED, PoolAgent, checked_weights, pool_name
from sellsword.agents.scripted import RandomAgent
from sellsword.agents.search.monte_carlo import MAX_PLAYOUTS
from sellsword.agents.versions import LOOKAHEADS, POPULATION, VERSIONS, built_in_agents, versions_for
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, choice, integer, quote, unknown, whole
from sellsword.support.files import as_path, exists
from sellsword.support.importing import Reference

_BUILT_IN = re.compile(r"([a-z]+)(?:-v(0|[1-9]\d*))?(:.*)?")
_LOOKAHEAD = re.compile(r"(?!pool:)(.+)\+lookahead(?:-v(\d+))?(:[^/\\]*)?", re.IGNORECASE)
_NETWORK_SUFFIXES = (".safetensors", ".onnx")
_OTHER_FORMS = (
    "search:PLAYOUTS",
    "population:NUMBER",
    "a checkpoint's path",
    "an .onnx file",
    "a run folder",
    "NETWORK+lookahead",
    "package.module:name",
    "pool:A,B",
)

Convert = Callable[["Name"], "Name"]


class Name(ABC):
    """A pool or a lookahead has other names as its parts. Any other name is its own only part."""

    is_built_in = False
    is_population = False  # Whether it names all the agents of a shipped population.
    is_given = False  # Whether it stands for an object that only the program that made it has.

    @abstractmethod
    def load(self, spec: GameSpec | None, greedy: bool = False) -> BaseAgent: ...

    def with_each_part(self, convert: Convert) -> "Name":
        return convert(self)

    def parts(self) -> list["Name"]:
        return [self]

    def pinned(self, spec: GameSpec | None, default: int | None = None) -> "Name":
        """The name with every version written out. A bare one means the version `default`, or else the newest."""
        return self

    def bare(self) -> "Name":
        """The name without its versions."""
        return self

    def has_the_form_of(self, other: "Name") -> bool:
        """Whether they differ in their parts alone, and not in a budget or a weight."""
        return self.with_each_part(lambda _: File("")) == other.with_each_part(lambda _: File(""))

    def without_paths(self) -> str:
        """What hashes of its files would leave unsaid: a budget, a weight, or the name of a class."""

        def shortened(part: Name) -> Name:
            is_path = (file := part.file()) and file.suffix.lower() in _NETWORK_SUFFIXES
            return File("" if is_path else part.short())

        return str(self.with_each_part(shortened))

    def short(self) -> str:
        """`Net`, for `nets.py:Net`, `nets:Net` and `<Net>`."""
        return str(self)

    def code(self) -> Reference | None:
        """What must be imported to load this part."""
        return None

    def file(self) -> Path | None:
        """The file of weights that this part names."""
        return None


@dataclass(frozen=True)
class BuiltIn(Name):
    family: str
    version: int | None = None
    number: str = ""  # With its colon: the playouts of a search, or which agent of a population.
    is_built_in = True

    def __str__(self) -> str:
        return f"{self.family}{_suffix(self.version)}{self.number}"

    def pinned(self, spec: GameSpec | None, default: int | None = None) -> Self:
        versions = versions_for(spec).get(self.family)
        if self.version is not None or not versions:
            return self
        return replace(self, version=max(versions) if default is None else default)

    def bare(self) -> Self:
        return replace(self, version=None)

    @property
    def is_population(self) -> bool:  # type: ignore[override]
        return self.family == POPULATION and not self.number

    def load(self, spec: GameSpec | None, greedy: bool = False) -> BaseAgent:
        name, pinned = str(self), self.pinned(spec)
        if os.path.isfile(name) or os.path.isfile(agent_file(Path(name))):  # noqa: PTH113
            warnings.warn(
                f"{name} means the built-in agent. For your own of that name, write ./{name}", stacklevel=3
            )
        if self.family == "random":
            return RandomAgent()
        if pinned.version is None or not (
            make := versions_for(spec).get(self.family, {}).get(pinned.version)
        ):
            raise OtherGameError(
                f"{spec and spec.id} has no agent {name}. Valid: {', '.join(built_in_agents(spec))}"
            )
        number = [whole(self.number[1:])] if self.number else []
        if self.family in VERSIONS:
            return make(*(integer(one, f"the playouts of {quote(name)}", 1, MAX_PLAYOUTS) for one in number))
        if spec is None:
            raise InputError(
                f'say which game {name} is to play, as in load_agent("{name}", game=...) or with --game'
            )
        return make(spec, greedy, *number)


@dataclass(frozen=True)
class File(Name):
    """A checkpoint, an ONNX file or a run folder."""

    path: str

    def __str__(self) -> str:
        return self.path

    def file(self) -> Path:
        return Path(self.path, agent_file(as_path(self.path)).name if as_path(self.path).is_dir() else "")

    def load(self, spec: GameSpec | None, greedy: bool = False) -> BaseAgent:
        if self.path and exists(self.path):
            return self.load_file(spec, greedy)
        if "/" in self.path or os.sep in self.path or self.path.lower().endswith(_NETWORK_SUFFIXES):
            raise InputError(f"there is no checkpoint or run folder at {quote(self.path)}")
        raise unknown("agent", self.path, [*built_in_agents(spec), *_OTHER_FORMS])

    def load_file(self, spec: GameSpec | None, greedy: bool) -> BaseAgent:
        return (load_onnx if self.file().suffix.lower() == ".onnx" else load_checkpoint)(
            self.file(), spec, greedy
        )


@dataclass(frozen=True)
class Code(Name):
    """A user's agent. A game, a network and an algorithm are named in the same way."""

    reference: Reference

    def __str__(self) -> str:
        return str(self.reference)

    def short(self) -> str:
        return self.reference.name

    def code(self) -> Reference:
        return self.reference

    def load(self, spec: GameSpec | None, greedy: bool = False) -> BaseAgent:
        found = self.reference.load("agent")
        return (found.load(spec) if isinstance(found, Name) else adapted(found, str(self))).for_game(
            spec, greedy
        )


@dataclass(frozen=True)
class Given(Name):
    """How a run names a Python object that can't be imported, as in `<Net>`."""

    word: str
    is_given = True

    def __str__(self) -> str:
        return f"<{self.word}>"

    def load(self, spec: GameSpec | None, greedy: bool = False) -> BaseAgent:
        raise self.missing(str(self))

    def short(self) -> str:
        return self.word

    @staticmethod
    def missing(name: str) -> InputError:
        return InputError(
            f"{name} was given as a Python object that can't be imported, so give it again. "
            "To resume, call train with the same arguments, and resume=True"
        )


@dataclass(frozen=True)
class Lookahead(Name):
    network: Name
    version: int | None
    budget: str  # With its colon.

    def __str__(self) -> str:
        return f"{self.network}+lookahead{_suffix(self.version)}{self.budget}"

    def with_each_part(self, convert: Convert) -> Self:
        return replace(self, network=self.network.with_each_part(convert))

    def parts(self) -> list[Name]:
        return self.network.parts()

    def pinned(self, spec: GameSpec | None, default: int | None = None) -> Self:
        version = max(LOOKAHEADS) if self.version is None else self.version
        return replace(self, network=self.network.pinned(spec, default), version=version)

    def bare(self) -> Self:
        return replace(self, network=self.network.bare(), version=None)

    def load(self, spec: GameSpec | None, greedy: bool = False) -> BaseAgent:
        makers = {f"+lookahead-v{version}": make for version, make in LOOKAHEADS.items()}
        make = makers[choice(f"+lookahead-v{self.pinned(spec).version}", "version", makers)]
        return make(self.network.load(spec, greedy), *([whole(self.budget[1:])] if self.budget else []))


@dataclass(frozen=True)
class Members(Name):
    """A pool."""

    members: tuple[Name, ...]
    weights: tuple[float, ...]

    def __str__(self) -> str:
        return pool_name([*map(str, self.members)], self.weights)

    def with_each_part(self, convert: Convert) -> Self:
        return self._with(lambda member: member.with_each_part(convert))

    def parts(self) -> list[Name]:
        return [part for member in self.members for part in member.parts()]

    def pinned(self, spec: GameSpec | None, default: int | None = None) -> Self:
        return self._with(lambda member: member.pinned(spec, default))

    def bare(self) -> Self:
        return self._with(lambda member: member.bare())

    def load(self, spec: GameSpec | None, greedy: bool = False) -> BaseAgent:
        return PoolAgent([member.load(spec, greedy) for member in self.members], self.weights)

    def _with(self, convert: Convert) -> Self:
        return replace(self, members=tuple(map(convert, self.members)))


def parse(text: str, spec: GameSpec | None = None) -> Name:
    """A built-in name wins over a path, and a path that exists over the other forms. Nothing is loaded."""
    word = text.strip()
    if word.startswith("<") and word.endswith(">") and not exists(text):
        return Given(word[1:-1])
    if word.lower().startswith(PREFIX) and not _is_in_a_module_called_pool(word[len(PREFIX) :]):
        return _parse_pool(word)
    if built_in := _parse_built_in(word, spec):
        return built_in
    if text and exists(text):
        return File(text)
    if parts := _LOOKAHEAD.fullmatch(word):
        return Lookahead(parse(parts[1].rstrip(), spec), _number(parts[2]), (parts[3] or "").lower())
    if built_in := _parse_built_in(word, None):  # Of another game.
        return built_in
    reference = Reference.parse(text)
    is_code = reference.source and re.sub(r"-v\d+$", "", reference.name).isidentifier()
    return Code(reference) if is_code else File(text)


def pinned(text: str, spec: GameSpec | None, stored: str | None = None, default: int | None = None) -> str:
    """A name with its versions written out. If it is the bare form of a `stored` name, it means that one."""
    name = parse(text, spec)
    return stored if stored and parse(stored, spec).bare() == name else str(name.pinned(spec, default))


def _parse_built_in(word: str, spec: GameSpec | None) -> BuiltIn | None:
    if word.lower() == "random":
        return BuiltIn("random")
    if not (parts := _BUILT_IN.fullmatch(word.lower())):
        return None
    name = BuiltIn(parts[1], _number(parts[2]), parts[3] or "")
    versions = versions_for(spec).get(name.family)
    takes_a_number = name.family == "search" or (name.family == POPULATION and not _LOOKAHEAD.fullmatch(word))
    is_known = versions and name.version in (None, *versions) and (takes_a_number or not name.number)
    return name if is_known else None


def _is_in_a_module_called_pool(rest: str) -> bool:
    return rest.isidentifier() and not _parse_built_in(rest, None) and not exists(rest)


def _parse_pool(word: str) -> Members:
    members, weights = [], []
    for written in map(str.strip, word[len(PREFIX) :].split(",")):
        member, weight = parts.groups() if (parts := WEIGHTED.fullmatch(written)) else (written, "1")
        if not member:
            raise InputError(f"{quote(word)} lacks a member: write a pool as pool:ppo,heuristic")
        try:
            weights.append(float(weight))
        except ValueError:
            raise InputError(f"the weight in {quote(written)} is not a number") from None
        members.append(parse(member))
    return Members(tuple(members), checked_weights(weights, len(members)))


def _number(digits: str | None) -> int | None:
    return None if digits is None else int(digits)


def _suffix(version: int | None) -> str:
    return "" if version is None else f"-v{version}"
