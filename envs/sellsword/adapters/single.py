"""The Gymnasium environment: one seat among agents, or every seat of a co-operative game."""

from typing import Any

import gymnasium
import numpy as np

from sellsword.adapters.parts.dealing import Dealer, reset_options
from sellsword.adapters.parts.other_seats import Seating
from sellsword.adapters.parts.rendering import RENDER_FPS, RENDER_MODES, Renderer
from sellsword.adapters.parts.settings import (
    MOST_DEALS,
    OnIllegal,
    agent_has_failed,
    never_asked,
    parse_options,
    position_ended,
)
from sellsword.adapters.parts.spaces import ActionSpace, observation_box
from sellsword.agents.loading import Others
from sellsword.engine.registry import find_game
from sellsword.engine.state import State
from sellsword.kernel.spec import GameSpec
from sellsword.seating.asking import AgentError
from sellsword.seating.line_up import TableLineUp
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, any_seed

_ONLY_TABLE = np.zeros(1, np.int64)


class SeatEnv(gymnasium.Env[Array, Any]):
    """The learner's seat is drawn for each game, unless `seat` fixes it."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012
    action_space: ActionSpace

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
        spec = find_game(game)
        self._dealer = dealer = Dealer(spec, parse_options(spec, options))
        self._on_illegal = OnIllegal(on_illegal)
        self._renderer = Renderer(spec, render_mode, render_all_hands)
        self._line_up = TableLineUp(State(spec, dealer.options, spec.blank(dealer.options), None))
        self._seating = Seating(self._line_up, dealer.options.num_players, opponents, teammates, seat)
        self._dealt_with: np.random.Generator | None = None
        self.seat = 0  # In solo play, the seat that is to act.
        self.render_mode = self._renderer.mode
        self.metadata = self._renderer.metadata
        self.observation_space = observation_box(spec)
        self.action_space = ActionSpace(len(spec.actions))
        self.action_space.legal = self._legal

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.action_space.legal = self._legal

    def __repr__(self) -> str:
        return f"<Gymnasium environment of {self._dealer}>"

    @property
    def game(self) -> State:
        return self._dealer.game

    @property
    def player_names(self) -> list[str]:
        """What the numbers in `info["players"]` stand for."""
        return list(self._seating.roster.names)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Deal a game, or start from `options["position"]`, where the learner is by default the seat to act."""
        start = self._dealer.set_up(reset_options(options, "position").get("position")) if options else None
        seed = None if seed is None else any_seed(seed)
        super().reset(seed=seed)
        if seed is None and self.np_random is not self._dealt_with:  # A new generator decides the deals too.
            seed = int(self.np_random.integers(2**63))
        self._dealt_with = self.np_random
        for attempt in range(MOST_DEALS):
            game = self._dealer.deal(None if attempt else seed, start)
            self._take_seats(game, start.current_seat if start else None)
            self._play_on(game)
            if not game.is_over:
                return self._observe(game, forfeited=False)
            if start:
                raise position_ended()
        raise never_asked()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        game = self._dealer.game
        if game.current_seat != self.seat:
            raise InputError("the game is over: call reset()") if game.is_over else agent_has_failed()
        number = game.action_number(action)
        forfeited = not self._line_up.tables.masks[0, number]
        if forfeited:
            self._on_illegal.raise_or_warn(game.refusal(number))
            game.forfeit()
        else:
            self._play_on(game, number)
        observation, info = self._observe(game, forfeited)
        if not game.is_over:
            return observation, 0.0, False, False, info
        truncated = game.is_truncated
        return observation, game.returns[self.seat], not truncated, truncated, info

    def set_opponents(self, agents: Others) -> None:
        """The agents in the other seats, teammates too, from the next game on. They are given as at the start."""
        self._seating.replace_others(agents, np.ones(1, np.bool_))

    def action_masks(self) -> Array:
        mask: Array = self._line_up.tables.masks[0]
        # Autoreset hands the last mask to the policy, which must pick something.
        return np.ones_like(mask) if self.game.is_over else mask.copy()

    def render(self) -> Any:
        return self._renderer.render(lambda: self.game, self.seat)

    def close(self) -> None:
        self._renderer.screen.close()

    def _take_seats(self, game: State, preferred: int | None) -> None:
        if not self._seating.is_solo:
            self.seat, rng = self._seating.draw(self.np_random)
            self._line_up.draw_from(rng)
            if preferred is not None and self._seating.seat is None:
                self.seat = preferred
        self._line_up.tables.hold(game)
        self._seating.take_seats(_ONLY_TABLE, np.array([self.seat]))

    def _play_on(self, game: State, action: int | None = None) -> None:
        try:
            self._line_up.play_on(action)
        except AgentError as error:  # With one table, an agent's own error needs no wrapping.
            raise error.__cause__ or error from None
        if (seat := game.current_seat) is not None:
            self.seat = seat

    def _observe(self, game: State, forfeited: bool) -> tuple[Array, dict[str, Any]]:
        self._renderer.show(game, self.seat)
        if game.is_over:
            observation, won = game.observation(self.seat), self.seat in game.winners
        else:
            observation, won = self._line_up.tables.observations[0].copy(), False
        mask = self.action_masks()
        return observation, {
            "action_mask": mask,
            "seat": self.seat,
            "players": self._seating.players[0].copy(),
            "illegal_action": forfeited,
            "is_success": won,
        }

    def _legal(self) -> Array | None:
        return None if self._dealer.seat_to_act is None else self.action_masks()
