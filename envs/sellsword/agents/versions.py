"""The built-in agents, by version. A released version never changes: a new one goes beside it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from sellsword.agents.base import BaseAgent
from sellsword.agents.networks.checkpoint import load_checkpoint
from sellsword.agents.pool import PoolAgent
from sellsword.agents.scripted import HeuristicAgent
from sellsword.agents.search.lookahead import LookaheadAgent, ReadingLookaheadAgent
from sellsword.agents.search.monte_carlo import SearchAgent
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import integer
from sellsword.support.files import shipped

Versions = dict[int, Callable[..., BaseAgent]]
# Those of `ppo` are the shipped files GAME.ppo-vN.safetensors, where GAME is an id, or for version 0 the bare name.
VERSIONS: dict[str, Versions] = {"heuristic": {0: HeuristicAgent}, "search": {0: SearchAgent}}
POPULATION = "population"  # Its agents are the files GAME.population-vN.K.safetensors.
LOOKAHEADS: Versions = {0: LookaheadAgent, 1: ReadingLookaheadAgent}


def versions_for(spec: GameSpec | None) -> dict[str, Versions]:
    """The built-in agents of a game, or with None of any game, by bare name."""
    found = {bare: own for bare, own in VERSIONS.items() if bare != "heuristic" or not spec or spec.heuristic}
    game = spec.id.removesuffix("-v0") if spec else "*"
    for file in shipped("checkpoints").glob(f"{game}.ppo-v*.safetensors"):
        found.setdefault("ppo", {})[int(file.stem.rpartition("-v")[2])] = partial(_load_shipped, file)
    for file in shipped("checkpoints").glob(f"{game}.{POPULATION}-v*.0.safetensors"):
        name = file.suffixes[-3][1:]
        found.setdefault(POPULATION, {})[int(name.rpartition("-v")[2])] = partial(
            _load_population, name, game
        )
    return found


def _load_population(name: str, game: str, spec: GameSpec, greedy: bool, member: object = None) -> BaseAgent:
    """One of its agents, or a pool of them all."""
    files = sorted(shipped("checkpoints").glob(f"{game}.{name}.*.safetensors"))
    if member is None:
        members = [_load_population(name, game, spec, greedy, number) for number in range(len(files))]
        return PoolAgent(members, [1] * len(members), name)
    number = integer(member, f"the number of an agent of {name}", 0, len(files) - 1)
    return _load_shipped(files[number], spec, greedy)


def _load_shipped(file: Path, spec: GameSpec, greedy: bool) -> BaseAgent:
    agent = load_checkpoint(file, spec, greedy)
    agent.name = ":".join(file.stem.split(".")[1:])
    return agent


def built_in_agents(spec: GameSpec | None) -> list[str]:
    """Each bare name, followed by its versions."""
    names = ["random"]
    for bare, own in versions_for(spec).items():
        names += [bare, *(f"{bare}-v{version}" for version in sorted(own))]
    return names


def default_opponent(spec: GameSpec, version: int | None = None) -> str:
    """Who sits in the other seats if nobody is named: the heuristic of that version, by default the newest."""
    return (
        f"heuristic-v{max(VERSIONS['heuristic']) if version is None else version}"
        if spec.heuristic
        else "random"
    )
