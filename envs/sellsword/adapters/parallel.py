"""The PettingZoo parallel environment.

PettingZoo's converter leaves waiting seats a mask of zeros, which a masked policy turns into NaN, and puts a string
into `infos`, which TorchRL refuses.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from sellsword.adapters.aec import TableEnv
from sellsword.adapters.parts.settings import MAX_LIMIT
from sellsword.adapters.parts.spaces import ActionSpace
from sellsword.engine.state import State
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, integer, quote, unknown

WAIT = 0  # The one action that the mask of a waiting seat allows. It does nothing.

ByAgent = dict[str, Any]


class ParallelTableEnv(ParallelEnv):  # type: ignore[misc]
    """Every seat gets an observation at every step, and the action of the one to act is played."""

    def __init__(self, game: str | GameSpec, max_cycles: int | None = None, **settings: Any) -> None:
        self._table = table = TableEnv(game, **settings)
        self.max_cycles = None if max_cycles is None else integer(max_cycles, "max_cycles", 1, MAX_LIMIT)
        self.metadata, self.render_mode = table.metadata, table.render_mode
        self.possible_agents, self.agents = table.possible_agents, list[str]()
        self.observation_spaces, self.state_space = table.observation_spaces, table.state_space
        self.action_spaces = {agent: ActionSpace(space.n) for agent, space in table.action_spaces.items()}
        self._bring_spaces_to_life()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._bring_spaces_to_life()

    def __repr__(self) -> str:
        return repr(self._table).replace("AEC", "Parallel", 1)

    @property
    def game(self) -> State:
        return self._table.game

    def observation_space(self, agent: str) -> Any:
        return self._table.observation_space(agent)

    def action_space(self, agent: str) -> ActionSpace:
        if agent not in self.action_spaces:
            raise unknown("agent", agent, self.possible_agents)
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: ByAgent | None = None) -> tuple[ByAgent, ByAgent]:
        self._table.reset(seed, options)
        self.agents, self._steps = self.possible_agents.copy(), 0
        return self._observations_and_infos()

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """The actions of waiting seats may be left out."""
        table = self._table
        if not self.agents:
            raise InputError("no game is being played: call reset() first")
        if not isinstance(actions, Mapping) or table.agent_selection not in actions:
            raise InputError(
                f"step takes a mapping with an action for {table.agent_selection}, who is to act, not {quote(actions)}"
            )
        for agent in actions:
            self.action_space(agent)
        table.step(actions[table.agent_selection])
        self._steps += 1
        is_cut_off = self._steps == self.max_cycles and not self.game.is_over
        truncations = dict.fromkeys(self.agents, True) if is_cut_off else table.truncations.copy()
        if is_cut_off or self.game.is_over:
            self.agents = []
        observations, infos = self._observations_and_infos()
        return observations, table.rewards.copy(), table.terminations.copy(), truncations, infos

    def state(self) -> Array:
        return self._table.state()

    def render(self) -> Any:
        return self._table.render()

    def close(self) -> None:
        self._table.close()

    def _observations_and_infos(self) -> tuple[ByAgent, ByAgent]:
        table, observations, infos = self._table, {}, {}
        for seat, agent in enumerate(self.possible_agents):
            observations[agent] = table.observe(agent)
            infos[agent] = table.infos[agent] | {"is_acting": int(seat == self.game.current_seat)}
            (infos if table.mask_in == "info" else observations)[agent]["action_mask"] = self._mask(seat)
        return observations, infos

    def _mask(self, seat: int) -> Array:
        mask = np.zeros(len(self.game.spec.actions), np.int8)
        mask[self.game.legal_actions() if seat == self.game.current_seat else WAIT] = 1
        return mask

    def _bring_spaces_to_life(self) -> None:
        for seat, space in enumerate(self.action_spaces.values()):
            space.legal = lambda seat=seat: self._mask(seat) if self.agents else None
