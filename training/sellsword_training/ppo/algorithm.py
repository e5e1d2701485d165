"""Self-play PPO: sb3-contrib's MaskablePPO, fed with our rollouts instead of its own."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from stable_baselines3.common.logger import Logger

from sellsword.adapters.spaces import observation_box
from sellsword.agents.neural import NetworkAgent
from sellsword.agents.protocol import Agent
from sellsword.engine.batch import Batch
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, quote
from sellsword_training.collection.collector import Collector, Experience
from sellsword_training.collection.opponents import Opponents
from sellsword_training.ppo.optimiser import MuonWithAdam
from sellsword_training.ppo.policy import Policy, to_network
from sellsword_training.recipe import SNAPSHOTS, Recipe


class Minibatches:
    """What `MaskablePPO.train` needs of a rollout buffer."""

    def __init__(self, experience: Experience, rng: np.random.Generator, device: torch.device) -> None:
        self._rng, self._closed, self._device = rng, experience.closed, device
        returns = experience.values + experience.advantages
        self.values, self.returns = experience.values[self._closed], returns[self._closed]
        self._columns = MaskableRolloutBufferSamples(
            observations=torch.from_numpy(experience.observations),
            actions=torch.from_numpy(experience.actions),
            old_values=torch.from_numpy(experience.values),
            old_log_prob=torch.from_numpy(experience.log_probs),
            advantages=torch.from_numpy(experience.advantages),
            returns=torch.from_numpy(returns),
            action_masks=torch.from_numpy(experience.masks.view(np.bool_)),
        )

    def get(self, batch_size: int) -> Iterator[MaskableRolloutBufferSamples]:
        # Equal parts: a short last one would get a full step on a noisy gradient.
        parts = max(1, round(len(self._closed) / batch_size) if batch_size > 2 else len(self._closed) // 2)
        for places in np.array_split(self._rng.permutation(self._closed), parts):
            rows = torch.from_numpy(places)
            yield MaskableRolloutBufferSamples(
                *(column.index_select(0, rows).to(self._device) for column in self._columns)
            )


class Learner:
    """The policy, and the gradient steps on it."""

    def __init__(self, recipe: Recipe, device: str) -> None:
        self.device = find_device(device)
        self._learn_share = recipe.learn_share
        self._ppo = ppo = MaskablePPO(
            Policy,
            env=None,  # type: ignore[arg-type]
            learning_rate=lambda remaining: recipe.learning_rate * remaining,
            n_steps=1,
            batch_size=recipe.minibatch,
            n_epochs=recipe.epochs,
            clip_range=recipe.clip_range,
            vf_coef=recipe.value_weight,
            max_grad_norm=recipe.max_grad_norm,
            policy_kwargs={"recipe": recipe},
            device=self.device,
            _init_setup_model=False,
        )
        ppo.observation_space = observation_box(recipe.spec)
        ppo.action_space = spaces.Discrete(len(recipe.spec.actions))
        ppo.n_envs = 1
        with torch.random.fork_rng(devices=[]):  # The caller's global generator stays as it was.
            torch.default_generator.manual_seed(recipe.seed)
            ppo._setup_model()
        assert isinstance(ppo.policy, Policy)
        self.policy = ppo.policy
        hidden = self.policy.hidden_weights() if recipe.optimiser == "muon" else []
        self.policy.optimizer = MuonWithAdam(list(self.policy.parameters()), hidden)

    def logits_and_values(self, observations: Array) -> tuple[Array, Array]:
        with torch.inference_mode():
            logits, values = self.policy.logits_and_values(torch.from_numpy(observations).to(self.device))
        return logits.numpy(force=True), values.numpy(force=True)

    def update(
        self, experience: Experience, done: float, entropy: float, rng: np.random.Generator
    ) -> dict[str, float]:
        """One PPO update, when the share `done` of the run has been played. Returns its diagnostics."""
        if len(experience.closed) * self._learn_share < 2:
            return {}
        ppo, experience = self._ppo, experience.with_largest_advantages(self._learn_share)
        ppo.rollout_buffer = Minibatches(experience, rng, self.device)  # type: ignore[assignment]
        ppo._current_progress_remaining, ppo.ent_coef = 1 - done, entropy
        ppo.set_logger(Logger(None, []))
        ppo.train()
        logged = ppo.logger.name_to_value
        kept = (
            "learning_rate",
            "entropy_loss",
            "value_loss",
            "approx_kl",
            "clip_fraction",
            "explained_variance",
        )
        return {f"train/{name}": float(logged[f"train/{name}"]) for name in kept}

    def state_dict(self) -> dict[str, Array]:
        arrays = {}
        for name, weights in self.policy.named_parameters():
            arrays[f"weights.{name}"] = weights.numpy(force=True)
            for moment, values in self.policy.optimizer.state.get(weights, {}).items():
                arrays[f"{moment}.{name}"] = values.numpy(force=True)
        return arrays

    def load_state_dict(self, arrays: Mapping[str, Array]) -> None:
        moments: dict[int, Any] = {}
        for number, (name, weights) in enumerate(self.policy.named_parameters()):
            own = {
                key.partition(".")[0]: torch.tensor(arrays[key])
                for key in arrays
                if key.partition(".")[2] == name
            }
            weights.data.copy_(own.pop("weights"))
            moments[number] = own
        optimizer = self.policy.optimizer
        optimizer.load_state_dict(
            {**optimizer.state_dict(), "state": {key: own for key, own in moments.items() if own}}
        )


class Trainer:
    """All that changes during a run, and one update of it. It knows of no files."""

    def __init__(self, recipe: Recipe, opponents: Sequence[Agent], device: str) -> None:
        self.recipe = recipe
        self.steps = 0
        self._rng = np.random.default_rng(recipe.seed)
        self._options = recipe.table_options(done=0)
        self._batch = Batch(
            recipe.spec, recipe.tables, int(self._rng.integers(2**63)), **self._spread_options()
        )
        self.opponents = Opponents(
            self._batch,
            opponents,
            recipe.opponent_share,
            recipe.opponents.count(SNAPSHOTS),
            recipe.pool_snapshots,
        )
        self.opponents.draw_line_ups(np.arange(recipe.tables), self._rng)
        self.learner = Learner(recipe, device)
        self.collector = Collector(
            self.opponents,
            self.learner.logits_and_values,
            recipe.rollout_length(),
            recipe.gamma,
            recipe.gae_lambda,
            recipe.stage_reward,
            recipe.secret_columns(),
        )

    @property
    def is_finished(self) -> bool:
        return self.steps >= self.recipe.total_steps

    def update(self) -> dict[str, float]:
        """Play one rollout and learn from it. Returns figures for the log."""
        recipe = self.recipe
        done = self.steps / recipe.total_steps
        if (options := recipe.table_options(done)) != self._options:
            self._options = options
            self._batch.set_options(**self._spread_options())

        steps = recipe.rollout_length(self.steps)
        shaping = _blend(recipe.shaping, recipe.final_shaping, done)
        entropy = _blend(recipe.entropy, recipe.final_entropy, done)
        experience, played = self.collector.collect(steps, shaping, self._rng)
        learnt = self.learner.update(experience, done, entropy, self._rng)
        if not all(weights.isfinite().all() for weights in self.learner.policy.parameters()):
            raise InputError(f"training diverged after {self.steps:,} steps: lower the learning_rate")

        before, self.steps = self.steps, self.steps + steps * recipe.tables
        if passes_a_multiple(before, self.steps, recipe.snapshot_every) and not self.is_finished:
            self.opponents.add_snapshot(self.steps, self.agent())
        return {**played, **learnt}

    def agent(self) -> NetworkAgent:
        """A frozen copy of the policy."""
        return NetworkAgent(self.recipe.spec, to_network(self.learner.policy), "the learner")

    def state_dict(self) -> tuple[dict[str, dict[str, Array]], dict[str, Any]]:
        """Groups of arrays, and JSON-ready data. Neither grows in the course of a run."""
        tables, variants = self._batch.state_dict()
        line_ups, snapshots = self.opponents.state()
        arrays = {
            "learner": self.learner.state_dict(),
            "tables": tables,
            "carried": self.collector.carried,
            "pool": {"line_ups": line_ups},
        }
        rng = self._rng.bit_generator.state
        return arrays, {"steps": self.steps, "snapshots": snapshots, "rng": rng, "variants": variants}

    def load_state_dict(
        self,
        arrays: Mapping[str, dict[str, Array]],
        data: Mapping[str, Any],
        load_snapshot: Callable[[int], Agent],
    ) -> None:
        self.learner.load_state_dict(arrays["learner"])
        self._batch.load_state_dict(arrays["tables"], data["variants"])
        self._options = []  # The next update sets them again.
        self.collector.carried = arrays["carried"]
        self.opponents.load_state(arrays["pool"]["line_ups"], data["snapshots"], load_snapshot)
        self.steps, self._rng.bit_generator.state = data["steps"], data["rng"]

    def _spread_options(self) -> dict[str, Any]:
        """The options as `Batch` takes them, with a value for each table."""
        distinct = [self.recipe.spec.parse_options(options).plain() for options in self._options]
        tables = range(self.recipe.tables)
        return {name: [distinct[table % len(distinct)][name] for table in tables] for name in distinct[0]}


def passes_a_multiple(before: int, after: int, every: int) -> bool:
    return after // every > before // every


def _blend(start: float, end: float | None, done: float) -> float:
    return start if end is None else start + (end - start) * done


def find_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except Exception as error:  # torch raises five kinds, depending on the backend.
        raise InputError(f'device {quote(name)} is not available here: use "auto" or "cpu"') from error
    return device
