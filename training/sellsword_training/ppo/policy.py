"""Any network, built in or a user's own, as a policy of sb3-contrib's."""

from collections.abc import Mapping
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from sellsword.support.arrays import Array
from sellsword.support.checks import InputError
from sellsword_training.distributed.workers import Workers
from sellsword_training.ppo.network import ActorCritic
from sellsword_training.ppo.optimiser import MuonWithAdam
from sellsword_training.recipes.recipe import Recipe

_ILLEGAL = -1e9


class NetworkPolicy(MaskableActorCriticPolicy):
    def __init__(
        self,
        observed: spaces.Box,
        actions: spaces.Discrete,
        rate: Schedule,
        network: nn.Module,
        recipe: Recipe,
        workers: Workers,
    ) -> None:
        super().__init__(observed, actions, rate)
        self.network, self._history = network, recipe.history
        hidden = _hidden_weights(network, int(actions.n)) if recipe.optimiser == "muon" else []
        self.optimizer = MuonWithAdam(
            list(network.parameters()), hidden, workers, getattr(torch, recipe.precision)
        )
        self._first_parameters, self._device = set(self.parameters()), self.device

    def _build(self, lr_schedule: Schedule) -> None:
        """Build nothing: the network comes ready made."""

    def set_training_mode(self, mode: bool) -> None:
        """SB3 calls this before each use of the policy, so layers that have been added get to the device here."""
        move_in_place(self, self._device)
        super().set_training_mode(mode)

    def logits_and_values(
        self, observations: Tensor, history: Tensor | None = None, secrets: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        if self._history and history is None:
            raise InputError("this network reads a history, which an observation lacks: play `model.agent()`")
        extras = (one for one in (history, secrets) if one is not None)
        logits, values = self.network(observations, *extras)[:2]
        return logits, values.flatten()

    def in_numpy(
        self, observations: Array, masks: Array, history: Array | None = None, secrets: Array | None = None
    ) -> tuple[Array, Array]:
        """The logits and values as arrays, for a `Collector`."""
        device = self.device
        inputs = (None if one is None else to_device(one, device) for one in (history, secrets))
        with torch.no_grad():
            logits, values = self.logits_and_values(to_device(observations, device), *inputs)
        return logits.numpy(force=True), values.numpy(force=True)

    def evaluate_actions(
        self,
        obs: Tensor,
        actions: Tensor,
        action_masks: Tensor | None = None,
        history: Tensor | None = None,
        secrets: Tensor | None = None,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The values, the actions' log probabilities and the entropy, without SB3's slow distributions."""
        values, log_probs, entropy = self.evaluate_all_actions(obs, action_masks, history, secrets)
        return values, log_probs.gather(1, actions[:, None]).flatten(), entropy

    def evaluate_all_actions(
        self, observations: Tensor, masks: Tensor | None, history: Tensor | None, secrets: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The values, the log of every action's probability, and the entropy."""
        logits, values = self.logits_and_values(observations, history, secrets)
        if masks is not None:
            logits = torch.where(masks.bool(), logits, _ILLEGAL)
        log_probs = logits.log_softmax(dim=1)
        return values, log_probs, -(logits.softmax(dim=1) * log_probs).sum(dim=1)

    def get_distribution(self, obs: Any, action_masks: Array | None = None) -> MaskableDistribution:
        distribution = self.action_dist.proba_distribution(
            action_logits=self.logits_and_values(obs.float())[0]
        )
        distribution.apply_masking(action_masks)
        return distribution

    def predict_values(self, obs: Any) -> Tensor:
        return self.logits_and_values(obs.float())[1][:, None]

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Array | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution = self.get_distribution(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, self.predict_values(obs), distribution.log_prob(actions)

    def train_added_layers(self) -> None:
        """Give the optimiser the layers that were put on the network or the policy after it was made."""
        known = self._first_parameters.union(parameters_of(self.optimizer))
        if added := [one for one in self.parameters() if one not in known]:
            self.optimizer.add_param_group({"params": added})
        for weights in parameters_of(self.optimizer):
            move_in_place(weights, self._device)

    def arrays(self) -> dict[str, Array]:
        """The weights and buffers, and the optimiser's moments."""
        tensors = {f"weights.{name}": values for name, values in self._weights().items()}
        for name, weights in self._parameters_by_name().items():
            tensors |= {f"{kind}.{name}": one for kind, one in self.optimizer.state.get(weights, {}).items()}
        return {key: values.numpy(force=True) for key, values in tensors.items()}

    def load_arrays(self, arrays: Mapping[str, Array]) -> None:
        saved: dict[str, dict[str, Tensor]] = {}
        for key, values in arrays.items():
            kind, _, name = key.partition(".")
            saved.setdefault(name, {})[kind] = torch.tensor(values)
        load_weights(self._weights(), {name: own.pop("weights") for name, own in saved.items()})
        moments = {one: saved[name] for name, one in self._parameters_by_name().items()}
        state = {at: moments[one] for at, one in enumerate(parameters_of(self.optimizer)) if moments[one]}
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": state})

    def _parameters_by_name(self) -> dict[str, Tensor]:
        """The policy's parameters, and any others that the optimiser has been given."""
        own = set(self.parameters())
        others = (one for one in parameters_of(self.optimizer) if one not in own)
        numbered = {f"the optimiser's own.{number}": one for number, one in enumerate(others)}
        return _by_short_name(dict(self.named_parameters())) | numbered

    def _weights(self) -> dict[str, Tensor]:
        parameters = {name: one.detach() for name, one in self._parameters_by_name().items()}
        return _by_short_name(self.state_dict()) | parameters


def parameters_of(optimiser: torch.optim.Optimizer) -> list[Tensor]:
    return [one for group in optimiser.param_groups for one in group["params"]]


def load_weights(own: Mapping[str, Tensor], saved: Mapping[str, Tensor]) -> None:
    """Copy `saved` into `own`, if they have the same names and shapes."""
    for name in {**own, **saved}:
        shapes = [tuple(side[name].shape) if name in side else "missing" for side in (own, saved)]
        if shapes[0] != shapes[1]:
            raise InputError(
                f"the network does not fit the saved weights: {name} is {shapes[0]}, and was {shapes[1]}"
            )
    for name, values in own.items():
        values.copy_(saved[name])


def to_device(values: Array | Tensor, device: torch.device) -> Tensor:
    tensor = torch.as_tensor(values)
    # Torch's threads fill the pinned copy, and from there the transfer is several times faster.
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


def move_in_place(part: nn.Module | Tensor, device: torch.device) -> None:
    """Move a module or a parameter. Each parameter stays the same object, since an optimiser may hold it."""
    for weights in part.parameters() if isinstance(part, nn.Module) else [part]:
        if weights.device.type != device.type:
            moved = nn.Parameter(weights.detach().to(device), weights.requires_grad)
            try:
                weights.data = moved
            except RuntimeError:  # This backend's tensors are of another type.
                torch.utils.swap_tensors(weights, moved)
    if isinstance(part, nn.Module) and any(one.device.type != device.type for one in part.buffers()):
        part.to(device)


def _by_short_name(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix("network."): values for name, values in tensors.items()}


def _hidden_weights(network: nn.Module, actions: int) -> list[Tensor]:
    """What Muon updates: the matrices, but for embeddings and the layers that give logits or a value."""
    if isinstance(network, ActorCritic):
        return network.hidden_weights()
    kinds = nn.Linear, nn.RNNBase, nn.RNNCellBase, nn.MultiheadAttention
    matrices = (
        one for part in network.modules() if isinstance(part, kinds) for one in part.parameters(False)
    )
    return [
        one for one in dict.fromkeys(matrices) if one.ndim == 2 and len(one) not in (1, actions, actions + 1)
    ]
