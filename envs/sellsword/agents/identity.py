"""Who an agent is. Results, records, kept games, runs and reports all ask this."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Self

from sellsword.engine.records import Player


@dataclass(frozen=True)
class Identity:
    """Two agents of one process are the same if their identities are equal. The name is no part of that.

    `digest` is a hash of all that is known without asking the agent: its weights wherever the file lies, its version
    or its code. What a user's object holds is out of sight, so `objects` has the ids of those. Across processes,
    `seating.behaviour.lasting_digest` puts their moves in the place of the ids.
    """

    name: str = field(compare=False)
    digest: str
    objects: tuple[int, ...] = ()
    # These three are as in `Player`.
    sha256: str | None = field(default=None, compare=False)
    greedy: bool = field(default=False, compare=False)
    source_sha256: str | None = field(default=None, compare=False)

    def named(self, name: str) -> Self:
        return replace(self, name=name)

    def player(self) -> Player:
        """What a result stores of it."""
        return Player(
            name=self.name, sha256=self.sha256, greedy=self.greedy, source_sha256=self.source_sha256
        )

    def plain(self) -> dict[str, Any]:
        """What a record stores of it."""
        return self.player().model_dump(exclude_defaults=True)


def with_distinct_names(identities: Sequence[Identity]) -> list[Identity]:
    """Two agents that differ never share a name."""
    return [*map(Identity.named, identities, told_apart((one.name, one) for one in identities))]


def told_apart(named: Iterable[tuple[str, Hashable]]) -> list[str]:
    """Each (name, key) as a name. A name that another key already has becomes `name #2`, and so on."""
    pairs, labels = list(named), dict[tuple[str, Hashable], str]()
    given, used = {name for name, _ in pairs}, set[str]()
    for name, key in dict.fromkeys(pairs):
        numbered = (f"{name} #{number}" for number in count(2))
        label = (
            next(one for one in numbered if one not in given and one not in used) if name in used else name
        )
        labels[name, key] = label
        used.add(label)
    return [labels[pair] for pair in pairs]


def one_name_each(named: Iterable[tuple[str, Hashable]]) -> list[str]:
    """As `told_apart`, and a key that comes with several names keeps its first."""
    first: dict[Hashable, str] = {}
    return told_apart((first.setdefault(key, name), key) for name, key in named)


def without_number(name: str) -> str:
    """The name that `told_apart` was given."""
    return re.sub(r" #\d+$", "", name)
