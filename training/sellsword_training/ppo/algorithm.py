"""`SelfPlayPPO`: the loop of rollouts and updates, the loss, and the schedules."""

from typing import Self

import torch
from stable_baselines3.common.type_aliases import MaybeCallback
from torch import Tensor, nn

from sellsword.support.checks import InputError, quote
from sellsword_training.ppo.base import SelfPlayBase
from sellsword_training.ppo.building import seeded_torch
from sellsword_training.ppo.data_parallel import (
    add_up_gradients,
    mean_over_workers,
    standardised,
    take_first_weights,
)
from sellsword_training.ppo.frozen import on_device
from sellsword_training.ppo.policy import parameters_of
from sellsword_training.ppo.rollout import Minibatch
from sellsword_training.ppo.threads import torch_threads


class SelfPlayPPO(SelfPlayBase):
    """PPO in self-play. `config` is a recipe's name, file or settings, and `settings` replace its own.

    Override `loss` to change what is learnt. `network` is the torch module. Training plays the `collector`'s
    tables. `env` is the recipe's table, with one learner among the default opponents, for SB3's evaluations.
    """

    def learn(  # type: ignore[override]
        self,
        total_timesteps: int | None = None,
        callback: MaybeCallback = None,
        log_interval: int | None = 1,
        tb_log_name: str = "SelfPlayPPO",
        reset_num_timesteps: bool = True,
        use_masking: bool = True,
        progress_bar: bool = False,
    ) -> Self:
        """Train for so many steps, by default the recipe's `total_steps`. The schedules stretch over them."""
        if not use_masking:
            raise InputError("use_masking can't be False: the games refuse illegal actions")
        total_timesteps, callback = self._setup_learn(
            total_timesteps, callback, reset_num_timesteps, tb_log_name, progress_bar
        )
        callback.on_training_start(locals(), globals())
        self._take_snapshot_if_due()  # The last update of an earlier call took none.
        take_first_weights(self.policy, self.workers, must_agree=False)
        iteration, goes_on = 0, True
        with torch_threads(self._threads):
            while goes_on and self.num_timesteps < total_timesteps:
                before, iteration = self.steps, iteration + 1
                self._follow_schedules(total_timesteps)
                if not self.collect_rollouts(self.env, callback, self.rollout_buffer, self.n_steps):
                    break
                with seeded_torch(self._own_seed ^ self.steps, self.device):  # For dropout and the like.
                    self.train()
                if not all(weights.isfinite().all() for weights in self.policy.parameters()):
                    own = "" if type(self).loss is SelfPlayPPO.loss else "see if your loss gives NaN, or "
                    raise InputError(
                        f"training diverged after {before:,} steps: {own}lower the learning_rate"
                    )
                take_first_weights(self.policy, self.workers, must_agree=True)
                if self.num_timesteps < total_timesteps:
                    self._take_snapshot_if_due()
                if log_interval and iteration % log_interval == 0:
                    self.dump_logs(iteration)
                goes_on = self.after_update()
        self._follow_teacher(total_timesteps)
        callback.on_training_end()
        return self

    def train(self) -> None:
        """Make one update: a gradient step on `loss` for each minibatch of each epoch."""
        rollout, optimiser = self.rollout_buffer, self.policy.optimizer
        self._adopt_added_layers()
        self.policy.set_training_mode(True)
        self._update_learning_rate(optimiser)
        for minibatch in (one for _ in range(self.n_epochs) for one in rollout.get(self.batch_size)):
            loss = self.loss(minibatch)
            if not isinstance(loss, Tensor) or loss.numel() != 1:
                given = f"one of shape {tuple(loss.shape)}" if isinstance(loss, Tensor) else quote(loss)
                raise InputError(f"loss must return a tensor of one number, not {given}")
            self.record(loss=loss)
            if self._has_gone_too_far(minibatch):
                break
            optimiser.zero_grad()
            (loss * minibatch.share).backward()
            add_up_gradients(parameters_of(optimiser), self.workers)
            nn.utils.clip_grad_norm_(self.policy.parameters(), self.max_grad_norm)
            optimiser.step()
        if self._figures:  # A very small rollout may have too few decisions for a minibatch.
            self.record(explained_variance=rollout.explained_variance())
        self._log_figures()
        self._refuse_untrained_layers()

    def loss(self, minibatch: Minibatch) -> Tensor:
        """PPO's clipped loss, with those of the value, the entropy, and any barrier or teacher."""
        advantages, mean = minibatch.advantages, minibatch.mean
        if self.normalize_advantage:
            advantages = standardised(advantages, minibatch.weights, self.workers)
        values, by_action, entropy = self.policy.evaluate_all_actions(
            minibatch.observations, minibatch.masks, minibatch.history, minibatch.secrets
        )
        log_probs = by_action.gather(1, minibatch.actions[:, None]).flatten()
        log_ratio = log_probs - minibatch.log_probs
        ratio, clip = log_ratio.exp(), self._scheduled(self.clip_range)
        policy_loss = -mean(torch.min(advantages * ratio, advantages * ratio.clamp(1 - clip, 1 + clip)))
        if self.clip_range_vf is not None:
            value_clip = self._scheduled(self.clip_range_vf)
            values = minibatch.values + (values - minibatch.values).clamp(-value_clip, value_clip)
        value_loss, entropy_loss = mean((values - minibatch.returns).square()), -mean(entropy)
        self.record(
            policy_gradient_loss=policy_loss,
            entropy_loss=entropy_loss,
            value_loss=value_loss,
            approx_kl=mean(ratio.detach() - 1 - log_ratio.detach()),
            clip_fraction=mean(((ratio.detach() - 1).abs() > clip).float()),
        )
        loss = policy_loss + self.ent_coef * entropy_loss + self.vf_coef * value_loss
        if self.recipe.log_barrier:
            barrier_loss = -mean((by_action * minibatch.masks).sum(dim=1) / minibatch.masks.sum(dim=1))
            self.record(barrier_loss=barrier_loss)
            loss = loss + self.recipe.log_barrier * self._current_progress_remaining * barrier_loss
        if self._teacher_weight:
            teacher_loss = -mean(by_action.gather(1, minibatch.advice[:, None]).flatten())
            self.record(teacher_loss=teacher_loss)
            loss = loss + self._teacher_weight * teacher_loss
        return loss

    def _has_gone_too_far(self, minibatch: Minibatch) -> bool:
        if self.target_kl is None:
            return False
        if "approx_kl" not in self._figures:
            raise InputError("target_kl needs a loss that calls self.record(approx_kl=...)")
        divergence = mean_over_workers(self._figures["approx_kl"][-1], minibatch.share, self.workers)
        return divergence > 1.5 * self.target_kl

    def _follow_schedules(self, total_timesteps: int) -> None:
        """Set the schedules as a rollout starts, so that the last update still has a learning rate."""
        recipe, done = self.recipe, self.num_timesteps / total_timesteps
        self._update_current_progress_remaining(self.num_timesteps, total_timesteps)
        if self.ent_coef == self._planned_entropy:  # One that the user has set stays, as in SB3.
            self.ent_coef = self._planned_entropy = _interpolate(recipe.entropy, recipe.final_entropy, done)
        self.collector.opponents.first_entries_rest = done >= recipe.opponents_until
        self._follow_teacher(total_timesteps)
        self.collector.shaping = _interpolate(recipe.shaping, recipe.final_shaping, done)
        if (options := recipe.table_options(done)) != self._options:
            self._options = options
            self.collector.batch.set_options(**self._options_by_table())

    def _follow_teacher(self, total_timesteps: int) -> None:
        """Its weight never rises, so neither a longer run nor another call of `learn` brings it back."""
        recipe, played = self.recipe, self.steps - self._loaded_steps
        if recipe.teacher:
            planned = played + max(total_timesteps - self.num_timesteps, 0)
            self.taught_share = max(self.taught_share, played / max(planned, 1))
            self._teacher_weight = recipe.teacher_weight * max(
                0, 1 - self.taught_share / recipe.teacher_until
            )
            self.collector.is_taught = self._teacher_weight > 0

    def _take_snapshot_if_due(self) -> None:
        if passes_a_multiple(self._snapshots_until, self.steps, self.recipe.snapshot_every):
            self.collector.opponents.add_snapshot(self.steps, on_device(self.agent(), self.device))
        self._snapshots_until = self.steps


def passes_a_multiple(before: int, after: int, every: int) -> bool:
    return after // every > before // every


def _interpolate(start: float, end: float | None, done: float) -> float:
    return start if end is None else start + (end - start) * done
