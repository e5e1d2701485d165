"""The league: which frozen agents the learner may meet, and how likely each is."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeGuard

from sellsword.agents.base import BaseAgent
from sellsword.agents.pool import PoolAgent
from sellsword_training.recipes.opponents import OWN_PAST

_GAMES_REMEMBERED = 200  # For each opponent, on average.

Tally = tuple[float, float]  # The learner's wins, and the games.


class League:
    """An entry is an agent, `OWN_PAST` for the `pool_size` newest snapshots, or a pool of those."""

    def __init__(self, entries: Sequence[BaseAgent], pool_size: int) -> None:
        self.snapshots: dict[int, BaseAgent] = {}  # By the steps at which each was taken.
        self.pool_size = pool_size
        self.set_entries(entries)

    def set_entries(self, entries: Sequence[BaseAgent]) -> None:
        self.entries = sorted(entries, key=lambda entry: entry == OWN_PAST)

    @property
    def newest(self) -> dict[int, BaseAgent]:
        return dict(list(self.snapshots.items())[-self.pool_size :])

    @property
    def has_snapshots(self) -> bool:
        return any(OWN_PAST in entry.parts() for entry in self.entries)

    def named(self) -> list[BaseAgent | None]:
        """Each agent of the entries once. A saved state numbers them so, with a gap after a pool's members."""
        found: list[BaseAgent | None] = []
        for entry in self.entries:
            for part in entry.parts():
                found += [part] if part != OWN_PAST and part not in found else []
            found += [None] if is_pool(entry) else []
        return found

    def weighted(
        self, entry: BaseAgent, factor: Callable[[BaseAgent], float]
    ) -> tuple[PoolAgent | None, float]:
        """The entry as a pool of plain agents, each weight times its `factor`, and the mean of those factors."""
        pool, newest = entry if is_pool(entry) else PoolAgent([entry], [1]), [*self.newest.values()]
        pairs = [
            (agent, weight / len(newest) if member == OWN_PAST else weight)
            for member, weight in zip(pool.members, pool.weights, strict=True)
            for agent in (newest if member == OWN_PAST else [member])
        ]
        if not (total := sum(weight for _, weight in pairs)):
            return None, 0.0
        weights = [weight * factor(agent) for agent, weight in pairs]
        return PoolAgent([agent for agent, _ in pairs], weights), sum(weights) / total

    def entries_as_data(self, agents: Sequence[BaseAgent]) -> list[dict[str, Any]]:
        """The entries, with each member as its index in `agents`."""
        return [
            {
                "members": [None if part == OWN_PAST else agents.index(part) for part in entry.parts()],
                "weights": list(entry.weights) if is_pool(entry) else None,
            }
            for entry in self.entries
        ]

    def load_entries(self, data: Sequence[Mapping[str, Any]], agents: Sequence[BaseAgent]) -> None:
        self.entries = []
        for entry in data:
            members = [OWN_PAST if index is None else agents[index] for index in entry["members"]]
            self.entries.append(PoolAgent(members, entry["weights"]) if entry["weights"] else members[0])


def is_pool(entry: BaseAgent) -> TypeGuard[PoolAgent]:
    """A pool draws for each seat. Any other entry gives one agent for all of them."""
    return isinstance(entry, PoolAgent)


def hardness(recent: Tally) -> float:
    """The square of the share of games that the learner loses, as in AlphaStar's prioritised fictitious self-play.

    Half a game won and half a game lost are added. So as its games fade, a beaten opponent is tried again.
    """
    wins, games = recent
    return (1 - (wins + 0.5) / (games + 1)) ** 2


def added_up(tallies: Sequence[Mapping[str, Tally]]) -> dict[str, Tally]:
    total: dict[str, Tally] = {}
    for key, (wins, games) in (item for own in tallies for item in own.items()):
        before = total.get(key, (0, 0))
        total[key] = before[0] + wins, before[1] + games
    return total


def faded(recent: Mapping[str, Tally], latest: Mapping[str, Tally], keys: Sequence[str]) -> dict[str, Tally]:
    """The tallies of `keys`, in which the `latest` games have pushed out some of the older ones."""
    played = sum(games for _, games in latest.values())
    kept = math.exp(-played / (_GAMES_REMEMBERED * max(len(keys), 1)))
    pairs = ((key, recent.get(key, (0, 0)), latest.get(key, (0, 0))) for key in keys)
    return {key: (kept * old[0] + new[0], kept * old[1] + new[1]) for key, old, new in pairs}
