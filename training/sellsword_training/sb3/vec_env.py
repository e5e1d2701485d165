"""A Stable-Baselines3 vector environment on one `Batch`, for a stock `MaskablePPO`."""

from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from sellsword.adapters.vector import SeatVectorEnv
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, quote


class SB3VecEnv(VecEnv):
    """Takes the arguments of the plain Gymnasium environment, and `threads`."""

    def __init__(
        self, game: str | GameSpec, num_envs: int, seed: int | None = None, **arguments: Any
    ) -> None:
        self._envs = envs = SeatVectorEnv(game, num_envs, "SameStep", **arguments)
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        if seed is not None:
            self.seed(seed)

    def reset(self) -> Array:
        observations, _ = self._envs.reset(seed=self._seeds[0])
        self._reset_seeds()
        self._lengths = np.zeros(self.num_envs, np.int64)
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, extra = self._envs.step(self._actions)
        ended = terminated | truncated
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for table in np.flatnonzero(ended):
            infos[table] = {
                "terminal_observation": extra["final_obs"][table],
                "episode": {"r": float(rewards[table]), "l": int(self._lengths[table])},
                "TimeLimit.truncated": bool(truncated[table]),
                "illegal_action": bool(extra["final_info"]["illegal_action"][table]),
            }
        self._lengths[ended] = 0
        return observations, rewards.astype(np.float32), ended, infos

    def action_masks(self) -> Array:
        return self._envs.action_masks()

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **_: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise InputError(f"the only method for each table is action_masks, not {quote(method_name)}")
        return list(self.action_masks()[list(self._get_indices(indices))])

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self._envs, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise InputError(f"can't set {quote(attr_name)}: the tables are one batch, not separate environments")

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._envs.close()
