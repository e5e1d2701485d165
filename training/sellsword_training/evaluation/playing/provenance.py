"""All that an evaluation's games depend on. Kept games count only for an evaluation that has the same."""

import hashlib
import inspect
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from sellsword.agents.base import Agent, FunctionAgent, identity_of, name_of
from sellsword.agents.networks.agent import NetworkAgent
from sellsword.agents.pool import Pool
from sellsword.agents.search.lookahead import LookaheadAgent
from sellsword.agents.text.agent import TextAgent
from sellsword.support.checks import Model, quote
from sellsword_training.evaluation.playing.match import Match

_HASHED_FACTS = ("rules", "positions")
_PROBES = 8
_PLAIN = int, float, str, np.generic, np.ndarray


class Provenance(Model):
    """`digest` decides whether two are the same. The rest is there to say how they differ."""

    facts: dict[str, str]  # Each with its values in all the matches.
    agents: dict[str, str]  # Their names, by their marks.
    digest: str

    @classmethod
    def of(cls, matches: Sequence[Match]) -> Self:
        agents = {id(agent): agent for match in matches for agent in (match.agent, *match.others)}
        marks = {key: _mark_of(agent) for key, agent in agents.items()}
        seating = [[marks[id(agent)] for agent in (match.agent, *match.others)] for match in matches]
        facts = [_facts_of(match) for match in matches]
        values: dict[str, list[str]] = defaultdict(list)
        for own in facts:
            for name, value in own.items():
                values[name].append(str(value))
        return cls(
            facts={name: ", ".join(dict.fromkeys(own)) for name, own in values.items()},
            agents={marks[key]: name_of(agent) for key, agent in agents.items()},
            digest=digest_of([facts, seating]),
        )

    def differences(self, kept: Self) -> Iterator[str]:
        if kept.digest == self.digest:
            return
        for name in self.facts | kept.facts:
            then, now = (one.facts.get(name, "the default") for one in (kept, self))
            if then != now:
                yield f"the {name} differ" if name in _HASHED_FACTS else f"it has {name} = {then}, not {now}"
        for name in (name for mark, name in self.agents.items() if mark not in kept.agents):
            if name in kept.agents.values():
                yield f"agent {quote(name)} has changed since, in its weights, code, settings or greedy play"
            else:
                yield f"they were played by {', '.join(map(quote, kept.agents.values()))}, not by {quote(name)}"
        yield "the agents sat otherwise, or others played too"


def digest_of(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:32]


def _facts_of(match: Match) -> dict[str, Any]:
    return {
        "game": match.spec.id,
        # A built-in game's version never changes. A user's may be edited, and its table is marked with its code.
        "rules": None if _is_ours(match.spec.module) else digest_of(match.spec.dtype.names),
        "positions": match.positions and match.positions.sha256,
        "seed": match.seed,
        **{f"option {name}": value for name, value in match.options.plain().items()},
        "games": match.size,
        "records": match.records and str(match.records.resolve()),
    }


def _mark_of(agent: Agent) -> str:
    if isinstance(agent, Pool):
        return digest_of([[*map(_mark_of, agent.members)], agent.shares])
    if isinstance(agent, LookaheadAgent):
        return digest_of([_mark_of(agent.network), agent.name.removeprefix(agent.network.name)])
    if isinstance(agent, NetworkAgent):  # Without its name, so that its file may move.
        return digest_of([agent.sha256 or _outputs_of(agent), agent.greedy])
    settings = _settings_of(agent.policy if isinstance(agent, FunctionAgent) else agent)
    if isinstance(agent, TextAgent):
        settings |= {f"complete.{name}": value for name, value in _settings_of(agent.complete).items()}
        settings |= {"retries": agent.retries, "on_failure": agent.on_failure, "concurrency": None}
    plain = {name: _text_of(value) for name, value in settings.items() if isinstance(value, _PLAIN)}
    return digest_of([identity_of(agent), plain])


def _outputs_of(network: NetworkAgent) -> list[str]:
    """One that is only in memory has no hash, so it is known by what it makes of some fixed inputs."""
    observations = np.random.default_rng(0).random((_PROBES, network.spec.layout.size), np.float32)
    history = np.full((_PROBES, network.history, 2), -1) if network.history else None
    return [*map(_text_of, network.forward(observations, history))]


def _text_of(value: object) -> str:
    return repr(np.asarray(value).tolist())


def _settings_of(own: Any) -> dict[str, Any]:
    """What a user's agent was made with. Its other attributes may be counters, which change as it plays."""
    if isinstance(own, partial):
        return {**_settings_of(own.func), **{str(n): one for n, one in enumerate(own.args)}, **own.keywords}
    if inspect.isfunction(own):
        return {name: parameter.default for name, parameter in inspect.signature(own).parameters.items()}
    own = own.__self__ if inspect.ismethod(own) else own
    names = () if _is_ours(type(own).__module__) else inspect.signature(type(own).__init__).parameters
    return {name: getattr(own, name, None) for name in names}


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "sellsword"
