"""`start_from`: the agent whose weights a run begins with, and the network that it brings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sellsword.agents.base import BaseAgent
from sellsword.agents.loading import load_agent
from sellsword.agents.names import parse
from sellsword.agents.networks.agent import NetworkAgent
from sellsword.agents.networks.checkpoint import stored_tokens
from sellsword.agents.versions import built_in_agents
from sellsword.support.checks import InputError, quote
from sellsword_training.recipes.recipe import OWN_NETWORK, Recipe
from sellsword_training.storage.run_folder import RunFolder
from sellsword_training.storage.sources import locate_in_run


def network_settings(agent: BaseAgent) -> dict[str, Any]:
    """The settings that build the agent's network. There are none if no run of ours has trained it."""
    trained: NetworkAgent | None = agent.as_network()
    if trained and trained.network:
        return trained.network.settings()
    config = trained.config if trained else {}
    return {key: config[key] for key in OWN_NETWORK if key in config} if config.get("network") else {}


def brought_settings(agent: BaseAgent, network: object) -> dict[str, Any]:
    """What a recipe that starts from `agent` takes from it. The recipe may name a `network` itself."""
    settings = network_settings(agent)
    if "network" not in settings:
        return {} if network else settings
    if network:
        return settings if parse(str(network)).short() == parse(settings["network"]).short() else {}
    run = Path(agent.name).parent
    if (
        parse(settings["network"]).is_given or not RunFolder(run).manifest()
    ):  # A lone file must cause no import.
        raise InputError(f"{agent.name} is of the network {settings['network']}: give that as `network`")
    return settings | {"network": locate_in_run(settings["network"], run)}


def check_start(agent: BaseAgent, recipe: Recipe) -> NetworkAgent:
    """Whether a user's own module fits the weights shows when they are loaded."""
    what, settings = f"start_from = {quote(recipe.start_from)}", network_settings(agent)
    if not settings:
        raise InputError(f"{what} has no weights to train: name a checkpoint, a run folder or `ppo`")
    if ("network" in settings) != bool(recipe.network):
        theirs, ours = (one or "the built-in network" for one in (settings.get("network"), recipe.network))
        raise InputError(f"{what} is of {theirs}, and the recipe trains {ours}")
    trained: NetworkAgent = agent.as_network()
    if network := trained.network:
        if network.activation != "relu":
            raise InputError(f"{what} uses {network.activation}, and training needs relu")
        if network.encoder and network.encoder.columns.pieces != recipe.shape.seat_columns().pieces:
            raise InputError(f"{what} reads other pieces by seat than {recipe.spec.id} has")
        if network.tokens and not (
            recipe.spec.seat_tokens
            and stored_tokens(network.tokens.layout) == stored_tokens(recipe.shape.ring_layout())
        ):
            raise InputError(f"{what} has other seat tokens than {recipe.spec.id} declares")
        if needed := _misfits(settings, recipe):
            remedy = f"set {', '.join(needed)}"
            if older := _older_version_that_fits(agent, recipe):
                remedy = f'write start_from = "{older}", whose network that is, or {remedy}'
            raise InputError(f"{what} has another network than the recipe: {remedy}")
    return trained


def _older_version_that_fits(agent: BaseAgent, recipe: Recipe) -> str | None:
    family, spec = parse(agent.name).bare(), recipe.spec
    versions = (load_agent(name, spec) for name in built_in_agents(spec) if parse(name).bare() == family)
    return next((one.name for one in versions if not _misfits(network_settings(one), recipe)), None)


def _misfits(settings: Mapping[str, Any], recipe: Recipe) -> list[str]:
    """The `settings` of a network that the recipe lacks. More blocks can be added behind its own."""
    planned = recipe.plain()
    if 0 < settings["blocks"] < recipe.blocks:
        planned["blocks"] = settings["blocks"]
    return [f"{key} = {value}" for key, value in settings.items() if value != planned[key]]
