"""`load_agent`: an agent from any of its forms."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import cast

import numpy as np

from sellsword.agents.adapted import ActionFunction, adapted
from sellsword.agents.base import Agent, BaseAgent, name_of
from sellsword.agents.identity import without_number
from sellsword.agents.names import File, Name, parse
from sellsword.agents.pool import PoolAgent, checked_weights, flattened, pool_name
from sellsword.engine.records import Player
from sellsword.engine.registry import find_game
from sellsword.engine.state import Turn
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, is_list, quote
from sellsword.support.files import PathLike, exists
from sellsword.support.wording import shortened

AgentLike = PathLike | Name | Agent | ActionFunction
Others = AgentLike | Sequence[AgentLike] | None


def load_agent(agent: AgentLike, game: str | GameSpec | None = None, greedy: bool = False) -> BaseAgent:
    """An agent from any of its forms.

    These are `random`, `heuristic`, `search` or `search:PLAYOUTS`, `ppo`, `population-v0` or `population-v0:NUMBER`,
    the path of a checkpoint, an `.onnx` file or a run folder, `package.module:name`, a `Pool` or `pool:A,B`,
    an object with `act`, or a function `f(observations, masks, rng) -> actions`.
    A network's name may end in `+lookahead` or `+lookahead:BUDGET`.
    With `greedy`, a network takes its likeliest action instead of sampling.
    """
    spec = None if game is None else find_game(game)
    if isinstance(agent, os.PathLike):
        return File(os.fspath(agent)).load_file(spec, greedy)
    if isinstance(agent, str | Name):
        return (parse(agent, spec) if isinstance(agent, str) else agent).load(spec, greedy)
    return adapted(agent, getattr(agent, "__name__", type(agent).__name__)).for_game(spec, greedy)


class Pool(Name):
    """Several agents, of which one is drawn for each seat and game, in proportion to `weights`.

    A member is an agent in any form. As a name, a pool is `pool:ppo,heuristic`, or with weights `pool:ppo@3,random`.
    """

    def __init__(self, agents: Sequence[AgentLike], weights: Sequence[float] | None = None) -> None:
        if not is_list(agents) or not len(agents):
            raise InputError(f"a pool takes a list of one or more agents, not {quote(agents)}")
        weights = checked_weights([1] * len(agents) if weights is None else weights, len(agents))
        self.members, self.weights = flattened(agents, weights, Pool)
        names = [
            os.fspath(one) if isinstance(one, str | os.PathLike) else name_of(one) for one in self.members
        ]
        self.name = pool_name(names, self.weights)
        self._loaded: dict[GameSpec, PoolAgent] = {}  # For `act`.

    def __repr__(self) -> str:
        return f"<Pool {shortened(self.name)}>"

    def load(self, spec: GameSpec | None, greedy: bool = False) -> PoolAgent:
        return PoolAgent([load_agent(member, spec, greedy) for member in self.members], self.weights)

    def reset(self) -> None:
        """Draw the members anew. If you call `act` yourself, call this before each game."""
        for loaded in self._loaded.values():
            loaded.reset()

    def act(self, turn: Turn, rng: np.random.Generator | None = None) -> int | str:
        """The action of the member that was drawn for this seat."""
        if turn.spec not in self._loaded:
            self._loaded[turn.spec] = self.load(turn.spec)
        return self._loaded[turn.spec].act(turn, rng)


def name_that_loads(agent: object) -> str | None:
    """A name by which another process would load this very object, if there is one."""
    if isinstance(agent, Pool | PoolAgent):
        names = [_member_that_loads(member) for member in agent.members]
        return (
            pool_name([*map(str, names)], agent.weights)
            if all(name and "," not in name for name in names)
            else None
        )
    if not (isinstance(agent, BaseAgent) and agent.built_in) or agent.identity().greedy:
        return None
    is_found = all(
        part.is_built_in or (agent.identity().sha256 and exists(str(part)))
        for part in parse(agent.name).parts()
    )
    return agent.name if is_found else None


def _member_that_loads(member: object) -> str | None:
    if isinstance(member, os.PathLike):
        return name_of_path(member)
    return member if isinstance(member, str) else name_that_loads(member)


def name_of_path(path: os.PathLike[str]) -> str:
    """A path stays a path, even if it is spelt like a built-in agent."""
    return f"./{os.fspath(path)}" if parse(os.fspath(path)).is_built_in else os.fspath(path)


def load_others(
    others: Others, spec: GameSpec, num_players: int, greedy: bool = False
) -> tuple[BaseAgent, ...]:
    """An agent for each seat but one, clockwise from that one. None gives no agents."""
    if others is None:
        return ()
    if not is_list(others):
        return (load_agent(cast(AgentLike, others), spec, greedy),) * (num_players - 1)
    if len(others) != num_players - 1:
        raise InputError(
            f"give one agent for all other seats, or a list of {num_players - 1} in clockwise order, "
            f"not a list of {len(others)}"
        )
    return tuple(load_agent(other, spec, greedy) for other in others)


def load_recorded(player: Player, spec: GameSpec) -> BaseAgent:
    """The agent that a record names. A file must never cause an import, so this loads no user's code."""
    if player.source_sha256:
        raise InputError(
            f"the record's agent {quote(player.name)} is a user's code, which a record never loads"
        )
    name = parse(player.name if exists(player.name) else without_number(player.name), spec)
    for part in name.parts():
        if not (part.is_built_in or exists(str(part))):
            raise InputError(
                f"the record's agent {quote(str(part))} is not built in, and is no checkpoint here"
            )
    agent = name.load(spec, player.greedy)
    if player.sha256 not in (None, agent.identity().sha256):
        raise InputError(f"the checkpoint {quote(player.name)} has changed since it played this game")
    return agent
