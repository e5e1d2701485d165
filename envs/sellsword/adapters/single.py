"""The Gymnasium environment: one seat among agents, or every seat of a co-operative game."""

from typing import Any

import gymnasium
import numpy as np

from sellsword.adapters.company import MOST_DEALS, Company, agent_has_failed, never_asked
from sellsword.adapters.referee import RENDER_FPS, RENDER_MODES, Referee, observation_box, render_metadata
from sellsword.agents.names import Others
from sellsword.agents.protocol import Agent, fresh_copy, play_turn
from sellsword.engine.state import IllegalActionError, State
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, seed_or_random


class SeatEnv(gymnasium.Env[Array, Any]):
    """The learner's seat is drawn for each game, unless `seat` fixes it."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        game: str | GameSpec,
        opponents: Others = None,
        teammates: Others = None,
        seat: int | None = None,
        render_mode: str | None = None,
        on_illegal: str = "forfeit",
        render_all_hands: bool = False,
        **options: Any,
    ) -> None:
        self._referee = referee = Referee(game, on_illegal, render_mode, render_all_hands, options)
        self._company = Company(referee.spec, referee.options.num_players, opponents, teammates, seat)
        self._seated: dict[int, Agent] = {}
        self.seat = 0  # In solo play, the seat that is to act.
        self.render_mode = referee.render_mode
        self.metadata = render_metadata(referee.spec)
        self.observation_space = observation_box(referee.spec)
        self.action_space = gymnasium.spaces.Discrete(len(referee.spec.actions))

    @property
    def game(self) -> State:
        return self._referee.state

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        seed = None if seed is None else seed_or_random(seed)
        super().reset(seed=seed)
        for attempt in range(MOST_DEALS):
            self._referee.deal(None if attempt else seed)
            self._take_seats()
            self._let_others_play()
            if not self.game.is_over:
                self._referee.show(self.seat)
                return self._observe(forfeited=False)
        raise never_asked()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        game = self.game
        if game.is_over:
            raise InputError("the game is over: call reset()")
        if game.current_seat in self._seated:
            raise agent_has_failed()
        forfeited = False
        try:
            game.apply(action)
        except IllegalActionError as error:
            self._referee.penalise(error)
            forfeited = True
        self._let_others_play()
        self._referee.show(self.seat)
        observation, info = self._observe(forfeited)
        if game.current_seat is not None:
            return observation, 0.0, False, False, info
        return observation, game.returns[self.seat], not game.is_truncated, game.is_truncated, info

    def action_masks(self) -> Array:
        return self._observe(forfeited=False)[1]["action_mask"]  # type: ignore[no-any-return]

    def render(self) -> Any:
        return self._referee.render(self.seat)

    def close(self) -> None:
        self._referee.screen.close()

    def _take_seats(self) -> None:
        company, seats = self._company, self.game.num_players
        if not company.is_solo:
            self.seat = int(self.np_random.integers(seats)) if company.seat is None else company.seat
            # Not `np_random` itself, whose seed is the deal's.
            self._agents_rng = np.random.default_rng(self.np_random.integers(2**63))
            others = enumerate(company.agents, start=self.seat + 1)
            self._seated = {seat % seats: fresh_copy(agent) for seat, agent in others}

    def _let_others_play(self) -> None:
        game = self.game
        while (seat := game.current_seat) in self._seated:
            play_turn(self._seated[seat], game, self._agents_rng)
        if seat is not None:
            self.seat = seat

    def _observe(self, forfeited: bool) -> tuple[Array, dict[str, Any]]:
        observation, mask = self.game.observation_and_mask(self.seat)
        if self.game.is_over:
            mask = np.ones_like(mask)  # Autoreset hands this mask to the policy, which must pick something.
        return observation, {"action_mask": mask, "seat": self.seat, "illegal_action": forfeited}
