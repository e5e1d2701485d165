"""`start_from`: the agent whose weights a run begins with, and the network that it brings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sellsword.agents.base import Agent
from sellsword.agents.names import built_in_agents, load_agent
from sellsword.agents.networks.agent import CheckpointAgent, NetworkAgent
from sellsword.agents.networks.numpy import Layer
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, quote
from sellsword_training.recipes.recipe import BUILT_IN_NETWORK, OWN_NETWORK, Recipe
from sellsword_training.recipes.user_code import class_name, is_nameless
from sellsword_training.storage.run_folder import read_manifest
from sellsword_training.storage.sources import locate_in_run


def network_settings(agent: Agent) -> dict[str, Any]:
    """Those of a recipe that builds the agent's network. There are none if no run of ours has trained it."""
    if isinstance(agent, CheckpointAgent):
        network = agent.network
        return {
            "seat_encoder": len(network.encoder.layer.bias) if network.encoder else 0,
            "trunk": _widths(*network.trunk),
            "blocks": len(network.blocks) // 2,
            "policy_layers": _widths(*network.policy[:-1]),
            "value_layers": _widths(*network.value[:-1]),
        }
    config = agent.config if isinstance(agent, NetworkAgent) else {}
    return {key: config[key] for key in OWN_NETWORK if key in config} if config.get("network") else {}


def brought_settings(agent: Agent, given: Mapping[str, Any]) -> dict[str, Any]:
    """What a recipe that starts from `agent` takes from it, unless the `given` settings say otherwise."""
    settings = network_settings(agent)
    if "network" not in settings:
        return {} if given.get("network") else settings
    if given.get("network"):
        return settings if class_name(str(given["network"])) == class_name(str(settings["network"])) else {}
    assert isinstance(agent, NetworkAgent)
    run = Path(agent.name).parent
    if is_nameless(settings["network"]) or not read_manifest(run):  # A lone file must never cause an import.
        raise InputError(f"{agent.name} is of the network {settings['network']}: give that as `network`")
    return settings | {"network": locate_in_run(settings["network"], run)}


def older_start_that_fits(name: str, spec: GameSpec, given: Mapping[str, Any]) -> str | None:
    """A recipe that spells out the network of an older `ppo`, and starts from that bare name, still means it."""
    shape = {key: given[key] for key in BUILT_IN_NETWORK if key in given}
    versions = [one for one in built_in_agents(spec) if one.startswith(f"{name.strip().lower()}-v")]
    for version in reversed(versions if shape else []):
        if settings := network_settings(load_agent(version, spec)):
            asked = Recipe.parse({"game": spec.id, **settings, **shape}, "recipe")
            if not _misfits(settings, asked):
                return None if version == versions[-1] else version
    return None


def check_start(agent: Agent, recipe: Recipe) -> NetworkAgent:
    """Whether a user's own module fits the weights shows when they are loaded."""
    what, settings = f"start_from = {quote(recipe.start_from)}", network_settings(agent)
    if not settings or not isinstance(agent, NetworkAgent):
        raise InputError(f"{what} has no weights to train: name a checkpoint, a run folder or `ppo`")
    if ("network" in settings) != bool(recipe.network):
        theirs, ours = (one or "the built-in network" for one in (settings.get("network"), recipe.network))
        raise InputError(f"{what} is of {theirs}, and the recipe trains {ours}")
    if isinstance(agent, CheckpointAgent):
        network = agent.network
        if network.activation != "relu":
            raise InputError(f"{what} uses {network.activation}, and training needs relu")
        if network.encoder and network.encoder.columns.pieces != recipe.seat_columns().pieces:
            raise InputError(f"{what} reads other pieces by seat than {recipe.spec.id} has")
        if needed := _misfits(settings, recipe):
            raise InputError(f"{what} has another network than the recipe: set {', '.join(needed)}")
    return agent


def _misfits(settings: Mapping[str, Any], recipe: Recipe) -> list[str]:
    """Those of a network's `settings` that the recipe lacks. More blocks can be added behind its own."""
    planned = recipe.plain()
    if 0 < settings["blocks"] < recipe.blocks:
        planned["blocks"] = settings["blocks"]
    return [f"{key} = {value}" for key, value in settings.items() if value != planned[key]]


def _widths(*layers: Layer) -> list[int]:
    return [len(layer.bias) for layer in layers]
