"""sb3-contrib's MaskablePPO, fed with our rollouts instead of its own."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from stable_baselines3.common.logger import Logger

from sellsword.adapters.spaces import observation_box
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, quote
from sellsword_training.collection.collector import Experience
from sellsword_training.ppo.optimiser import MuonWithAdam
from sellsword_training.ppo.policy import Policy
from sellsword_training.recipe import Recipe


class Minibatches:
    """What `MaskablePPO.train` needs of a rollout buffer."""

    def __init__(self, experience: Experience, rng: np.random.Generator, device: torch.device) -> None:
        self._rng, self._settled, self._device = rng, experience.settled, device
        returns = experience.values + experience.advantages
        self.values, self.returns = experience.values[self._settled], returns[self._settled]
        self._columns = MaskableRolloutBufferSamples(
            observations=torch.from_numpy(experience.observations),
            actions=torch.from_numpy(experience.actions),
            old_values=torch.from_numpy(experience.values),
            old_log_prob=torch.from_numpy(experience.log_chances),
            advantages=torch.from_numpy(experience.advantages),
            returns=torch.from_numpy(returns),
            action_masks=torch.from_numpy(experience.masks.view(np.bool_)),
        )

    def get(self, batch_size: int) -> Iterator[MaskableRolloutBufferSamples]:
        # Equal parts: a short last one would get a full step on a noisy gradient.
        parts = max(1, round(len(self._settled) / batch_size) if batch_size > 2 else len(self._settled) // 2)
        for places in np.array_split(self._rng.permutation(self._settled), parts):
            rows = torch.from_numpy(places)
            yield MaskableRolloutBufferSamples(
                *(column.index_select(0, rows).to(self._device) for column in self._columns)
            )


class Learner:
    def __init__(self, recipe: Recipe) -> None:
        self.device = find_device(recipe.device)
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
        if len(experience.settled) * self._learn_share < 2:
            return {}
        ppo, experience = self._ppo, experience.most_surprising(self._learn_share)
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


def find_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except Exception as error:  # torch raises five kinds, depending on the backend.
        raise InputError(f'device {quote(name)} is not available here: use "auto" or "cpu"') from error
    return device
