"""Agents by name."""

import os
import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import cast

from sellsword.agents.base import (
    ActionFunction,
    Agent,
    FunctionAgent,
    agent_of_class,
    check_own_agent,
    identity_of,
)
from sellsword.agents.networks.agent import CheckpointAgent, NetworkAgent, OtherGameError
from sellsword.agents.networks.checkpoint import agent_file, load_checkpoint
from sellsword.agents.networks.onnx.agent import load_onnx
from sellsword.agents.pool import PREFIX, Pool
from sellsword.agents.scripted import HeuristicAgent, RandomAgent
from sellsword.agents.search.lookahead import LookaheadAgent
from sellsword.agents.search.monte_carlo import MAX_PLAYOUTS, SearchAgent
from sellsword.engine.records import Player
from sellsword.engine.registry import find_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, choice, integer, quote, unknown, whole
from sellsword.support.files import PathLike, as_path, exists, shipped
from sellsword.support.importing import import_name

AgentLike = PathLike | Agent | ActionFunction
Others = AgentLike | Sequence[AgentLike] | None
Maker = Callable[..., Agent]

# Each built-in agent's versions. Those of `ppo` are the shipped files GAME.ppo-vN.safetensors,
# where GAME is an id, or for version 0 the bare name.
VERSIONS: dict[str, dict[int, Maker]] = {"heuristic": {0: HeuristicAgent}, "search": {0: SearchAgent}}
LOOKAHEADS = {0: LookaheadAgent}

_OTHER_FORMS = (
    "search:PLAYOUTS",
    "a checkpoint's path",
    "an .onnx file",
    "a run folder",
    "NETWORK+lookahead",
    "package.module:name",
    "pool:A,B",
)


def load_agent(agent: AgentLike, game: str | GameSpec | None = None, greedy: bool = False) -> Agent:
    """An agent from any of its forms.

    These are `random`, `heuristic`, `search` or `search:PLAYOUTS`, `ppo`, the path of a checkpoint, an `.onnx`
    file or a run folder, `package.module:name`, a `Pool` or `pool:A,B`, an object with `act`, or a function
    `f(observations, masks, rng) -> actions`. A network's name may end in `+lookahead` or `+lookahead:BUDGET`.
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
    if player.source_sha256:
        raise InputError(f"the record's agent {quote(name)} is a user's code, which a record never loads")
    agent = _without_importing(name, spec)
    if player.sha256 not in (None, identity_of(agent).get("sha256")):
        raise InputError(f"the checkpoint {quote(name)} has changed since it played this game")
    return agent


def _without_importing(name: str, spec: GameSpec) -> Agent:
    if pool := _pool_named(name):
        return pool.with_each(lambda member: _without_importing(member, spec))
    network, lookahead = split_lookahead(name)
    if lookahead:
        return _with_lookahead(_without_importing(network, spec), lookahead)
    if versioned_name(name, spec):
        return _built_in(name, spec, greedy=False)
    if exists(name):
        return _from_path(Path(name), spec, greedy=False)
    raise InputError(f"the record's agent {quote(name)} is not built in, and is no checkpoint here")


def default_opponent(spec: GameSpec, version: int | None = None) -> str:
    """Who sits in the other seats if nobody is named: the heuristic of that version, by default the newest."""
    return (versioned_name("heuristic", spec, version) if spec.heuristic else None) or "random"


def built_in_agents(spec: GameSpec | None) -> list[str]:
    """Each bare name, followed by its versions."""
    names = ["random"]
    for bare, makers in _versions(spec).items():
        names += [bare, *(f"{bare}-v{version}" for version in sorted(makers))]
    return names


def versioned_name(name: str, spec: GameSpec | None, default: int | None = None) -> str | None:
    """What to store for a built-in agent, such as `search-v0:50` for `search:50`. None for any other name.

    A bare name means the version `default`, or else the newest. In a pool, the built-in members are pinned.
    """
    if pool := _pool_named(name):
        return pool.with_each(lambda member: pinned_name(member, spec, default)).name
    network, lookahead = split_lookahead(name)
    if lookahead:
        return pinned_name(name, spec, default) if versioned_name(network, spec, default) else None
    if name.strip().lower() == "random":
        return "random"
    if not (parts := re.fullmatch(r"([a-z]+)(?:-v(0|[1-9]\d*))?(:.*)?", name.strip().lower())):
        return None
    bare, written, argument = parts.groups("")
    versions = _versions(spec).get(bare, {})
    version = int(written) if written else max(versions, default=None) if default is None else default
    is_built_in = version in versions and (bare == "search" or not argument)
    return f"{bare}-v{version}{argument}" if is_built_in else None


def _pool_named(name: str) -> Pool | None:
    """`pool:Mine` is a name in a module that is called pool."""
    if not name.strip().lower().startswith(PREFIX):
        return None
    rest = name.strip()[len(PREFIX) :]
    is_in_a_module = rest.isidentifier() and not versioned_name(rest, None) and not exists(rest)
    return None if is_in_a_module else Pool.from_name(name)


def pinned_name(name: str, spec: GameSpec | None, default: int | None = None) -> str:
    """Any agent's name, with the versions of its built-in parts written out."""
    network, lookahead = split_lookahead(name)
    pinned = re.sub(r"^\+lookahead(?!-v)", f"+lookahead-v{max(LOOKAHEADS)}", lookahead)
    return (versioned_name(network, spec, default) or network) + pinned


