"""The PettingZoo AEC environment."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from sellsword.adapters.parts.dealing import Dealer, reset_options
from sellsword.adapters.parts.rendering import Renderer
from sellsword.adapters.parts.settings import MAX_LIMIT, OnIllegal, parse_options
from sellsword.adapters.parts.spaces import ActionSpace, observation_box, observation_with_mask
from sellsword.engine.registry import find_game
from sellsword.engine.state import IllegalActionError, State
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, choice, integer, unknown


class TableEnv(AECEnv):  # type: ignore[misc]
    """Every seat of one table. Seat 0 is the agent `player_0`."""

    def __init__(
        self,
        game: str | GameSpec,
        render_mode: str | None = None,
        on_illegal: str = "raise",
        render_all_hands: bool = False,
        max_cycles: int | None = None,
        mask_in: str = "observation",
        **options: Any,
    ) -> None:
        super().__init__()
        spec = find_game(game)
        self._dealer = Dealer(spec, parse_options(spec, options))
        self._on_illegal = OnIllegal(on_illegal)
        self._renderer = renderer = Renderer(spec, render_mode, render_all_hands)
        self.render_mode = renderer.mode
        self.metadata = {
            "name": f"{spec.name}_v{spec.version}",
            **renderer.metadata,
            "is_parallelizable": False,
        }
        self.max_cycles = None if max_cycles is None else integer(max_cycles, "max_cycles", 1, MAX_LIMIT)
        self._seats = {f"player_{seat}": seat for seat in range(self._dealer.options.num_players)}
        self.possible_agents = list(self._seats)
        self.agents: list[str] = []
        self.action_spaces = {agent: ActionSpace(len(spec.actions)) for agent in self._seats}
        self.mask_in = choice(mask_in, "mask_in", ("observation", "info"))
        make_space = observation_box if self.mask_in == "info" else observation_with_mask
        self.observation_spaces = {agent: make_space(spec) for agent in self._seats}
        self.state_space = observation_box(spec, copies=spec.max_players)
        self._bring_spaces_to_life()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._bring_spaces_to_life()

    def __repr__(self) -> str:
        return f"<AEC environment of {self._dealer}>"

    @property
    def game(self) -> State:
        return self._dealer.game

    def observation_space(self, agent: str) -> spaces.Dict | spaces.Box:
        return self.observation_spaces[self.possible_agents[self._seat_of(agent)]]

    def action_space(self, agent: str) -> ActionSpace:
        return self.action_spaces[self.possible_agents[self._seat_of(agent)]]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a game, or start from `options["position"]`."""
        start = self._dealer.set_up(reset_options(options, "position").get("position")) if options else None
        self._game = self._dealer.deal(seed, start)
        self._steps_left = self.max_cycles * len(self._seats) if self.max_cycles else math.inf
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        forfeits = self._on_illegal.forfeits
        self.infos: dict[str, dict[str, Any]] = {
            agent: {"illegal_action": 0} if forfeits else {} for agent in self.agents
        }
        self._select_next()

    def last(self, observe: bool = True) -> Any:
        if not self.agents:
            raise self._nobody_to_act()
        agent = self.agent_selection
        seen, reward = self.observe(agent) if observe else None, self._cumulative_rewards[agent]
        return seen, reward, self.terminations[agent], self.truncations[agent], self.infos[agent]

    def observe(self, agent: str) -> Any:
        observation, mask = self._dealer.game.observation_and_mask(self._seat_of(agent))
        return observation if self.mask_in == "info" else {"observation": observation, "action_mask": mask}

    def step(self, action: Any) -> None:
        if not self.agents:
            raise self._nobody_to_act()
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            if action is not None:
                raise InputError(f"the game is over: step(None) for {agent}, or call reset()")
            self._dismiss(agent)
            return
        try:
            self._game.apply(action)
        except IllegalActionError as error:
            self._on_illegal.raise_or_warn(error)
            self._game.forfeit()
            self.infos[agent] = {"illegal_action": 1}
        self._steps_left -= 1
        self._select_next()

    def state(self) -> Array:
        """All seats' observations end to end, for a centralised critic. Absent seats are zero."""
        seats = np.zeros((self._dealer.spec.max_players, self._dealer.spec.layout.size), np.float32)
        for seat in self._seats.values():
            seats[seat] = self.game.observation(seat)
        return seats.reshape(-1)

    def render(self) -> Any:
        """The table as the selected seat sees it."""
        return self._renderer.render(
            lambda: self.game, self._seats.get(getattr(self, "agent_selection", ""), 0)
        )

    def close(self) -> None:
        self._renderer.screen.close()

    def _select_next(self) -> None:
        game = self._game
        seat = game.current_seat
        self.agent_selection: str = self.possible_agents[seat if seat and self._steps_left else 0]
        if seat is None:
            self.rewards = dict(zip(self.agents, game.returns, strict=True))
            self._cumulative_rewards = self.rewards.copy()
            self.truncations = dict.fromkeys(self.agents, game.is_truncated)
            self.terminations = dict.fromkeys(self.agents, not game.is_truncated)
        elif not self._steps_left:
            self.truncations = dict.fromkeys(self.agents, True)
        if self.mask_in == "info":
            for agent, own in self._seats.items():
                self.infos[agent] = self.infos[agent] | {"action_mask": game.observation_and_mask(own)[1]}
        if self.render_mode:
            self._renderer.show(game, seat or 0)

    def _dismiss(self, agent: str) -> None:
        """PettingZoo's dead step, made faster: a game ends for all seats at once, so they leave in order."""
        del (
            self.terminations[agent],
            self.truncations[agent],
            self._cumulative_rewards[agent],
            self.infos[agent],
        )
        self.agents.remove(agent)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self.agent_selection = (self.agents or self.possible_agents)[0]

    def _bring_spaces_to_life(self) -> None:
        """Each follows the seat to act, as Tianshou samples every seat's actions from the first one's space."""
        for space in self.action_spaces.values():
            space.legal = self._legal

    def _legal(self) -> Array | None:
        seat = self._dealer.seat_to_act
        return None if seat is None else self.game.observation_and_mask(seat)[1]

    def _seat_of(self, agent: str) -> int:
        if not isinstance(agent, str) or agent not in self._seats:
            raise unknown("agent", agent, self._seats)
        return self._seats[agent]

    def _nobody_to_act(self) -> InputError:
        return InputError("no game is being played: call reset() first")
