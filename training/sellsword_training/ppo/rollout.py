"""A collector's decisions as SB3's rollout buffer, and the minibatches that a loss gets from it."""

import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from stable_baselines3.common.utils import explained_variance
from torch import Tensor

from sellsword.support.arrays import Array
from sellsword.support.checks import InputError
from sellsword_training.collection.decisions import Decisions, hidden_at
from sellsword_training.distributed.workers import Workers
from sellsword_training.ppo.policy import to_device
from sellsword_training.ppo.selection import largest, sampled
from sellsword_training.recipes.recipe import Recipe

# One decision in this many is learnt without the secrets, so that a checkpoint's value can do without them.
_BLIND_EVERY = 8


class Minibatch:
    """Tensors with a row for each decision.

    - `observations`, `masks` (booleans), `history` (None unless the recipe has one): what the seat saw.
    - `actions`, `log_probs`, `values`: what the policy made of that, when it played.
    - `advice`: what the recipe's teacher would have played, while it is asked. Otherwise it is the action.
    - `advantages`, `returns`: along the seat's own decisions.
    - `weights`: what each row stands for, or None unless `learn_share` took a sample. `mean` applies them.
    - `hidden`: the other seats' observations, of shape (rows, most seats - 1, size), clockwise from this seat.
    """

    def __init__(self, rollout: "Rollout", rows: Array, share: float = 1.0) -> None:
        self.share = share  # With several workers, the part of the whole minibatch that these rows are.
        decisions = rollout.decisions
        assert decisions is not None
        self._decisions, self._indices, self._device = decisions, rollout.indices[rows], rollout.device
        self.observations, self.masks = self._gather("observations"), self._gather("masks").view(torch.bool)
        self.history = self._gather("history").long() if decisions.columns["history"].size else None
        self.secrets = self._gather("secrets") if decisions.columns["secrets"].size else None
        if self.secrets is not None:
            self.secrets[::_BLIND_EVERY] = 0
        self.actions = to_device(rollout.actions[rows], self._device)
        self.log_probs = to_device(rollout.log_probs[rows], self._device)
        self.values = to_device(rollout.values[rows], self._device)
        self.advantages = to_device(rollout.advantages[rows], self._device)
        self.returns = to_device(rollout.returns[rows], self._device)
        self.weights = None if rollout.weights is None else to_device(rollout.weights[rows], self._device)
        # The same, as SB3 calls them.
        self.action_masks, self.old_log_prob, self.old_values = self.masks, self.log_probs, self.values

    def __repr__(self) -> str:
        return f"<Minibatch of {len(self):,} decisions>"

    def __len__(self) -> int:
        return len(self._indices)

    def mean(self, by_row: Tensor) -> Tensor:
        """What the mean would be over all the decisions that were played, and not only over these."""
        if by_row.shape != self.actions.shape:
            raise InputError(f"mean takes one number for each row, not the shape {tuple(by_row.shape)}")
        return (by_row if self.weights is None else self.weights * by_row).mean()

    @cached_property
    def advice(self) -> Tensor:
        """What the teacher would have played."""
        return to_device(self._decisions.columns["advice"][self._indices], self._device)

    @cached_property
    def hidden(self) -> Tensor:
        """The other seats' observations. They are worked out on first use."""
        states = self._decisions.columns["states"].take(self._indices, axis=0)
        return to_device(hidden_at(self._decisions.spec, states), self._device)

    def _gather(self, name: str) -> Tensor:
        column = torch.from_numpy(self._decisions.columns[name])
        return to_device(column.index_select(0, torch.from_numpy(self._indices)), self._device)


class Rollout(MaskableRolloutBuffer):
    """A rollout buffer with a row for each decision. Seats decide at their own pace, so tables have no axis."""

    decisions: Decisions | None
    weights: Array | None

    def __init__(
        self, *arguments: Any, recipe: Recipe, rng: np.random.Generator, workers: Workers, **keywords: Any
    ) -> None:
        super().__init__(*arguments, **keywords)
        self._recipe, self._rng, self._workers = recipe, rng, workers

    def __getattr__(self, name: str) -> Array:
        """Gather a large array only if a callback asks for it."""
        if name not in ("observations", "action_masks") or self.decisions is None:
            raise AttributeError(f"the rollout has no {name}")
        copied = self.decisions.columns[name.removeprefix("action_")].take(self.indices, axis=0)
        copied.flags.writeable = False  # A change would be lost.
        return copied

    def compute_returns_and_advantage(self, *_: Any, **__: Any) -> None:
        raise InputError("a rollout's advantages can't be worked out again: change them, and the returns")

    def reset(self) -> None:
        self.decisions, self.full, self.pos = None, False, 0

    def fill(self, decisions: Decisions) -> None:
        """Keep the recipe's `learn_share` of all the workers' decisions."""
        advantages, share = decisions.advantages(self.gamma, self.gae_lambda), self._recipe.learn_share
        if self._recipe.learn_from == "sample" and share < 1:
            rows, self.weights = sampled(advantages, decisions.log_probs, share, self._rng, self._workers)
        else:
            rows, self.weights = largest(advantages, share, self._workers), None
        self.decisions, self.indices = decisions, decisions.indices[rows]
        self.actions, self.log_probs = decisions.actions[rows], decisions.log_probs[rows]
        self.values, self.rewards = decisions.values[rows], decisions.rewards[rows]
        self._all_advantages, self.advantages = advantages, advantages[rows]
        self.returns, self.pos = self.values + self.advantages, len(rows)
        self.rewards.flags.writeable = False  # They are already in the advantages.

    def explained_variance(self) -> float:
        """Over all the decisions, since those that are kept are no fair sample."""
        assert self.decisions is not None
        return explained_variance(self.decisions.values, self.decisions.values + self._all_advantages)

    def get(self, batch_size: int | None = None) -> Iterator[Minibatch]:  # type: ignore[override]
        """Each worker gives its rows to every minibatch in proportion. There are none if one has fewer than two."""
        counts = self._workers.gather(self.pos)
        # Equal parts: a short last one would get a full step on a noisy gradient.
        parts = min(max(1, round(sum(counts) / (batch_size or max(sum(counts), 1)))), min(counts) // 2)
        if not parts and sum(counts) >= 2 * len(counts):
            warnings.warn(
                "an update was left out, as a worker had under two decisions: raise tables", stacklevel=1
            )
        if parts:
            for part, rows in enumerate(np.array_split(self._rng.permutation(self.pos), parts)):
                whole = sum(count // parts + (part < count % parts) for count in counts)
                yield Minibatch(self, rows, len(rows) / whole)
