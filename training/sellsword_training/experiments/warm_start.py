"""`start_from`: the agent whose weights a run begins with."""

from typing import Any

from sellsword.agents.network import Layer, Network
from sellsword.agents.neural import NetworkAgent
from sellsword.agents.protocol import Agent
from sellsword.support.checks import InputError, quote
from sellsword_training.recipe import Recipe


def starting_network(agent: Agent, recipe: Recipe) -> Network:
    """The agent's network, if it is the one that the recipe builds."""
    what = f"start_from = {quote(recipe.start_from)}"
    if not isinstance(agent, NetworkAgent):
        raise InputError(f"{what} has no weights: name a checkpoint, a run folder or `ppo`")
    network, planned = agent.network, recipe.plain()
    if network.activation != "relu":
        raise InputError(f"{what} uses {network.activation}, and training needs relu")
    if network.encoder and network.encoder.columns.pieces != recipe.seat_columns().pieces:
        raise InputError(f"{what} reads other pieces by seat than {recipe.spec.id} has")
    if needed := [f"{key} = {value}" for key, value in _settings(network).items() if value != planned[key]]:
        raise InputError(f"{what} has another network than the recipe: set {', '.join(needed)}")
    return network


def _settings(network: Network) -> dict[str, Any]:
    """Those of a recipe that builds this network."""
    return {
        "seat_encoder": len(network.encoder.layer.bias) if network.encoder else 0,
        "trunk": _widths(*network.trunk),
        "blocks": len(network.blocks) // 2,
        "policy_layers": _widths(*network.policy[:-1]),
        "value_layers": _widths(*network.value[:-1]),
    }


def _widths(*layers: Layer) -> list[int]:
    return [len(layer.bias) for layer in layers]
