"""One table of a vector environment, for the tools that ask each sub-environment in turn."""

from typing import Any, cast

from sellsword.adapters.parts.spaces import ActionSpace
from sellsword.agents.loading import Others
from sellsword.engine.state import State
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, quote

_SHARED = ("render_mode", "metadata", "spec", "np_random", "np_random_seed", "player_names")
_FIXED = (*_SHARED, "observation_space", "action_space", "on_illegal")


class NoSuchAttributeError(InputError, AttributeError):
    """Tools find out what an environment has by catching `AttributeError`."""


class SubEnv:
    """It reads like the plain environment. Stepping and resetting are the vector environment's."""

    def __init__(self, envs: Any, table: int) -> None:
        """`envs` is the vector environment."""
        self._envs, self._table = envs, table
        self.observation_space = envs.single_observation_space
        self.action_space = ActionSpace(envs.action_space.nvec[table])
        self.action_space.legal = self.action_masks

    def __getattr__(self, name: str) -> Any:
        if name not in _SHARED:
            raise NoSuchAttributeError(f"a table of a vector environment has no attribute {quote(name)}")
        return getattr(self._envs, name)

    @property
    def unwrapped(self) -> "SubEnv":
        return self

    @property
    def game(self) -> State:
        return cast(State, self._envs.shown_game(self._table)[0])

    @property
    def seat(self) -> int:
        return int(self._envs.shown_game(self._table)[1])

    def action_masks(self) -> Array:
        mask: Array = self._envs.action_masks()[self._table]
        return mask

    def set_opponents(self, agents: Others) -> None:
        self._envs.set_opponents(agents, [self._table])

    def render(self) -> Any:
        return self._envs.renderer.render(lambda: self.game, self.seat)

    def get_wrapper_attr(self, name: str) -> Any:
        return getattr(self, name)

    def set_wrapper_attr(self, name: str, value: Any) -> None:
        """A caller may label a table. What the tables share is fixed."""
        if name in ("opponents", "teammates"):
            raise InputError(f"can't set {quote(name)} for a table: call set_opponents")
        if name in _FIXED or hasattr(SubEnv, name) or name in self._envs.option_names:
            raise InputError(f"can't set {quote(name)} for a table: it is fixed when the environment is made")
        setattr(self, name, value)
