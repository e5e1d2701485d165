"""`SelfPlayPPO`: sb3-contrib's MaskablePPO, with its rollouts from a `Collector`."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import MaybeCallback
from stable_baselines3.common.utils import explained_variance
from torch import Tensor, nn
from torch.optim import Optimizer

from sellsword.agents.base import Agent
from sellsword.agents.networks.agent import NetworkAgent
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, integer, quote, whole
from sellsword.support.files import PathLike
from sellsword_training.collection.collector import Collector, Groups
from sellsword_training.ppo.building import build_network, find_device, seeded_torch
from sellsword_training.ppo.callbacks import TablesAsEnvs
from sellsword_training.ppo.files import file_to_save, save_agent, saved_file, saved_settings
from sellsword_training.ppo.frozen import Freezer, on_device
from sellsword_training.ppo.plan import Plan, make_plan
from sellsword_training.ppo.policy import Policy, parameters_of
from sellsword_training.ppo.rollout import Minibatch, Rollout
from sellsword_training.ppo.threads import torch_threads
from sellsword_training.recipes.recipe import MAX_STEPS, SNAPSHOTS, RecipeLike
from sellsword_training.sb3.vec_env import SB3VecEnv


class SelfPlayPPO(MaskablePPO):
    """`config` is a recipe's name, file or settings, and `settings` replace its own, as in `train`.

    Override `loss` to change what is learnt. `network` is the torch module. `env` is the recipe's table, with one
    learner among the default opponents, for SB3's tools to evaluate on: training plays the `collector`'s tables.
    """

    env: SB3VecEnv
    policy: Policy
    rollout_buffer: Rollout

    def __init__(
        self,
        config: RecipeLike | Plan,
        *,
        verbose: int = 0,
        tensorboard_log: str | None = None,
        **settings: Any,
    ) -> None:
        if isinstance(config, Plan) and settings:
            raise InputError(
                f"{type(self).__name__} can't set {', '.join(settings)} for a run, which stores its recipe: "
                "give that to train, or in the recipe"
            )
        plan = config if isinstance(config, Plan) else make_plan(config, settings)
        self.recipe = recipe = plan.recipe
        self.spec, device = recipe.spec, find_device(plan.device)
        self.steps = 0  # Played in all. Unlike `num_timesteps`, it is never reset.
        self.after_update: Callable[[], bool] = lambda: True  # It may stop `learn`, with False.
        self._threads = plan.threads or torch.get_num_threads()
        self._options, self._planned_entropy = recipe.table_options(done=0), recipe.entropy
        self._teacher_weight = 0.0
        self._figures: dict[str, list[Tensor]] = defaultdict(list)
        frozen = {id(agent): on_device(agent, device) for agent in plan.opponents}
        self.collector = Collector(
            self.spec,
            recipe.tables,
            recipe.seed,
            [
                *(frozen[id(agent)] for agent in plan.opponents),
                *[SNAPSHOTS] * recipe.opponents.count(SNAPSHOTS),
            ],
            recipe.opponent_share if recipe.opponents else 0,
            pool_snapshots=recipe.pool_snapshots,
            history=recipe.history,
            as_team=self.spec.cooperative,
            stage_reward=recipe.stage_reward,
            critic_sees=recipe.critic_sees,
            teacher=plan.teacher and on_device(plan.teacher, device),
            lean=type(self) is SelfPlayPPO,
            # On the CPU, torch's threads have the cores.
            threads=1 if device.type == "cpu" else self._threads,
            **self._options_by_table(),
        )
        super().__init__(
            Policy,
            SB3VecEnv(self.spec, recipe.tables, recipe.seed, **recipe.options),
            learning_rate=lambda remaining: recipe.learning_rate * remaining,
            n_steps=recipe.rollout_steps,
            batch_size=recipe.minibatch,
            n_epochs=recipe.epochs,
            gamma=recipe.gamma,
            gae_lambda=recipe.gae_lambda,
            clip_range=recipe.clip_range,
            ent_coef=recipe.entropy,
            vf_coef=recipe.value_weight,
            max_grad_norm=recipe.max_grad_norm,
            rollout_buffer_class=Rollout,
            rollout_buffer_kwargs={"learn_share": recipe.learn_share, "rng": self.collector.rng},
            tensorboard_log=tensorboard_log,
            policy_kwargs={"network": build_network(plan, self._threads).to(device), "recipe": recipe},
            verbose=verbose,
            device=device,
        )
        self.seed = recipe.seed  # Given any earlier, SB3 would seed the caller's global generators.
        self._freezer = Freezer(self.policy, recipe)

    @property
    def network(self) -> Any:
        return self.policy.network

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
        """By default for the recipe's `total_steps`. The schedules stretch over the steps that are asked for."""
        if not use_masking:
            raise InputError("use_masking can't be False: the games refuse illegal actions")
        asked = self.recipe.total_steps if total_timesteps is None else whole(total_timesteps)
        total_timesteps, callback = self._setup_learn(
            integer(asked, "total_timesteps", 0, MAX_STEPS),
            callback,
            reset_num_timesteps,
            tb_log_name,
            progress_bar,
        )
        callback.on_training_start(locals(), globals())
        iteration, goes_on = 0, True
        with torch_threads(self._threads):
            while goes_on and self.num_timesteps < total_timesteps:
                before, iteration = self.steps, iteration + 1
                self._follow_the_schedules(total_timesteps)
                steps = self.recipe.rollout_length(total_timesteps - self.num_timesteps)
                if not self.collect_rollouts(self.env, callback, self.rollout_buffer, steps):
                    break
                with seeded_torch(self.recipe.seed ^ self.steps, self.device):  # For dropout and the like.
                    self.train()
                if not all(weights.isfinite().all() for weights in self.policy.parameters()):
                    own = "" if type(self).loss is SelfPlayPPO.loss else "see if your loss gives NaN, or "
                    raise InputError(
                        f"training diverged after {before:,} steps: {own}lower the learning_rate"
                    )
                is_due = passes_a_multiple(before, self.steps, self.recipe.snapshot_every)
                if is_due and self.num_timesteps < total_timesteps:
                    self.collector.opponents.add_snapshot(self.steps, on_device(self.agent(), self.device))
                if log_interval and iteration % log_interval == 0:
                    self.dump_logs(iteration)
                goes_on = self.after_update()
        callback.on_training_end()
        return self

    def collect_rollouts(  # type: ignore[override]
        self,
        env: Any,
        callback: BaseCallback,
        rollout_buffer: Rollout,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        collector, view, goes_on = self.collector, TablesAsEnvs(self.collector), True
        games, truncated = collector.games, collector.truncated_games

        def on_step(actions: Array) -> bool:
            nonlocal goes_on
            self.num_timesteps, self.steps = self.num_timesteps + self.n_envs, self.steps + self.n_envs
            step = view.after(actions)
            self._update_info_buffer([step["infos"][table] for table in step["dones"].nonzero()[0]])
            callback.update_locals({**step, "rollout_buffer": rollout_buffer})
            return (goes_on := bool(callback.on_step()))

        self.policy.set_training_mode(False)
        rollout_buffer.reset()
        callback.on_rollout_start()
        decisions = collector.collect(self.policy.in_numpy, n_rollout_steps, on_step)
        if goes_on:
            rollout_buffer.fill(decisions)
            self.logger.record("rollout/games", collector.games - games)
            self.logger.record("rollout/truncated", collector.truncated_games - truncated)
            self.logger.record("rollout/learnt", len(decisions))
            callback.on_rollout_end()
        return goes_on

    def loss(self, minibatch: Minibatch) -> Tensor:
        """PPO's clipped loss, with those of the value, the entropy, and any barrier or teacher."""
        values, by_action, entropy = self.policy.evaluate_all_actions(
            minibatch.observations, minibatch.masks, minibatch.history, minibatch.secrets
        )
        log_probs = by_action.gather(1, minibatch.actions[:, None]).flatten()
        advantages, log_ratio = minibatch.advantages, log_probs - minibatch.log_probs
        if self.normalize_advantage:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        ratio, clip = log_ratio.exp(), self._now(self.clip_range)
        policy_loss = -torch.min(advantages * ratio, advantages * ratio.clamp(1 - clip, 1 + clip)).mean()
        if self.clip_range_vf is not None:
            reach = self._now(self.clip_range_vf)
            values = minibatch.values + (values - minibatch.values).clamp(-reach, reach)
        value_loss, entropy_loss = nn.functional.mse_loss(minibatch.returns, values), -entropy.mean()
        self.record(
            policy_gradient_loss=policy_loss,
            entropy_loss=entropy_loss,
            value_loss=value_loss,
            approx_kl=(ratio.detach() - 1 - log_ratio.detach()).mean(),
            clip_fraction=((ratio.detach() - 1).abs() > clip).float().mean(),
        )
        loss = policy_loss + self.ent_coef * entropy_loss + self.vf_coef * value_loss
        if self.recipe.log_barrier:
            barrier_loss = -((by_action * minibatch.masks).sum(dim=1) / minibatch.masks.sum(dim=1)).mean()
            self.record(barrier_loss=barrier_loss)
            loss = loss + self.recipe.log_barrier * self._current_progress_remaining * barrier_loss
        if self._teacher_weight:
            teacher_loss = nn.functional.nll_loss(by_action, minibatch.advice)
            self.record(teacher_loss=teacher_loss)
            loss = loss + self._teacher_weight * teacher_loss
        return loss

    def record(self, **figures: Tensor | float) -> None:
        """From `loss`: the log gets each figure's mean over the update, as `train/NAME`."""
        for name, figure in figures.items():
            self._figures[name].append(torch.as_tensor(figure).detach().float().mean())

    def train(self) -> None:
        """As MaskablePPO's, which has its loss written into the loop."""
        if not self.rollout_buffer.size():
            return
        self.policy.set_training_mode(True)
        self.policy.train_added_layers()
        self._update_learning_rate(self.policy.optimizer)
        for minibatch in (
            one for _ in range(self.n_epochs) for one in self.rollout_buffer.get(self.batch_size)
        ):
            loss = self.loss(minibatch)
            if not isinstance(loss, Tensor) or loss.numel() != 1:
                given = f"one of shape {tuple(loss.shape)}" if isinstance(loss, Tensor) else quote(loss)
                raise InputError(f"loss must return a tensor of one number, not {given}")
            self.record(loss=loss)
            if self.target_kl is not None and "approx_kl" not in self._figures:
                raise InputError("target_kl needs a loss that calls self.record(approx_kl=...)")
            if self.target_kl is not None and self._figures["approx_kl"][-1] > 1.5 * self.target_kl:
                break
            self.policy.optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self.policy.parameters(), self.max_grad_norm)
            self.policy.optimizer.step()
        self.record(
            explained_variance=explained_variance(self.rollout_buffer.values, self.rollout_buffer.returns)
        )
        for name, figures in self._figures.items():
            self.logger.record(f"train/{name}", torch.stack(figures).mean().item())
        self._figures.clear()
        self._warn_of_untrained_layers()

    def agent(self) -> NetworkAgent:
        """A frozen copy of the policy, which plays without torch."""
        return self._freezer.agent(self.steps)

    def save(self, path: PathLike) -> Path:  # type: ignore[override]
        """Write `agent()` as PATH.safetensors, or with a network of your own as PATH.onnx. Nothing is pickled."""
        save_agent(file := file_to_save(path, self.recipe), self.agent())
        return file

    @classmethod
    def load(cls, path: PathLike, **settings: Any) -> Self:  # type: ignore[override]
        """A model with the recipe and the weights of a saved one, or of a run. Its optimiser starts afresh."""
        file = saved_file(path)
        return cls(saved_settings(file, settings), **{"start_from": file, **settings})

    def state_dict(self) -> tuple[Groups, dict[str, Any]]:
        """Groups of arrays, and JSON-ready data, from which training goes on exactly."""
        arrays, data = self.collector.state_dict()
        return {"learner": self.policy.arrays(), **arrays}, {"steps": self.steps, **data}

    def load_state_dict(
        self, arrays: Groups, data: Mapping[str, Any], load_snapshot: Callable[[int], Agent]
    ) -> None:
        self.policy.load_arrays(arrays["learner"])
        self.collector.load_state_dict(
            arrays, data, lambda steps: on_device(load_snapshot(steps), self.device)
        )
        self.steps = self.num_timesteps = data["steps"]
        self._options = []  # The next update sets them again.

    def _warn_of_untrained_layers(self) -> None:
        """Such as a head that a subclass keeps beside the network: the loss reaches it, and no optimiser does."""
        own = [self.policy.optimizer, *(one for one in vars(self).values() if isinstance(one, Optimizer))]
        trained = {one for optimiser in own for one in parameters_of(optimiser)}
        for name, part in vars(self).items():
            weights = part.parameters() if isinstance(part, nn.Module) else [part]
            reached = (one for one in weights if isinstance(one, nn.Parameter) and one.grad is not None)
            if not trained.issuperset(reached):
                warnings.warn(
                    f"the loss uses layers in self.{name} that nothing trains: make them in the network's __init__",
                    stacklevel=2,
                )

    def _follow_the_schedules(self, total_timesteps: int) -> None:
        """They are read as a rollout starts, so that the last update still has a learning rate."""
        recipe, done = self.recipe, self.num_timesteps / total_timesteps
        self._update_current_progress_remaining(self.num_timesteps, total_timesteps)
        if self.ent_coef == self._planned_entropy:  # One that the user has set stays, as in SB3.
            self.ent_coef = self._planned_entropy = _blend(recipe.entropy, recipe.final_entropy, done)
        if recipe.teacher:  # Earlier calls of `learn` count, so that a trained agent isn't taught again.
            in_all = self.steps / (self.steps + total_timesteps - self.num_timesteps)
            self._teacher_weight = recipe.teacher_weight * max(0, 1 - in_all / recipe.teacher_until)
            self.collector.is_taught = self._teacher_weight > 0
        self.collector.shaping = _blend(recipe.shaping, recipe.final_shaping, done)
        if (options := recipe.table_options(done)) != self._options:
            self._options = options
            self.collector.batch.set_options(**self._options_by_table())

    def _options_by_table(self) -> dict[str, Any]:
        distinct = [self.spec.parse_options(options).complete() for options in self._options]
        tables = range(self.recipe.tables)
        return {name: [distinct[table % len(distinct)][name] for table in tables] for name in distinct[0]}

    def _now(self, schedule: Any) -> float:
        return float(schedule(self._current_progress_remaining) if callable(schedule) else schedule)


def passes_a_multiple(before: int, after: int, every: int) -> bool:
    return after // every > before // every


def _blend(start: float, end: float | None, done: float) -> float:
    return start if end is None else start + (end - start) * done
