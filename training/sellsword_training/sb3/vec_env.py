"""A Stable-Baselines3 vector environment on one `Batch`, for a stock `MaskablePPO`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from sellsword.adapters.parts.sub_env import SubEnv
from sellsword.adapters.vector import Infos, SeatVectorEnv
from sellsword.agents.loading import Others
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import any_seed


class SB3VecEnv(VecEnv):
    """Many tables for SB3. It takes the Gymnasium environment's arguments, `max_episode_steps` and `threads`."""

    def __init__(
        self, game: str | GameSpec, num_envs: int, seed: int | None = None, **arguments: Any
    ) -> None:
        self._envs = envs = SeatVectorEnv(game, num_envs, "SameStep", **arguments)
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata = {**envs.renderer.metadata, **self.metadata}
        self._lengths = np.zeros(self.num_envs, np.int64)
        if seed is not None:
            self.seed(seed)

    def __repr__(self) -> str:
        return f"<SB3VecEnv: {self.num_envs:,} tables>"

    def seed(self, seed: int | None = None) -> Sequence[None]:
        """One seed serves the whole batch, so no table has a seed of its own to report."""
        super().seed(None if seed is None else any_seed(seed))
        return [None] * self.num_envs

    def reset(self) -> Array:
        keys = dict.fromkeys(key for options in self._options for key in options)
        options = {key: [own.get(key) for own in self._options] for key in keys}
        observations, infos = self._envs.reset(seed=self._seeds[0], options=options)
        self._reset_seeds()
        self._reset_options()
        self._lengths.fill(0)
        self.reset_infos = _by_table(infos)
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, extra = self._envs.step(self._actions)
        ended, infos = terminated | truncated, _by_table(extra)
        self._lengths += 1
        for table in ended.nonzero()[0].tolist():
            self.reset_infos[table] = infos[table]
            infos[table] = {
                **_by_table(extra["final_info"], slice(table, table + 1))[0],
                "terminal_observation": extra["final_obs"][table],
                "episode": {"r": float(rewards[table]), "l": int(self._lengths[table])},
                "TimeLimit.truncated": bool(truncated[table] and not terminated[table]),
            }
        self._lengths[ended] = 0
        return observations, rewards.astype(np.float32), ended, infos

    @property
    def player_names(self) -> list[str]:
        """What the numbers in `info["players"]` stand for."""
        return self._envs.player_names

    def action_masks(self) -> Array:
        """The legal actions of the learner at each table."""
        return self._envs.action_masks()

    def set_opponents(self, agents: Others, indices: VecEnvIndices = None) -> None:
        """Set the agents in the other seats, teammates too, from each table's next game on."""
        self._envs.set_opponents(
            agents, [range(self.num_envs)[table] for table in self._get_indices(indices)]
        )

    def get_images(self) -> Sequence[Array | None]:
        return self._envs.render()

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **method_kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks":  # MaskablePPO asks on every step.
            return list(self.action_masks()[list(self._get_indices(indices))])
        if method_name == "set_opponents":  # Tables that share an agent are served by one call to it.
            self.set_opponents(*method_args, **method_kwargs, indices=indices)  # type: ignore[misc]
            return [None for _ in self._get_indices(indices)]
        return [method(*method_args, **method_kwargs) for method in self.get_attr(method_name, indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [env.get_wrapper_attr(attr_name) for env in self._tables(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        for env in self._tables(indices):
            env.set_wrapper_attr(attr_name, value)

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._envs.close()

    def _tables(self, indices: VecEnvIndices) -> list[SubEnv]:
        return [self._envs.envs[table] for table in self._get_indices(indices)]


def _by_table(infos: Infos, rows: slice = slice(None)) -> list[Infos]:
    """Gymnasium's arrays by key, as the plain environment's info for each table."""
    seats, illegal, won = (infos[key][rows].tolist() for key in ("seat", "illegal_action", "is_success"))
    masks, players = infos["action_mask"][rows], infos["players"][rows]
    return [
        {
            "action_mask": mask,
            "seat": seat,
            "players": at_table,
            "illegal_action": bad,
            "is_success": win,
            "TimeLimit.truncated": False,
        }
        for mask, seat, at_table, bad, win in zip(masks, seats, players, illegal, won, strict=True)
    ]
