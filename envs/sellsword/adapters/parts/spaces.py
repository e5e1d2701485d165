"""The environments' spaces. An action space keeps to the legal actions while its environment lives."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array


def observation_box(spec: GameSpec, copies: int = 1) -> spaces.Box:
    return spaces.Box(0.0, 1.0, (copies * spec.layout.size,), np.float32)


def observation_with_mask(spec: GameSpec) -> spaces.Dict:
    mask = spaces.Box(0, 1, (len(spec.actions),), np.int8)
    return spaces.Dict(observation=observation_box(spec), action_mask=mask)


class _Live:
    """Most tools sample without a mask. `legal` gives the one that holds now, or None if nobody is to act."""

    legal: Callable[[], Array | None] | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy, such as one that is stored with a model, holds no game and samples from all actions."""
        return {name: value for name, value in vars(self).items() if name != "legal"}


class ActionSpace(_Live, spaces.Discrete):
    def sample(self, mask: Array | None = None, probability: Array | None = None) -> Any:
        if mask is None and probability is None and self.legal:
            mask = self.legal()
        return super().sample(mask, probability)


class ActionSpaces(_Live, spaces.MultiDiscrete):
    """The action space of a vector environment."""

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if mask is None and probability is None and self.legal and (masks := self.legal()) is not None:
            return (masks + self.np_random.random(masks.shape)).argmax(axis=1)
        return super().sample(mask, probability)
