"""A model's `save` and `load`. SB3 would pickle it into a zip. Here the file is the agent, with its recipe."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from sellsword.agents.loading import load_agent
from sellsword.agents.names import parse
from sellsword.agents.networks.agent import NetworkAgent
from sellsword.agents.networks.checkpoint import save_checkpoint
from sellsword.agents.networks.onnx.agent import OnnxAgent
from sellsword.support.checks import InputError
from sellsword.support.files import PathLike, as_path, exists, write_whole
from sellsword.support.importing import Reference
from sellsword_training.recipes.recipe import BUILT_IN_NETWORK, Recipe

_SUFFIXES = (".safetensors", ".onnx")  # With the built-in network, and with a user's own.


def save_agent(path: PathLike, agent: NetworkAgent) -> None:
    if agent.network:
        save_checkpoint(path, agent.spec, agent.network, agent.steps, agent.config)
    else:
        write_whole(path, cast(OnnxAgent, agent).content)


def suffix_of(agent: NetworkAgent) -> str:
    return _SUFFIXES[not agent.network]


def file_to_save(path: PathLike, recipe: Recipe) -> Path:
    suffix, stem = _SUFFIXES[bool(recipe.network)], _without_zip(path)
    if stem.endswith(_SUFFIXES) and not stem.endswith(suffix):
        raise InputError(f"this model is saved as a {suffix} file, not as {path}")
    return Path(stem.removesuffix(suffix) + suffix)


def saved_file(path: PathLike) -> Path:
    """The file that `save(path)` wrote, or else `path` itself, which may name any agent."""
    return as_path(next(filter(exists, (_without_zip(path) + suffix for suffix in _SUFFIXES)), path))


def saved_settings(file: Path, given: Mapping[str, Any]) -> dict[str, Any]:
    """A file must never cause an import, so any settings that name code must be `given` again."""
    config = getattr(load_agent(file), "config", {})
    if "game" not in config:
        raise InputError(f"{file} holds no recipe: give it to a new model as start_from")
    for name in () if "opponents" in given else config.get("opponents", ()):
        if any(part.code() for part in parse(name).parts()):
            raise InputError(f"{file} was trained among {name}, which is code: give opponents= as well")
    # The weights bring the network and need no teacher any more, and the class that loads them is the algorithm.
    # This machine may lack the device, and only a run has workers and evaluations.
    left_out = *BUILT_IN_NETWORK, "network", "algorithm", "teacher", "device", "workers", "keep_best"
    # A model that is loaded trains its policy too.
    kept = {key: config[key] for key in config if key not in (*left_out, "value_only")}
    return kept | {"game": Reference.parse(config["game"]).name}


def _without_zip(path: PathLike) -> str:
    return str(as_path(path)).removesuffix(".zip")
