"""`Pool`: several agents, of which one is drawn for each seat and game."""

import hashlib
import json
import math
import os
import re
from collections.abc import Callable, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from sellsword.agents.base import Agent, NamedAgent, fresh_copy, identity_of, is_built_in, name_of
from sellsword.engine.state import Turn
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, is_list, quote

if TYPE_CHECKING:
    from sellsword.agents.names import AgentLike

PREFIX = "pool:"

_WEIGHTED = re.compile(r"(.*?)\s*@\s*([-+]?[\d.]+(?:[eE][-+]?\d+)?)")


class Pool(NamedAgent):
    """Wherever it is seated, a member is drawn for each seat and game, in proportion to `weights`.

    A member is an agent in any form. As a name, a pool is `pool:ppo,heuristic`, or with weights `pool:ppo@3,random`.
    """

    def __init__(self, agents: Sequence["AgentLike"], weights: Sequence[float] | None = None) -> None:
        if not isinstance(agents, list | tuple) or not agents:
            raise InputError(f"a pool takes a list of one or more agents, not {quote(agents)}")
        self.members: tuple[Any, ...] = tuple(agents)
        self.weights = (1.0,) * len(agents) if weights is None else _checked_weights(weights, len(agents))
        self.built_in = all(map(is_built_in, self.members))
        self.name = PREFIX + ",".join(map(_entry, self.members, self.weights))
        self._bounds = np.cumsum(self.weights) / np.cumsum(self.weights)[-1]
        self._drawn: dict[int, Agent] = {}  # By seat, for `act`.

    @classmethod
    def from_name(cls, name: str) -> "Pool":
        entries = [entry.strip() for entry in name.strip()[len(PREFIX) :].split(",")]
        members, weights = zip(*map(_member_and_weight, entries), strict=True)
        if not all(members):
            raise InputError(f"{quote(name)} lacks a member: write a pool as pool:ppo,heuristic")
        return cls(members, weights)

    def with_each(self, convert: Callable[[Any], Any]) -> "Pool":
        """A pool of the converted members. One that is a pool hands its weight on to its own members."""
        members: list[Any] = []
        weights: list[float] = []
        for member, weight in zip(map(convert, self.members), self.weights, strict=True):
            inner = member if isinstance(member, Pool) else Pool([member])
            members += inner.members
            weights += [weight * share for share in inner.shares]
        return Pool(members, weights)

    @property
    def shares(self) -> list[float]:
        """Each member's chance."""
        return [weight / sum(self.weights) for weight in self.weights]

    def members_at(self, draws: Array) -> Array:
        """The numbers of the members that `draws` from [0, 1) fall on."""
        numbers: Array = self._bounds.searchsorted(draws, side="right")
        return numbers

    def reset(self) -> None:
        """A caller who asks `act` itself says with this that a new game begins."""
        self._drawn = {}

    def act(self, turn: Turn, rng: np.random.Generator | None = None) -> int | str:
        from sellsword.agents.names import load_agent  # It imports this module.

        rng = np.random.default_rng(rng)
        if turn.seat not in self._drawn:
            member = self.members[self.members_at(rng.random(1))[0]]
            self._drawn[turn.seat] = fresh_copy(load_agent(member, turn.spec))
        return self._drawn[turn.seat].act(turn, rng)

    def identity(self) -> dict[str, Any]:
        """Of a loaded pool. As with a checkpoint, its `sha256` stays the same wherever the files lie."""
        members = [identity_of(member) for member in self.members]
        greedy = [member.get("greedy", False) for member in members if "sha256" in member]
        sources = [member["source_sha256"] for member in members if "source_sha256" in member]
        content = [
            [member.get("sha256") or member["name"] for member in members],
            [round(share, 12) for share in self.shares],
            greedy if len(set(greedy)) > 1 else [],
        ]
        return {
            "name": self.name,
            "sha256": _hashed(content),
            **({"source_sha256": _hashed(sources)} if sources else {}),
            **({"greedy": True} if any(greedy) else {}),
        }


def _checked_weights(weights: Any, members: int) -> tuple[float, ...]:
    if not is_list(weights) or len(weights) != members:
        raise InputError(f"a pool of {members} takes a list of {members} weights, not {quote(weights)}")
    are_valid = all(isinstance(weight, Real) and float(weight) >= 0 for weight in weights)
    if not (are_valid and 0 < sum(map(float, weights)) < math.inf):
        raise InputError(f"a pool's weights are finite numbers from 0 up, and not all 0: {quote(weights)}")
    return tuple(map(float, weights))


def _member_and_weight(entry: str) -> tuple[str, float]:
    if not (parts := _WEIGHTED.fullmatch(entry)):
        return entry, 1.0
    try:
        return parts[1], float(parts[2])
    except ValueError:
        raise InputError(f"the weight in {quote(entry)} is not a number") from None


def _entry(member: Any, weight: float) -> str:
    name = os.fspath(member) if isinstance(member, str | os.PathLike) else name_of(member)
    return name if weight == 1 and not _WEIGHTED.fullmatch(name) else f"{name}@{weight!r}".removesuffix(".0")


def _hashed(data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()