def with_each_part(name: str, convert: Callable[[str], str]) -> str:
    """A pool's members and a lookahead's network are names themselves. Any other name is its own only part."""
    if pool := _pool_named(name):
        return pool.with_each(lambda member: with_each_part(member, convert)).name
    network, lookahead = split_lookahead(name)
    return convert(network) + lookahead


def split_lookahead(name: str) -> tuple[str, str]:
    """Such as `runs/mine` and `+lookahead:300`. The second is empty for an agent without lookahead."""
    parts = re.fullmatch(r"(?!pool:)(.+)(\+lookahead(?:-v\d+)?(?::[^/\\]*)?)", name.strip(), re.IGNORECASE)
    return (parts[1].rstrip(), parts[2].lower()) if parts and not exists(name) else (name, "")


def _with_lookahead(agent: Agent, lookahead: str) -> Agent:
    written, colon, budget = lookahead.partition(":")
    versions = {f"+lookahead-v{version}": make for version, make in LOOKAHEADS.items()}
    make = versions[choice(written, "version", versions, **{"+lookahead": f"+lookahead-v{max(LOOKAHEADS)}"})]
    return cast(Maker, make)(agent, *([whole(budget)] if colon else []))


def _versions(spec: GameSpec | None) -> dict[str, dict[int, Maker]]:
    found = {
        bare: makers for bare, makers in VERSIONS.items() if bare != "heuristic" or not spec or spec.heuristic
    }
    game = spec.id.removesuffix("-v0") if spec else "*"
    for file in shipped("checkpoints").glob(f"{game}.ppo-v*.safetensors"):
        version = int(file.stem.rpartition("-v")[2])
        found.setdefault("ppo", {})[version] = partial(load_checkpoint, file)
    return found


def _by_name(name: str, spec: GameSpec | None, greedy: bool) -> Agent:
    if pool := _pool_named(name):
        return load_agent(pool, spec, greedy)
    network, lookahead = split_lookahead(name)
    if lookahead:
        return _with_lookahead(_by_name(network, spec, greedy), lookahead)
    if versioned_name(name, spec):
        if os.path.isfile(name) or os.path.isfile(agent_file(Path(name))):  # noqa: PTH113
            warnings.warn(
                f"{name} means the built-in agent. For your own of that name, write ./{name}", stacklevel=3
            )
        return _built_in(name, spec, greedy)
    if name and exists(name):
        return _from_path(Path(name), spec, greedy)
    if spec and versioned_name(name, None):
        raise OtherGameError(f"{spec.id} has no agent {name}. Valid: {', '.join(built_in_agents(spec))}")
    source, _, attribute = name.rpartition(":")
    if source and attribute.isidentifier():
        return _from_object(import_name(name, "agent"), name, spec, greedy)
    if "/" in name or os.sep in name or name.lower().endswith((".safetensors", ".onnx")):
        raise InputError(f"there is no checkpoint or run folder at {quote(name)}")
    raise unknown("agent", name, [*built_in_agents(spec), *_OTHER_FORMS])


def _built_in(name: str, spec: GameSpec | None, greedy: bool) -> Agent:
    versioned, colon, playouts = str(versioned_name(name, spec)).partition(":")
    if versioned == "random":
        return RandomAgent()
    bare, _, version = versioned.rpartition("-v")
    make = _versions(spec)[bare][int(version)]
    if bare in VERSIONS:
        return (
            make(integer(whole(playouts), f"the playouts of {quote(name)}", 1, MAX_PLAYOUTS))
            if colon
            else make()
        )
    if spec is None:
        raise InputError(
            f'say which game {name} is to play, as in load_agent("{name}", game=...) or with --game'
        )
    agent = cast(CheckpointAgent, make(spec, greedy))
    agent.name = versioned
    return agent


def _from_path(path: Path, spec: GameSpec | None, greedy: bool) -> Agent:
    file = path / agent_file(as_path(path)).name if as_path(path).is_dir() else path
    return (load_onnx if file.suffix.lower() == ".onnx" else load_checkpoint)(file, spec, greedy)


def _from_object(agent: object, name: str, spec: GameSpec | None, greedy: bool) -> Agent:
    if isinstance(agent, type) and hasattr(agent, "act"):
        agent = agent_of_class(agent, name)
    if isinstance(agent, NetworkAgent | LookaheadAgent):
        agent.check_game(spec or agent.spec)
        return agent.as_greedy() if greedy else agent
    if isinstance(agent, Pool):
        return agent.with_each(lambda member: load_agent(member, spec, greedy))
    if not isinstance(agent, Agent) and callable(agent) and not isinstance(agent, type):
        agent = FunctionAgent(cast(ActionFunction, agent), name)
    if isinstance(agent, Agent):
        check_own_agent(agent)
        return agent
    raise InputError(
        f"{quote(agent)} is no agent: give a name, a path, an object with act(turn, rng), a BatchAgent, "
        "or a function f(observations, masks, rng)"
    )
