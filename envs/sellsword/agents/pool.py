"""A pool of loaded agents, of which one is drawn for each seat and game."""

import copy
import json
import math
import re
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np

from sellsword.agents.base import BaseAgent
from sellsword.agents.identity import Identity
from sellsword.engine.state import Turn
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, is_list, quote
from sellsword.support.hashing import digest_of, sha256_of_text

PREFIX = "pool:"
WEIGHTED = re.compile(r"(.*?)\s*@\s*([-+]?[\d.]+(?:[eE][-+]?\d+)?)")


class PoolAgent(BaseAgent):
    """What `load_agent` makes of a `Pool`. A member that is a pool hands its weight on to its own members."""

    def __init__(
        self, members: Sequence[BaseAgent], weights: Sequence[float], name: str | None = None
    ) -> None:
        self.members, self.weights = flattened(members, weights, PoolAgent)
        self.shares = [weight / sum(self.weights) for weight in self.weights]
        self.name = name or pool_name([member.name for member in self.members], self.weights)
        self._own_name = name
        self.built_in = all(member.built_in for member in self.members)
        self.makes_calls = any(member.makes_calls for member in self.members)
        self._bounds = np.cumsum(self.weights) / np.cumsum(self.weights)[-1]
        self.reset()

    def identity(self) -> Identity:
        """Like a checkpoint's, a pool's identity stays the same wherever the members' files lie."""
        members = [member.identity() for member in self.members]
        greedy = [member.greedy for member in members if member.sha256]
        sources = [member.source_sha256 for member in members if member.source_sha256]
        content = [
            [member.sha256 or member.name for member in members],
            [round(share, 12) for share in self.shares],
            greedy if len(set(greedy)) > 1 else [],
        ]
        return Identity(
            self.name,
            digest_of([[member.digest for member in members], self.shares]),
            tuple(one for member in members for one in member.objects),
            sha256_of_text(json.dumps(content)),
            any(member.greedy for member in members),
            sha256_of_text(json.dumps(sources)) if sources else None,
        )

    def for_game(self, spec: GameSpec | None, greedy: bool) -> BaseAgent:
        return self.with_each_part(lambda member: member.for_game(spec, greedy))

    def for_new_game(self) -> Self:
        twin = copy.copy(self)
        twin.reset()
        return twin

    def parts(self) -> Sequence[BaseAgent]:
        return self.members

    def with_each_part(self, convert: Callable[[BaseAgent], BaseAgent]) -> BaseAgent:
        return PoolAgent([*map(convert, self.members)], self.weights, self._own_name)

    def members_at(self, draws: Array) -> Array:
        """The numbers of the members that `draws` from [0, 1) fall on."""
        numbers: Array = self._bounds.searchsorted(draws, side="right")
        return numbers

    def reset(self) -> None:
        """Draw the members anew. If you call `act` yourself, call this before each game."""
        self._drawn: dict[int, BaseAgent] = {}  # By seat.

    def act(self, turn: Turn, rng: np.random.Generator | None = None) -> int | str:
        rng = np.random.default_rng(rng)
        if turn.seat not in self._drawn:
            self._drawn[turn.seat] = self.members[self.members_at(rng.random(1))[0]].for_new_game()
        return self._drawn[turn.seat].act(turn, rng)


def flattened(
    members: Sequence[Any], weights: Sequence[float], kind: Any
) -> tuple[tuple[Any, ...], tuple[float, ...]]:
    """The members and their weights, with those of each pool of that `kind` in its place."""
    pairs: list[tuple[Any, float]] = []
    for member, weight in zip(members, weights, strict=True):
        inner, own = (member.members, member.weights) if isinstance(member, kind) else ([member], [1.0])
        total = sum(own)
        pairs += [(one, weight * (share / total)) for one, share in zip(inner, own, strict=True)]
    return tuple(one for one, _ in pairs), tuple(weight for _, weight in pairs)


def checked_weights(weights: Any, members: int) -> tuple[float, ...]:
    if not is_list(weights) or len(weights) != members:
        raise InputError(f"a pool of {members} takes a list of {members} weights, not {quote(weights)}")
    are_valid = all(isinstance(weight, Real) and float(weight) >= 0 for weight in weights)
    if not (are_valid and 0 < sum(map(float, weights)) < math.inf):
        raise InputError(f"a pool's weights are finite numbers from 0 up, and not all 0: {quote(weights)}")
    return tuple(map(float, weights))


def pool_name(names: Sequence[str], weights: Sequence[float]) -> str:
    return PREFIX + ",".join(
        name if weight == 1 and not WEIGHTED.fullmatch(name) else f"{name}@{weight!r}".removesuffix(".0")
        for name, weight in zip(names, weights, strict=True)
    )
