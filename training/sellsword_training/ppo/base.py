"""The glue under `SelfPlayPPO`: sb3-contrib's MaskablePPO, built from a recipe and fed by a `Collector`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, Self

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import MaybeCallback
from torch import Tensor, nn
from torch.optim import Optimizer

from sellsword.agents.base import BaseAgent
from sellsword.agents.loading import Others, load_agent
from sellsword.agents.networks.agent import NetworkAgent
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, integer, whole
from sellsword.support.files import PathLike
from sellsword_training.collection.collector import Collector, Groups
from sellsword_training.ppo.building import build_network, copy_weights, find_device
from sellsword_training.ppo.callbacks import as_callbacks, last_step
from sellsword_training.ppo.data_parallel import seed_of_worker
from sellsword_training.ppo.files import file_to_save, save_agent, saved_file, saved_settings
from sellsword_training.ppo.frozen import Freezer, on_device
from sellsword_training.ppo.plan import Plan, make_plan
from sellsword_training.ppo.policy import NetworkPolicy, move_in_place, parameters_of
from sellsword_training.ppo.rollout import Rollout
from sellsword_training.recipes.opponents import SNAPSHOTS
from sellsword_training.recipes.recipe import MAX_STEPS, SCHEDULES
from sellsword_training.recipes.request import RecipeLike
from sellsword_training.recipes.warm_start import check_start
from sellsword_training.sb3.vec_env import SB3VecEnv

# What an SB3 user may change on a model, and training here would not heed. Each has its advice.
_FIXED = {
    "env": (
        "call the model's own set_opponents, and give the game's options to a new model, or to load. "
        "To evaluate, make an SB3VecEnv"
    ),
    "n_envs": "give tables= to a new model, or to load",
    "seed": "give seed= to a new model, or to load",
    "device": "give device= to a new model, or to load",
    **dict.fromkeys(("policy", "policy_class", "policy_kwargs"), "give network= to a new model"),
    **dict.fromkeys(("rollout_buffer_class", "rollout_buffer_kwargs"), "override loss, or use a Collector"),
    **dict.fromkeys(("use_sde", "sde_sample_freq", "action_noise"), "it is for continuous actions"),
}


def _refuse_change(name: str) -> NoReturn:
    raise InputError(f"a SelfPlayPPO's {name} can't be changed: {_FIXED[name]}")


class _EvaluationEnv(SB3VecEnv):
    """A model's `env`. It refuses the changes that a user would expect to reach training."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._envs.set_opponents = self.set_options  # type: ignore[method-assign]  # Every way leads there.

    def set_options(self, *_: Any, **__: Any) -> NoReturn:
        _refuse_change("env")


