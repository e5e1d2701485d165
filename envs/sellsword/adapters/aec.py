"""The PettingZoo AEC environment."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from sellsword.adapters.referee import Referee, observation_box, render_metadata
from sellsword.engine.state import IllegalActionError, State
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, unknown


class ActionSpace(spaces.Discrete):
    """`sample()` without a mask keeps to the legal actions, since RLlib and Tianshou pass none."""

    def __init__(self, referee: Referee, seat: int) -> None:
        super().__init__(len(referee.spec.actions))
        self._referee, self._seat = referee, seat

    def sample(self, mask: Array | None = None, probability: Array | None = None) -> Any:
        if mask is None and probability is None and self._referee.is_to_act(self._seat):
            mask = self._referee.state.observation_and_mask(self._seat)[1]
        return super().sample(mask, probability)


class TableEnv(AECEnv):  # type: ignore[misc]
    """Every seat of one table. Seat 0 is the agent `player_0`."""

    def __init__(
        self,
        game: str | GameSpec,
        render_mode: str | None = None,
        on_illegal: str = "raise",
        render_all_hands: bool = False,
        **options: Any,
    ) -> None:
        super().__init__()
        self._referee = referee = Referee(game, on_illegal, render_mode, render_all_hands, options)
        spec = referee.spec
        self.render_mode = referee.render_mode
        self.metadata = {
            "name": f"{spec.name}_v{spec.version}",
            **render_metadata(spec),
            "is_parallelizable": False,
        }
        self._seats = {f"player_{seat}": seat for seat in range(referee.options.num_players)}
        self.possible_agents = list(self._seats)
        self.agents: list[str] = []
        self.action_spaces = {agent: ActionSpace(referee, seat) for agent, seat in self._seats.items()}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=observation_box(spec), action_mask=spaces.Box(0, 1, (len(spec.actions),), np.int8)
            )
            for agent in self._seats
        }
        self.state_space = observation_box(spec, copies=spec.max_players)

    @property
    def game(self) -> State:
        return self._referee.state

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[self.possible_agents[self._seat_of(agent)]]

    def action_space(self, agent: str) -> ActionSpace:
        return self.action_spaces[self.possible_agents[self._seat_of(agent)]]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a game. A game's options are fixed when the environment is made, so `options` is not used."""
        self._game = self._referee.deal(seed)
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        forfeits = self._referee.on_illegal.forfeits
        self.infos = {agent: {"illegal_action": 0} if forfeits else {} for agent in self.agents}
        self._select_next()

    def last(self, observe: bool = True) -> Any:
        if not self.agents:
            raise self._nobody_to_act()
        agent = self.agent_selection
        seen, reward = self.observe(agent) if observe else None, self._cumulative_rewards[agent]
        return seen, reward, self.terminations[agent], self.truncations[agent], self.infos[agent]

    def observe(self, agent: str) -> dict[str, Array]:
        observation, mask = self._referee.state.observation_and_mask(self._seat_of(agent))
        return {"observation": observation, "action_mask": mask}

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
            self._referee.penalise(error)
            self.infos[agent] = {"illegal_action": 1}
        self._select_next()

    def state(self) -> Array:
        """All seats' observations end to end, for a centralised critic. Absent seats are zero."""
        seats = np.zeros((self._referee.spec.max_players, self._referee.spec.layout.size), np.float32)
        for seat in self._seats.values():
            seats[seat] = self.game.observation(seat)
        return seats.reshape(-1)

    def render(self) -> Any:
        """The table as the selected seat sees it."""
        return self._referee.render(self._seats.get(getattr(self, "agent_selection", ""), 0))

    def close(self) -> None:
        self._referee.screen.close()

    def _select_next(self) -> None:
        game = self._game
        seat = game.current_seat
        self.agent_selection: str = self.possible_agents[seat or 0]
        if seat is None:
            self.rewards = dict(zip(self.agents, game.returns, strict=True))
            self._cumulative_rewards = self.rewards.copy()
            self.truncations = dict.fromkeys(self.agents, game.is_truncated)
            self.terminations = dict.fromkeys(self.agents, not game.is_truncated)
        if self.render_mode:
            self._referee.show(seat or 0)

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

    def _seat_of(self, agent: str) -> int:
        if not isinstance(agent, str) or agent not in self._seats:
            raise unknown("agent", agent, self._seats)
        return self._seats[agent]

    def _nobody_to_act(self) -> InputError:
        return InputError("no game is being played: call reset() first")
