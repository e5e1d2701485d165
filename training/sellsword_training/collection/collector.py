"""Playing a batch of tables to collect what PPO learns from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sellsword.agents.line_up import CALLER
from sellsword.agents.neural import log_probs, sample
from sellsword.support.arrays import Array
from sellsword_training.collection.advantages import Trajectories
from sellsword_training.collection.opponents import Opponents

Policy = Callable[[Array], tuple[Array, Array]]  # From observations to logits and values.


@dataclass(frozen=True)
class Experience:
    """Arrays by place, of which the `closed` places can be learnt from."""

    closed: Array
    observations: Array
    masks: Array
    actions: Array
    log_probs: Array
    values: Array
    advantages: Array

    def with_largest_advantages(self, share: float) -> Self:
        """Only that share of the closed decisions whose advantages are largest, for good or ill."""
        sizes = np.abs(self.advantages[self.closed])
        return replace(self, closed=self.closed[sizes >= np.quantile(sizes, 1 - share, method="lower")])


class Collector:
    """A decision that is still open at the end of one rollout is carried over to the start of the next.

    The policy gets each observation followed by the `secret_columns` of the other seats' observations.
    """

    def __init__(
        self,
        opponents: Opponents,
        policy: Policy,
        most_steps: int,
        gamma: float,
        gae_lambda: float,
        stage_reward: float = 0.0,
        secret_columns: Sequence[int] = (),
    ) -> None:
        self._opponents, self._policy, self._secret_columns = opponents, policy, list(secret_columns)
        self._gamma, self._gae_lambda, self._stage_reward = gamma, gae_lambda, stage_reward
        self._batch = batch = opponents.batch
        self._secrets_size = (batch.spec.max_players - 1) * len(secret_columns)
        # A team shares its reward, so all its decisions at a table form one stream.
        self._streams = 1 if batch.spec.cooperative else batch.spec.max_players
        capacity = len(batch) * (most_steps + self._streams)
        self._trajectories = Trajectories(len(batch), self._streams, capacity)
        self._observations = np.zeros((capacity, batch.spec.layout.size + self._secrets_size), np.float32)
        self._masks = np.zeros((capacity, len(batch.spec.actions)), np.int8)
        self._actions = np.zeros(capacity, np.int64)
        self._log_probs = np.zeros(capacity, np.float32)
        self.carried = self._open_decisions()

    def collect(
        self, steps: int, shaping: float, rng: np.random.Generator
    ) -> tuple[Experience, dict[str, float]]:
        """Play `steps` decisions at every table. Also returns figures for the log."""
        batch, line_up, trajectories = self._batch, self._opponents.line_up, self._trajectories
        line_up.draw_from(rng)
        self._take_over(self.carried)
        everywhere, actions = np.ones(len(batch), np.bool_), np.zeros(len(batch), np.int64)
        progress = batch.progress() if shaping else None
        stages = batch.stages() if self._stage_reward else None
        ended, truncated = 0, 0
        for _ in range(steps):
            line_up.choose(actions)
            self._act(actions, line_up.acting() == CALLER, rng)
            ended_at = line_up.step(actions, np.arange(len(batch)))

            over = batch.terminated | batch.truncated
            trajectories.pay(over, batch.rewards[over, : self._streams])
            if progress is not None:
                before, progress = progress, batch.progress()
                gain = np.where(over, batch.progress(final=True), progress) - before
                trajectories.pay(everywhere, shaping * gain[:, None])
            if stages is not None:
                before, stages = stages, batch.stages()
                trajectories.pay((stages != before) & ~over, np.array(self._stage_reward))
            trajectories.end_games(batch.terminated, batch.truncated)
            self._opponents.draw_line_ups(ended_at, rng)
            ended, truncated = ended + int(over.sum()), truncated + int(batch.truncated.sum())

        self._opponents.dismiss_old_snapshots()
        closed, advantages = trajectories.advantages(self._gamma, self._gae_lambda)
        self.carried = self._open_decisions()
        experience = Experience(
            closed,
            self._observations,
            self._masks,
            self._actions,
            self._log_probs,
            trajectories.values,
            advantages,
        )
        return experience, {
            "rollout/games": ended,
            "rollout/truncated": truncated,
            "rollout/learnt": len(closed),
        }

    def _act(self, actions: Array, own: Array, rng: np.random.Generator) -> None:
        batch, first = self._batch, self._trajectories.size
        forced = own & (batch.num_legal == 1)
        actions[forced] = batch.masks[forced].argmax(axis=1)
        tables = np.flatnonzero(own & ~forced)
        observations = self._observations[first : first + len(tables)]
        if self._secret_columns:
            np.concatenate([batch.observations[tables], self._secrets(own & ~forced)], 1, out=observations)
        else:  # Gather straight into the buffer. "clip" spares NumPy a temporary copy.
            batch.observations.take(tables, 0, observations, "clip")
        logits, values = self._policy(observations)
        places = self._trajectories.add(tables, batch.seats[tables] % self._streams, values)
        self._masks[places] = batch.masks[tables]
        self._actions[places], self._log_probs[places] = sample(batch.spec, logits, self._masks[places], rng)
        actions[tables] = self._actions[places]

    def _secrets(self, where: Array) -> Array:
        """What the critic sees of the other seats, clockwise from the one to act. Absent seats are zero."""
        batch, columns, seated = self._batch, self._secret_columns, self._batch.num_players
        secrets = np.zeros((where.sum(), batch.spec.max_players - 1, len(columns)), np.float32)
        for places in range(1, seated.max()):
            exists = places < seated
            theirs = batch.observations_of((batch.seats + places) % seated, where & exists)
            secrets[exists[where], places - 1] = theirs[:, columns]
        return secrets.reshape(len(secrets), self._secrets_size)

    def _open_decisions(self) -> dict[str, Array]:
        tables, streams, places = self._trajectories.open_decisions()
        return {
            "tables": tables,
            "streams": streams,
            "observations": self._observations[places],
            "masks": self._masks[places],
            "actions": self._actions[places],
            "rewards": self._trajectories.rewards[places],
        }

    def _take_over(self, carried: Mapping[str, Array]) -> None:
        """The policy has been updated since, so these decisions are judged again: every ratio starts at 1."""
        logits, values = self._policy(carried["observations"])
        self._trajectories.clear()
        places = self._trajectories.add(carried["tables"], carried["streams"], values)
        self._trajectories.rewards[places] = carried["rewards"]
        self._observations[places], self._masks[places] = carried["observations"], carried["masks"]
        self._actions[places] = carried["actions"]
        if len(logits):
            logs = log_probs(logits, carried["masks"])
            self._log_probs[places] = logs[np.arange(len(logits)), carried["actions"]]
