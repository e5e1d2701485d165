"""How a result names its agents: two that differ never share a name."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import count

from sellsword.agents.base import Agent, FunctionAgent, identity_of, is_built_in
from sellsword.agents.networks.agent import NetworkAgent
from sellsword.agents.pool import Pool
from sellsword.engine.records import Player


def identify(agent: Agent) -> Player:
    return Player(**identity_of(agent))


def identify_all(agents: Sequence[Agent], keys: Iterable[Hashable] | None = None) -> tuple[Player, ...]:
    """Agents with one key share a name. By default, those are the ones that are known to play alike."""
    players = [identify(agent) for agent in agents]
    names = told_apart(zip((player.name for player in players), keys or map(_essence, agents), strict=True))
    return tuple(
        player.model_copy(update={"name": name}) for player, name in zip(players, names, strict=True)
    )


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


def _essence(agent: Agent) -> Hashable:
    if isinstance(agent, NetworkAgent):
        return agent.sha256 or id(getattr(agent, "network", agent)), agent.greedy
    if isinstance(agent, Pool):
        return tuple(map(_essence, agent.members))
    if isinstance(agent, FunctionAgent):
        return id(agent.policy)
    return type(agent) if is_built_in(agent) or getattr(agent, "__dict__", None) == {} else id(agent)
