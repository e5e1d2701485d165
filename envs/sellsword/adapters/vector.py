"""The Gymnasium vector environment, on one `Batch`."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from sellsword.adapters.referee import observation_box
from sellsword.adapters.seats import LearnerSeats, Outcome
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, choice, is_list, seed_or_random

_MODES = {"nextstep": AutoresetMode.NEXT_STEP, "samestep": AutoresetMode.SAME_STEP}

Infos = dict[str, Any]


class SeatVectorEnv(VectorEnv[Array, Array, Array]):
    """Takes the arguments of the plain environment, and `autoreset_mode` and `threads`. It does not render."""

    def __init__(
        self,
        game: str | GameSpec,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: None = None,
        **arguments: Any,
    ) -> None:
        if render_mode is not None:
            raise InputError('the native vector environment does not render: use vectorization_mode="sync"')
        word = str(getattr(autoreset_mode, "value", autoreset_mode)).replace("-", "").replace("_", "")
        mode = _MODES[choice(word, "autoreset_mode", _MODES)]
        self.metadata = {"autoreset_mode": mode, "render_modes": []}
        self._seats = LearnerSeats(game, num_envs, **arguments)
        self._batch = batch = self._seats.batch
        self.num_envs = len(batch)
        self.single_observation_space = observation_box(batch.spec)
        self.single_action_space = spaces.Discrete(len(batch.spec.actions))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        # In next-step mode, the tables whose final observation was the last one handed out.
        self._showing_final = np.zeros(self.num_envs, np.bool_)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Array, Infos]:
        """One seed serves all tables. A list has one for each, as `new_game` takes it."""
        if options and "reset_mask" in options:
            raise InputError("tables reset by themselves here, so reset_mask is not supported")
        if is_list(seed):
            self._batch.reset(seed)  # Refuses bad seeds before the generator is touched.
            super().reset(seed=int(np.random.SeedSequence([*map(int, seed)]).generate_state(1)[0]))
        else:
            super().reset(seed=None if seed is None else seed_or_random(seed))
            seed = int(self.np_random.integers(2**63))
        self._seats.reset(seed, np.random.default_rng(self.np_random.integers(2**63)))
        self._showing_final = np.zeros(self.num_envs, np.bool_)
        return self._batch.observations.copy(), self._infos(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Infos]:
        outcome = self._seats.step(actions, ~self._showing_final)
        observations, ended = self._batch.observations.copy(), outcome.ended
        if self.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP:
            self._showing_final = ended
            observations[ended] = outcome.final_observations[ended]
            infos = self._infos(outcome.forfeited)
            infos["seat"][ended] = outcome.final_seats[ended]
        else:
            infos = self._infos(np.zeros(self.num_envs, np.bool_)) | (_finals(outcome) if ended.any() else {})
        return observations, outcome.rewards, outcome.terminated, outcome.truncated, infos

    def action_masks(self) -> Array:
        """For the observations last handed out. Beside a final one, any action will do, and is ignored."""
        masks = self._batch.masks.copy()
        masks[self._showing_final] = 1
        return masks

    def call(self, name: str) -> tuple[Array, ...]:
        """`call("action_masks")`, as Gymnasium's own vector environments answer it."""
        choice(name, "method", ["action_masks"])
        return tuple(self.action_masks())

    def _infos(self, forfeited: Array) -> Infos:
        values = {
            "action_mask": self.action_masks(),
            "seat": self._batch.seats.copy(),
            "illegal_action": forfeited,
        }
        return _present(values, np.ones(self.num_envs, np.bool_))


def _finals(outcome: Outcome) -> Infos:
    observations = np.full(len(outcome.ended), None)
    for table in np.flatnonzero(outcome.ended):
        observations[table] = outcome.final_observations[table].copy()
    info = _present({"seat": outcome.final_seats, "illegal_action": outcome.forfeited}, outcome.ended)
    return _present({"final_obs": observations, "final_info": info}, outcome.ended)


def _present(values: Infos, where: Array) -> Infos:
    """Gymnasium pairs each key with `_key`, which says at which tables it holds."""
    return {**values, **{f"_{key}": where.copy() for key in values}}