class SelfPlayBase(MaskablePPO):
    """Each public method and attribute of an SB3 model works here, or is refused with an `InputError`."""

    env: SB3VecEnv
    policy: NetworkPolicy
    rollout_buffer: Rollout
    _is_built = False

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
        self.workers = workers = plan.workers
        self.spec, device = recipe.spec, find_device(plan.device, workers)
        self._own_tables, self._own_seed = workers.own(recipe.tables), seed_of_worker(recipe.seed, workers)
        self.steps = 0  # Played in all. Unlike `num_timesteps`, it is never reset.
        self._loaded_steps = 0  # Those of them that `load` brought.
        self._snapshots_until = 0  # The snapshots that were due by this step have been taken.
        self.after_update: Callable[[], bool] = lambda: True  # It may stop `learn`, with False.
        self._threads = plan.threads or torch.get_num_threads()
        self._options, self._planned_entropy = recipe.table_options(done=0), recipe.entropy
        self._teacher_weight = 0.0
        self.taught_share = 0.0  # How far the teacher's schedule has come, as a share of the run.
        self._figures: dict[str, list[Tensor]] = defaultdict(list)
        frozen = {id(agent): on_device(agent, device) for agent in plan.opponents}
        named = [frozen[id(agent)] for agent in plan.opponents]
        self.collector = Collector(
            self.spec,
            len(self._own_tables),
            self._own_seed,
            [*named, *[SNAPSHOTS] * recipe.opponents.count(SNAPSHOTS)],
            recipe.opponent_share if recipe.opponents else 0,
            opponent_sampling=recipe.opponent_sampling,
            learner_seats=recipe.learner_seats,
            pool_snapshots=recipe.pool_snapshots,
            history=recipe.history,
            as_team=self.spec.cooperative,
            stage_reward=recipe.stage_reward,
            critic_sees=recipe.critic_sees,
            teacher=plan.teacher and on_device(plan.teacher, device),
            # On the CPU, torch's threads have the cores.
            threads=1 if device.type == "cpu" else self._threads,
            **self._options_by_table(),
        )
        self.collector.opponents.share = recipe.opponent_share  # It also holds for opponents that come later.
        self.collector.opponents.workers = workers
        self.collector.prepare = partial(on_device, device=device)
        super().__init__(
            NetworkPolicy,
            _EvaluationEnv(self.spec, len(self._own_tables), recipe.seed, **recipe.options),
            learning_rate=recipe.learning_rate,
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
            rollout_buffer_kwargs={"recipe": recipe, "rng": self.collector.rng, "workers": workers},
            tensorboard_log=tensorboard_log,
            policy_kwargs={
                "network": build_network(plan, self._threads, device),
                "recipe": recipe,
                "workers": workers,
            },
            verbose=verbose,
            device=device,
        )
        self.seed = recipe.seed  # Given any earlier, SB3 would seed the caller's global generators.
        self.lr_schedule = self._learning_rate_at
        self._freezer, self._is_built = Freezer(self.policy, recipe), True

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.spec.id}, {self.steps:,} steps>"

    def __setattr__(self, name: str, value: Any) -> None:
        if self._is_built and name in _FIXED and value != getattr(self, name):
            _refuse_change(name)
        if self._is_built and name in ("gamma", "gae_lambda"):  # The buffer has copies.
            setattr(self.rollout_buffer, name, value)
        super().__setattr__(name, value)

    @property
    def network(self) -> Any:
        """The torch module that is trained."""
        return self.policy.network

    def agent(self) -> NetworkAgent:
        """A frozen copy of the policy, which plays without torch."""
        return self._freezer.agent(self.steps)

    def get_opponents(self) -> list[BaseAgent]:
        """The entries of the league as it is now, in a form that `set_opponents` takes."""
        return list(self.collector.opponents.league.entries)

    def set_opponents(self, agents: Others, share: float | None = None) -> None:
        """Replace the recipe's `opponents`, and with `share` its `opponent_share`, from each table's next game on."""
        self.collector.set_opponents(agents, share)

    def record(self, **figures: Tensor | float) -> None:
        """Note figures in `loss`. The log gets each one's mean over the update, as `train/NAME`."""
        for name, figure in figures.items():
            self._figures[name].append(torch.as_tensor(figure).detach().float().mean())

    def collect_rollouts(  # type: ignore[override]
        self,
        env: Any,
        callback: BaseCallback,
        rollout_buffer: Rollout,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        """Fill the buffer from the collector's tables. Returns False if the callback stopped that."""
        self.env = env  # Any other is refused.
        collector, goes_on = self.collector, True
        games, truncated, counted = collector.games, collector.truncated_games, collector.learner_steps

        def on_step(actions: Array) -> bool:
            nonlocal goes_on, counted
            played, counted = self._steps_played(collector.learner_steps - counted), collector.learner_steps
            is_the_last = self.num_timesteps < self._total_timesteps <= self.num_timesteps + played
            self.num_timesteps, self.steps = self.num_timesteps + played, self.steps + played
            with last_step(collector, actions) as step:
                self._update_info_buffer([step["infos"][table] for table in step["dones"].nonzero()[0]])
                callback.update_locals({**step, "rollout_buffer": rollout_buffer})
                return (goes_on := bool(callback.on_step())) and not is_the_last

        self.policy.set_training_mode(False)
        rollout_buffer.reset()
        callback.on_rollout_start()
        decisions = collector.collect(self.policy.in_numpy, n_rollout_steps, on_step)
        if goes_on:
            rollout_buffer.fill(decisions)
            counts = torch.tensor(
                [collector.games - games, collector.truncated_games - truncated, len(decisions)]
            )
            self.workers.add_up(counts)
            for name, count in zip(("games", "truncated", "learnt"), counts.tolist(), strict=True):
                self.logger.record(f"rollout/{name}", count)
            if collector.mean_return is not None:
                self.logger.record("rollout/return", collector.mean_return)
            for name, rate in collector.win_rates.items():
                # SB3's printed table raises if two names are the same once it has shortened them.
                self.logger.record(f"wins/{name}", rate, ("stdout", "log") if len(name) > 30 else None)
            callback.on_rollout_end()
        return goes_on

    def set_env(self, env: Any, force_reset: bool = True) -> None:
        self.env = env  # Any other is refused.

    def set_random_seed(self, seed: int | None = None) -> None:
        if seed is not None:
            _refuse_change("seed")

    def set_parameters(self, load_path_or_dict: Any, exact_match: bool = True, device: Any = "auto") -> None:
        """Take what `get_parameters` gave, or the weights of a saved model or of a run."""
        self._adopt_added_layers()
        if isinstance(load_path_or_dict, dict):
            super().set_parameters(load_path_or_dict, exact_match, device)
        else:
            file = saved_file(load_path_or_dict)
            recipe = self.recipe.model_copy(update={"start_from": str(file)})
            copy_weights(check_start(load_agent(file, self.spec), recipe), self.network)

    def save(self, path: PathLike, exclude: Any = None, include: Any = None) -> Path:  # type: ignore[override]
        """Write `agent()` as PATH.safetensors, or with a network of your own as PATH.onnx. Nothing is pickled."""
        if exclude or include:
            raise InputError("save writes the agent and its recipe, and can't exclude or include anything")
        save_agent(file := file_to_save(path, self.recipe), self.agent())
        return file

    @classmethod
    def load(cls, path: PathLike, env: Any = None, **settings: Any) -> Self:  # type: ignore[override]
        """Make a model with the recipe, weights and step count of a saved one or a run, and a fresh optimiser."""
        if env is not None:
            _refuse_change("env")
        file = saved_file(path)
        model = cls(saved_settings(file, settings), **{"start_from": file, **settings})
        model._loaded_steps = model._count_from(getattr(load_agent(file), "steps", 0))
        return model

    def state_dict(self) -> tuple[Groups, dict[str, Any]]:
        """Groups of arrays, and JSON-ready data, from which training goes on exactly.

        All the workers call this, and the first gets the tables of the others too.
        """
        arrays, data = own = self.collector.state_dict()
        everyone = self.workers.gather_at_first(own)
        self.collector.opponents.check_agreement([(one["league"], one["snapshots"]) for _, one in everyone])
        for rank, (groups, theirs) in enumerate(everyone[1:], start=1):
            arrays |= {f"{name} of worker {rank}": group for name, group in groups.items()}
            data.setdefault("other_workers", []).append({key: theirs[key] for key in ("rng", "variants")})
        return {"learner": self.policy.arrays(), **arrays}, {"steps": self.steps, **data}

    def load_state_dict(
        self,
        arrays: Groups,
        data: Mapping[str, Any],
        load_snapshot: Callable[[int], BaseAgent],
        opponents: Sequence[BaseAgent] = (),
    ) -> None:
        """With another number of workers, the games that were in play are dropped."""
        self._adopt_added_layers()
        self.policy.load_arrays(arrays["learner"])
        self._count_from(data["steps"])
        rank, others = self.workers.rank, data.get("other_workers", [])

        def load(steps: int) -> BaseAgent:
            return on_device(load_snapshot(steps), self.device)

        if len(others) + 1 != self.workers.size:
            self._options = self.recipe.table_options(min(self.steps / self.recipe.total_steps, 1))
            self.collector.batch.set_options(**self._options_by_table())
            seed = seed_of_worker(self.recipe.seed, self.workers, self.steps)
            self.collector.load_league(data, load, opponents, seed)
            return
        if rank:
            suffix, data = f" of worker {rank}", {**data, **others[rank - 1]}
            arrays = {name.removesuffix(suffix): one for name, one in arrays.items() if name.endswith(suffix)}
        self.collector.load_state_dict(arrays, data, load, opponents)
        self._options = []  # The next update sets them again.

    def _steps_played(self, by_the_learner: int) -> int:
        """What one step of all the workers' tables counts for."""
        self.workers.note_progress()
        if self.recipe.count_steps == "all":
            return self.recipe.tables
        self.workers.add_up(total := torch.tensor(by_the_learner))
        return int(total)

    def _count_from(self, steps: int) -> int:
        self.steps = self.num_timesteps = self._snapshots_until = steps
        return steps

    def _setup_learn(  # type: ignore[override]
        self, total_timesteps: int | None, callback: MaybeCallback, *others: Any
    ) -> tuple[int, BaseCallback]:
        asked = self.recipe.total_steps if total_timesteps is None else whole(total_timesteps)
        steps, callbacks = integer(asked, "total_timesteps", 0, MAX_STEPS), as_callbacks(callback)
        self._adopt_added_layers()
        if self.ep_info_buffer is None:  # In the first call.
            self.agent()  # A network that can't be saved is refused before it learns.
        return super()._setup_learn(steps, callbacks[0] if len(callbacks) == 1 else callbacks, *others)

    def _adopt_added_layers(self) -> None:
        """Put what a subclass has added on the device, and train what it has added to the policy."""
        for part in vars(self).values():
            if isinstance(part, nn.Module | nn.Parameter):
                move_in_place(part, self.device)
        self.policy.train_added_layers()

    def _refuse_untrained_layers(self) -> None:
        """Refuse a head that a subclass keeps beside the network, if the loss reaches it and no optimiser does."""
        own = [self.policy.optimizer, *(one for one in vars(self).values() if isinstance(one, Optimizer))]
        if self.workers.size > 1 and len(set(own)) > 1:
            raise InputError(
                "the workers sum only the gradients of self.policy.optimizer: give it your parameters, "
                "or set workers=1"
            )
        trained = {one for optimiser in own for one in parameters_of(optimiser)}
        for name, part in vars(self).items():
            weights = part.parameters() if isinstance(part, nn.Module) else [part]
            reached = (one for one in weights if isinstance(one, nn.Parameter) and one.grad is not None)
            if not trained.issuperset(reached):
                raise InputError(
                    f"the loss uses layers in self.{name} that nothing trains: add them to self.network, "
                    "or freeze them with requires_grad_(False)"
                )

    def _log_figures(self) -> None:
        for name, figures in self._figures.items():
            self.logger.record(f"train/{name}", torch.stack(figures).mean().item())
        self._figures.clear()

    def _options_by_table(self) -> dict[str, Any]:
        distinct = [self.spec.parse_options(options).complete() for options in self._options]
        tables = self._own_tables
        return {name: [distinct[table % len(distinct)][name] for table in tables] for name in distinct[0]}

    def _learning_rate_at(self, remaining: float) -> float:
        rate = self.learning_rate
        return rate(remaining) if callable(rate) else rate * SCHEDULES[self.recipe.schedule](remaining)

    def _scheduled(self, setting: Any) -> float:
        """The present value of a setting that may be a number or one of SB3's schedules."""
        return float(setting(self._current_progress_remaining) if callable(setting) else setting)
