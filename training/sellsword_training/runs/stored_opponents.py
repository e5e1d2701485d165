"""The agents that `set_opponents` gave a run, as its saves hold them and as resuming finds them again."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from sellsword.agents.adapted import adapted, original_of
from sellsword.agents.base import BaseAgent, name_of
from sellsword.agents.identity import Identity
from sellsword.agents.loading import Pool, load_agent
from sellsword.agents.names import Name, parse
from sellsword.agents.networks.agent import NetworkAgent
from sellsword.support.checks import InputError
from sellsword.support.files import exists, sha256_of
from sellsword_training.ppo.algorithm import SelfPlayPPO
from sellsword_training.ppo.files import save_agent, suffix_of
from sellsword_training.recipes.recipe import as_name
from sellsword_training.recipes.user_code import UserCode
from sellsword_training.runs.job import Job, changed_since
from sellsword_training.storage.manifest import Source
from sellsword_training.storage.sources import locate, source_of

Stored = dict[str, Any]


class StoredOpponents:
    """A network is copied into the run folder. Any other agent is stored by its name, and known by its digest."""

    def __init__(self, job: Job, model: SelfPlayPPO) -> None:
        self.changed: list[str] = []  # The earlier digests of those whose changes were accepted.
        self._job, self._model, self._folder = job, model, job.folder
        self._stored: dict[Identity, tuple[BaseAgent, Stored]] = {}  # A digest may take trial games.

    def note_update(self) -> None:
        """A trial draws on an agent's own generator, so the clock of the saves must not decide when it comes."""
        for agent in self._model.collector.opponents.agents_to_store():
            if not agent.built_in and (key := agent.identity()) not in self._stored:
                self._stored[key] = agent, self._store(agent)

    def store(self) -> list[Stored]:
        agents = [(one.identity(), one) for one in self._model.collector.opponents.agents_to_store()]
        self._stored = {key: self._stored.get(key) or (one, self._store(one)) for key, one in agents}
        return [self._stored[key][1] for key, _ in agents]

    def load(self, stored: Sequence[Stored]) -> list[BaseAgent]:
        """Only the first worker can read the copies. Each finds the others itself, since its callback may hold them."""
        from_first = self._job.workers.from_first
        return [
            from_first(partial(self._load_copy, one)) if "copy" in one else self._find(one) for one in stored
        ]

    def _store(self, agent: BaseAgent) -> Stored:
        origin: Any = self._model.collector.origins.get(agent.identity()) or agent
        if isinstance(origin, BaseAgent):
            origin = original_of(origin)
        name = str(origin) if isinstance(origin, Name) else as_name(UserCode().name_of(origin))
        written = parse(name, self._job.spec).pinned(self._job.spec)
        network = agent.as_network()  # A user may have given it a built-in agent's name.
        if network and not (written.is_built_in and self._loads(written, network)):
            return self._copy(network)
        found = {str(part): source_of(str(part), self._folder.path) for part in written.parts()}
        sources = {part: source.model_dump(mode="json") for part, source in found.items() if source}
        return {
            "name": name_of(agent),
            "source": str(written),
            "sources": sources,
            "digest": self._digest(agent),
        }

    def _loads(self, name: Name, agent: BaseAgent) -> bool:
        with suppress(InputError):
            return name.load(self._job.spec).identity() == agent.identity()
        return False

    def _copy(self, network: NetworkAgent) -> Stored:
        file = self._folder.opponent_file(network.identity().digest, suffix_of(network))
        if not exists(file):
            save_agent(file, network)
        known = {"name": network.name, "greedy": network.greedy, "sha256": network.sha256}
        return {"copy": file.name, "copy_sha256": sha256_of(file), **known}

    def _load_copy(self, stored: Stored) -> BaseAgent:
        file = self._folder.opponent_folder / stored["copy"]
        network = load_agent(file, self._job.spec, stored["greedy"]).as_network()
        if network.sha256 != stored["copy_sha256"]:
            raise InputError(f"the opponent {file} is not the one that this run stored: put that one back")
        network.name, network.sha256 = stored["name"], stored["sha256"]
        return network  # type: ignore[no-any-return]

    def _find(self, stored: Stored) -> BaseAgent:
        candidates = []
        for origin in self._origins(stored):
            candidates.append((agent := load_agent(origin, self._job.spec), origin))
            if self._digest(agent) == stored["digest"]:
                break
        else:
            if not candidates:
                raise InputError(
                    f"{self._folder} was playing {stored['name']}, a Python object that can't be imported. "
                    "To resume, give train a callback that holds it in an attribute"
                )
            if not self._job.accepts_changes or len({one.identity() for one, _ in candidates}) > 1:
                raise changed_since(self._folder, [f"the opponent {stored['name']}"])
            self.changed.append(stored["digest"])
        agent, origin = candidates[-1]
        self._model.collector.origins[agent.identity()] = origin
        return agent

    def _origins(self, stored: Stored) -> Iterator[Any]:
        """What may be the agent: what its name loads, or else the program's objects of that name."""
        spec, written = self._job.spec, parse(stored["source"], self._job.spec)
        sources = {part: Source(**source) for part, source in stored["sources"].items()}
        if not any(part.is_given for part in written.parts()):
            yield written.with_each_part(
                lambda part: parse(locate(str(part), sources.get(str(part)), self._folder.path), spec)
            )
            return
        holders = [self._model.collector.opponents.agents(), self._job.callbacks, vars(self._model)]
        for held in _agents_in(holders, {}):
            with suppress(InputError):  # A class that needs arguments is not an agent.
                agent = adapted(held, held.__name__) if isinstance(held, type) else held
                if stored["name"] in (name_of(agent), type(agent).__name__):
                    yield held

    def _digest(self, agent: BaseAgent) -> str:
        spec = self._job.spec
        return UserCode().digest(agent, spec, spec.parse_options(self._job.recipe.options))


def _agents_in(value: Any, seen: dict[int, Any]) -> Iterator[Any]:
    """The objects that may be agents, in containers, pools, callbacks and what their code names, at any depth."""
    if id(value) in seen:
        return
    seen[id(value)] = value  # Held, so that no other object gets its id.
    if isinstance(value, BaseCallback | Pool):
        inner = [one for name, one in vars(value).items() if name not in ("locals", "globals")]
        for function in filter(inspect.isfunction, [*inner, *vars(type(value)).values()]):
            inner += inspect.getclosurevars(function)[:2]
    elif isinstance(value, Mapping | list | tuple):
        inner = list(value.values() if isinstance(value, Mapping) else value)
    else:
        inner = []
        if hasattr(value, "act") or (callable(value) and not isinstance(value, type)):
            yield from value.parts() if isinstance(value, BaseAgent) else [value]
    for one in inner:
        yield from _agents_in(one, seen)
