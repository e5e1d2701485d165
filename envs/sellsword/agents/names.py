"""Agents by name."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from sellsword.agents.checkpoint import RUN_AGENT, load_checkpoint
from sellsword.agents.neural import NetworkAgent, OtherGameError
from sellsword.agents.protocol import Agent, FunctionAgent, Policy, identity_of
from sellsword.agents.scripted import HeuristicAgent, RandomAgent
from sellsword.agents.search import MAX_PLAYOUTS, SearchAgent
from sellsword.engine.records import Player
from sellsword.engine.registry import find_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, integer, quote, unknown, whole
from sellsword.support.files import PathLike, as_path, exists, shipped
from sellsword.support.importing import import_source

AgentLike = PathLike | Agent | Policy
Others = AgentLike | Sequence[AgentLike] | None

_SEARCH = ("search", "search-v0")
_OTHER_FORMS = ("search:PLAYOUTS", "a checkpoint's path", "a run folder", "package.module:name")


def load_agent(agent: AgentLike, game: str | GameSpec | None = None, greedy: bool = False) -> Agent:
    """An agent from any of its forms.

    These are `random`, `heuristic`, `search` or `search:PLAYOUTS`, `ppo`, a checkpoint's path, a run folder,
    `package.module:name`, an object with `act`, or a function `f(observations, masks, rng) -> actions`.
    With `greedy`, a network takes its likeliest action instead of sampling.
    """
    spec = None if game is None else find_game(game)
    if isinstance(agent, str):
        return _by_name(agent, spec, greedy)
    if isinstance(agent, os.PathLike):
        return _from_path(Path(agent), spec, greedy)
    return _from_object(agent, getattr(agent, "__name__", type(agent).__name__), spec, greedy)


def load_others(others: Others, spec: GameSpec, num_players: int, greedy: bool = False) -> tuple[Agent, ...]:
    """An agent for each seat but one, clockwise from that one. None gives no agents."""
    if others is None:
        return ()
    if not isinstance(others, list | tuple):
        return (load_agent(cast(AgentLike, others), spec, greedy),) * (num_players - 1)
    if len(others) != num_players - 1:
        raise InputError(
            f"give one agent for all other seats, or a list of {num_players - 1} in clockwise order, "
            f"not a list of {len(others)}"
        )
    return tuple(load_agent(other, spec, greedy) for other in others)


def load_recorded(player: Player, spec: GameSpec) -> Agent:
    """The agent that a record names. A file must never cause an import, so this loads no user's code."""
    name = player.name
    if name in built_in_agents(spec) or name.partition(":")[0] in _SEARCH:
        agent = _by_name(name, spec, greedy=False)
    elif exists(name):
        agent = _from_path(Path(name), spec, greedy=False)
    else:
        raise InputError(f"the record's agent {quote(name)} is not built in, and is no checkpoint here")
    if player.sha256 not in (None, identity_of(agent).get("sha256")):
        raise InputError(f"the checkpoint {quote(name)} has changed since it played this game")
    return agent


def built_in_agents(spec: GameSpec | None) -> list[str]:
    scripted = ["heuristic", "heuristic-v0"] if spec is None or spec.heuristic else []
    trained = list(_shipped_checkpoints(spec))
    return ["random", *scripted, *_SEARCH, *(["ppo", *trained] if trained else [])]


def _by_name(name: str, spec: GameSpec | None, greedy: bool) -> Agent:
    built_in = built_in_agents(spec)
    word, colon, argument = name.strip().lower().partition(":")
    if word in _SEARCH:
        if not colon:
            return SearchAgent()
        return SearchAgent(integer(whole(argument), f"the playouts of {quote(name)}", 1, MAX_PLAYOUTS))
    if word in built_in and not colon:
        return _built_in(word, spec, greedy)
    if name and exists(name):
        return _from_path(Path(name), spec, greedy)
    if spec and word in built_in_agents(None) and not colon:
        raise OtherGameError(f"{spec.name} has no agent {word}. Valid: {', '.join(built_in)}")
    source, _, attribute = name.rpartition(":")
    if source and attribute.isidentifier():
        module = import_source(source)
        if not hasattr(module, attribute):
            raise unknown(f"name in {source}:", attribute, [key for key in vars(module) if key[0] != "_"])
        return _from_object(getattr(module, attribute), name, spec, greedy)
    if os.sep in name or name.endswith(".safetensors"):
        raise InputError(f"there is no checkpoint or run folder at {quote(name)}")
    raise unknown("agent", name, [*built_in, *_OTHER_FORMS])


def _built_in(name: str, spec: GameSpec | None, greedy: bool) -> Agent:
    if name == "random":
        return RandomAgent()
    if name.startswith("heuristic"):
        return HeuristicAgent()
    if spec is None:
        raise InputError(f'say which game {name} is to play, as in load_agent("{name}", game=...)')
    checkpoints = _shipped_checkpoints(spec)
    version = list(checkpoints)[-1] if name == "ppo" else name
    agent = load_checkpoint(checkpoints[version], spec, greedy)
    agent.name = version
    return agent


def _shipped_checkpoints(spec: GameSpec | None) -> dict[str, Path]:
    """By agent name, oldest first. The files are called GAME.ppo-vN.safetensors."""
    files = shipped("checkpoints").glob(f"{spec.name if spec else '*'}.ppo-v*.safetensors")
    return {file.name.split(".")[1]: file for file in sorted(files, key=lambda file: (len(file.name), file))}


def _from_path(path: Path, spec: GameSpec | None, greedy: bool) -> Agent:
    return load_checkpoint(path / RUN_AGENT if as_path(path).is_dir() else path, spec, greedy)


def _from_object(agent: object, name: str, spec: GameSpec | None, greedy: bool) -> Agent:
    if isinstance(agent, type) and hasattr(agent, "act"):
        try:
            agent = agent()
        except TypeError as error:
            raise InputError(
                f"agent {name} is a class that can't be made without arguments: {error}"
            ) from error
    if isinstance(agent, NetworkAgent):
        agent.check_game(spec or agent.spec)
        return NetworkAgent(agent.spec, agent.network, agent.name, True, agent.sha256) if greedy else agent
    if isinstance(agent, Agent):
        return agent
    if callable(agent) and not isinstance(agent, type):
        return FunctionAgent(cast(Policy, agent), name)
    raise InputError(
        f"{quote(agent)} is no agent: give a name, a path, an object with act(turn, rng), "
        "or a function f(observations, masks, rng)"
    )
