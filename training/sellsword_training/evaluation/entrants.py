"""Who enters a tournament, and under which names."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sellsword.agents.base import BaseAgent
from sellsword.agents.loading import AgentLike, load_agent
from sellsword.agents.names import parse
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, as_list, integer, quote
from sellsword.support.files import PathLike
from sellsword.support.wording import joined
from sellsword_training.storage.run_folder import RunFolder
from sellsword_training.storage.sweep_folder import SweepFolder

MAX_AGENTS = 200
DEFAULT_SNAPSHOTS = 4

Agents = Sequence[AgentLike] | Mapping[str, AgentLike]


class Entrant(NamedTuple):
    agent: BaseAgent
    label: str | None = None
    is_snapshot: bool = False

    @property
    def name(self) -> str:
        return self.label or self.agent.name


def load_entrants(agents: Agents | AgentLike, spec: GameSpec, greedy: bool, snapshots: int) -> list[Entrant]:
    """A label stands for one agent, so a run that has one enters no snapshots."""
    if isinstance(agents, Mapping):
        for key in agents:
            if not isinstance(key, str) or not key.strip():
                raise InputError(f"a label must be some text, not {quote(key)}")
        given: list[tuple[str | None, AgentLike]] = list(agents.items())
    else:
        given = [(None, agent) for agent in as_list(agents)]
    count = integer(snapshots, "snapshots", 0, MAX_AGENTS)
    entrants: list[Entrant] = []
    for label, agent in (one for pair in given for one in _runs_if_a_sweep(*pair)):
        newest = load_agent(agent, spec, greedy)
        found = RunFolder(path).snapshots() if not label and (path := _path_of(agent)) else []
        evenly = np.linspace(0, len(found), min(count, len(found)), endpoint=False).astype(int)
        if len(entrants) + len(evenly) >= MAX_AGENTS:
            raise InputError(f"a tournament has at most {MAX_AGENTS} agents, snapshots included")
        entrants += (Entrant(load_agent(found[index], spec, greedy), is_snapshot=True) for index in evenly)
        is_whole_population = not label and isinstance(agent, str) and parse(agent, spec).is_population
        entrants += (Entrant(one, label) for one in (newest.parts() if is_whole_population else [newest]))
    return entrants


def warn_if_no_snapshots(entrants: Sequence[Entrant], snapshots: int) -> None:
    if snapshots not in (0, DEFAULT_SNAPSHOTS) and not any(one.is_snapshot for one in entrants):
        warnings.warn(
            "snapshots has no effect: no agent is a run folder that has any, and no label", stacklevel=3
        )


def _runs_if_a_sweep(label: str | None, agent: AgentLike) -> Iterator[tuple[str | None, AgentLike]]:
    if not (path := _path_of(agent)) or not (sweep := SweepFolder(path)).holds_a_sweep():
        yield label, agent
        return
    runs = [Path(path, name) for name in sweep.listed().runs]
    if waiting := [run.name for run in runs if not RunFolder(run).agent_file().is_file()]:
        raise InputError(
            f"the sweep in {path} has no agent yet for {joined(waiting)}: let it go on, or name its other runs"
        )
    yield from ((label and f"{label}/{run.name}", run) for run in runs)


def _path_of(agent: AgentLike) -> PathLike | None:
    """`ppo` is the built-in agent, even beside a folder of that name."""
    if isinstance(agent, str):
        return agent if parse(agent).file() else None
    return agent if isinstance(agent, os.PathLike) else None
