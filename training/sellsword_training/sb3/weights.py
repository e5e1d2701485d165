"""The weights of SB3's actor-critic, as a network that runs without torch."""

from typing import Any

from torch import nn

from sellsword.agents.networks.architecture import Layer, Network


def heads_of(policy: Any, activation: str) -> Network:
    """A network with a copy of all that follows the features extractor."""
    return Network(
        trunk=[],
        policy=layers_of(policy.mlp_extractor.policy_net, policy.action_net),
        value=layers_of(policy.mlp_extractor.value_net, policy.value_net),
        activation=activation,
    )


def layers_of(*modules: nn.Module) -> list[Layer]:
    return [
        Layer(*(values.numpy(force=True).copy() for values in (part.weight, part.bias)))
        for part in linear_parts(*modules)
    ]


def linear_parts(*modules: nn.Module) -> list[nn.Linear]:
    return [part for module in modules for part in module.modules() if isinstance(part, nn.Linear)]
