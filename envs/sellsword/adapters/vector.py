"""The Gymnasium vector environment, on one `Batch`."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from sellsword.adapters.parts.dealing import Dealer, reset_options
from sellsword.adapters.parts.learners import Learners
from sellsword.adapters.parts.other_seats import Seating
from sellsword.adapters.parts.rendering import Renderer
from sellsword.adapters.parts.settings import MAX_LIMIT, OnIllegal, parse_options
from sellsword.adapters.parts.spaces import ActionSpaces, observation_box
from sellsword.adapters.parts.sub_env import SubEnv
from sellsword.agents.loading import Others
from sellsword.engine.batch import Batch
from sellsword.engine.registry import find_game
from sellsword.engine.state import State
from sellsword.kernel.spec import GameSpec
from sellsword.seating.line_up import LineUp
from sellsword.support.arrays import Array, booleans
from sellsword.support.checks import InputError, any_seed, choice, integer, is_list, quote

_MODES = {mode.value.lower(): mode for mode in AutoresetMode}

Infos = dict[str, Any]


class SeatVectorEnv(VectorEnv[Array, Array, Array]):
    """Takes the arguments of the plain environment, and `autoreset_mode`, `max_episode_steps` and `threads`."""

    action_space: ActionSpaces

    def __init__(
        self,
        game: str | GameSpec,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        *,
        opponents: Others = None,
        teammates: Others = None,
        seat: int | None = None,
        on_illegal: str = "forfeit",
        render_all_hands: bool = False,
        max_episode_steps: int | None = None,
        threads: int = 1,
        **options: Any,
    ) -> None:
        spec = find_game(game)
        word = str(getattr(autoreset_mode, "value", autoreset_mode)).replace("-", "").replace("_", "")
        self.autoreset_mode = _MODES[choice(word, "autoreset_mode", _MODES)]
        self._dealer = Dealer(spec, parse_options(spec, options))
        self.renderer = Renderer(spec, render_mode, render_all_hands)
        self.render_mode = self.renderer.mode
        self.metadata = {"autoreset_mode": self.autoreset_mode, **self.renderer.metadata}
        is_limited = max_episode_steps not in (None, -1)  # Both mean no limit to `gymnasium.make`.
        limit = integer(max_episode_steps, "max_episode_steps", 1, MAX_LIMIT) if is_limited else -1
        self._batch = Batch(spec, num_envs, 0, threads, **options)
        self._seating = seating = Seating(
            LineUp(self._batch, []), self._dealer.options.num_players, opponents, teammates, seat
        )
        self._learners = Learners(self._batch, seating, OnIllegal(on_illegal), limit, bool(self.render_mode))

        self.option_names = tuple(spec.options.model_fields)
        self.num_envs = len(self._batch)
        self.single_observation_space = observation_box(spec)
        self.single_action_space = spaces.Discrete(len(spec.actions))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = ActionSpaces(np.full(self.num_envs, len(spec.actions)))
        self.action_space.legal = self.action_masks
        # The tables whose final observation was the last one handed out. Their next game is already waiting.
        self._showing_final = np.zeros(self.num_envs, np.bool_)
        self._everywhere = ~self._showing_final

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.action_space.legal = self.action_masks

    @property
    def player_names(self) -> list[str]:
        """What the numbers in `infos["players"]` stand for."""
        return list(self._seating.roster.names)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Array, Infos]:
        """One seed serves all tables. With a list, each table plays what the plain environment does with its seed.

        `options` may hold a `reset_mask`, and a `position` for all tables or a list with one, or None, for each.
        """
        given = reset_options(options, "position", "reset_mask")
        where = booleans(given.get("reset_mask", self._everywhere), "reset_mask", self.num_envs)
        positions = enumerate(self._one_each(given.get("position"), "positions"))
        starts = {
            table: game for table, one in positions if where[table] and (game := self._dealer.set_up(one))
        }
        with self._batch.lock:
            if "reset_mask" in given and not (self._learners.is_dealt or where.all()):
                raise InputError("reset all tables once, before a reset_mask leaves some out")
            if is_list(seed) or ("reset_mask" in given and seed is not None):
                self._learners.reset(self._seed_by_table(seed, where), where, starts)
            elif "reset_mask" in given and self._learners.is_dealt:
                anew = where & (~self._showing_final | np.isin(np.arange(self.num_envs), list(starts)))
                self._learners.reset(self._random_seed(), anew, starts)
            else:
                super().reset(seed=None if seed is None else any_seed(seed))
                deals = self._random_seed()
                self._learners.draw_from(np.random.default_rng(self._random_seed()))
                self._learners.reset(deals, where, starts)
            self._showing_final = self._showing_final & ~where
            return self._observe()

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Infos]:
        with self._batch.lock:
            if self.autoreset_mode == AutoresetMode.DISABLED and self._showing_final.any():
                table = self._showing_final.argmax()
                raise InputError(
                    f"the game at table {table} is over: reset it, with a reset_mask in the options"
                )
            rewards, terminated, truncated = self._learners.step(actions, ~self._showing_final)
            ended = terminated | truncated
            if self.autoreset_mode != AutoresetMode.SAME_STEP:
                self._showing_final = ended
            observations, infos = self._observe()
            if self.autoreset_mode == AutoresetMode.SAME_STEP and ended.any():
                infos |= self._final_infos(ended)
            return observations, rewards, terminated, truncated, infos

    def set_opponents(self, agents: Others, tables: Sequence[int] | None = None) -> None:
        """The agents in the other seats, teammates too, from the next game on: at `tables`, or else at all."""
        where = np.full(self.num_envs, tables is None)
        if tables is not None:
            if not is_list(tables):
                raise InputError(f"tables must be a list of tables' numbers, not {quote(tables)}")
            where[[integer(table, "a table", 0, self.num_envs - 1) for table in tables]] = True
        with self._batch.lock:
            self._learners.replace_others(agents, where, self._showing_final)

    def action_masks(self) -> Array:
        """The masks of the observations last handed out. Beside a final one, any action will do, and is ignored."""
        return np.where(self._showing_final[:, None], self._learners.finals.masks, self._batch.masks)

    def shown_game(self, table: int) -> tuple[State, int]:
        """The game behind a table's last observation, and the learner's seat in it."""
        finals = self._learners.finals
        if not self._learners.is_dealt:
            raise InputError("no games have been dealt: call reset() first")
        if self._showing_final[table] and finals.games:
            return finals.games[table], int(finals.seats[table])
        return self._batch.game(table), int(self._batch.seats[table])

    @cached_property
    def envs(self) -> list[SubEnv]:
        return [SubEnv(self, table) for table in range(self.num_envs)]

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each table's method of that name is called. Any other attribute is read."""
        if name == "action_masks":
            return tuple(self.action_masks(*args, **kwargs))
        if name == "set_opponents":  # Tables that share an agent are served by one call to it.
            self.set_opponents(*args, **kwargs)
            return (None,) * self.num_envs
        found = (env.get_wrapper_attr(name) for env in self.envs)
        return tuple(value(*args, **kwargs) if callable(value) else value for value in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        is_one_value = isinstance(values, np.ndarray)
        each = [values] * self.num_envs if is_one_value else self._one_each(values, "values")
        for env, value in zip(self.envs, each, strict=True):
            env.set_wrapper_attr(name, value)

    def render(self) -> tuple[Any, ...]:
        return self.call("render")

    def close_extras(self, **kwargs: Any) -> None:
        self.renderer.screen.close()

    def _seed_by_table(self, seed: Any, where: Array) -> list[int]:
        first = None if is_list(seed) else any_seed(seed)
        listed = self._one_each(seed, "seeds") if first is None else range(first, first + self.num_envs)
        given = [None if one is None else any_seed(one) for one in listed]
        if None not in given:
            super().reset(seed=int(np.random.SeedSequence(given).generate_state(1)[0]))  # type: ignore[arg-type]
        seeds = [self._random_seed() if one is None else one for one in given]
        self._learners.draw_by_table(
            {table: np.random.default_rng(seeds[table]) for table in where.nonzero()[0].tolist()}
        )
        return seeds

    def _random_seed(self) -> int:
        return int(self.np_random.integers(2**63))

    def _one_each(self, values: Any, what: str) -> Sequence[Any]:
        if is_list(values) and len(values) != self.num_envs:
            raise InputError(f"there are {len(values)} {what}, for {self.num_envs} tables")
        return values if is_list(values) else [values] * self.num_envs

    def _observe(self) -> tuple[Array, Infos]:
        batch, finals, final = self._batch, self._learners.finals, self._showing_final
        if self.render_mode == "human":
            self.render()
        observations, masks, seats = batch.observations.copy(), batch.masks.copy(), batch.seats.copy()
        players = self._seating.players.copy()
        if len(rows := final.nonzero()[0]):
            observations[rows], masks[rows] = finals.observations[rows], finals.masks[rows]
            seats[rows], players[rows] = finals.seats[rows], finals.players[rows]
        infos = {
            "action_mask": masks,
            "seat": seats,
            "players": players,
            "illegal_action": finals.forfeited & final,
            "is_success": finals.won & final,
        }
        return observations, _present(infos, self._everywhere)

    def _final_infos(self, ended: Array) -> Infos:
        finals, observations = self._learners.finals, np.full(self.num_envs, None)
        for table in ended.nonzero()[0]:
            observations[table] = finals.observations[table].copy()
        info = {
            "action_mask": finals.masks * ended[:, None],
            "seat": finals.seats * ended,
            "players": finals.players * ended[:, None],
            "illegal_action": finals.forfeited & ended,
            "is_success": finals.won & ended,
        }
        return _present({"final_obs": observations, "final_info": _present(info, ended)}, ended)


def _present(values: Infos, where: Array) -> Infos:
    """Gymnasium pairs each key with `_key`, which says at which tables it holds."""
    return values | {f"_{key}": where.copy() for key in values}
