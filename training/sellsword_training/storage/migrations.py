"""Runs of older formats, upgraded as they are read."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sellsword.agents.names import pinned
from sellsword.agents.networks.checkpoint import MAX_BYTES
from sellsword.engine.registry import GAMES, registered_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, as_list
from sellsword.support.files import sha256_of
from sellsword.support.importing import Reference
from sellsword.support.tensors import read_tensors
from sellsword_training.storage.manifest import Manifest


def upgraded_recipe(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A stored recipe, with what its format left unsaid. A user's own game must have been imported."""
    # Before there was a choice, `learn_share` kept the largest advantages.
    selection = {"learn_from": "largest"} if settings.get("learn_share", 1) != 1 else {}
    return selection | _with_versions(settings)


def _with_versions(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 wrote no versions, as nothing had a second one, and counted `snapshots` once at most."""
    if settings.get("format", 1) != 1:
        return dict(settings)
    spec, listed = _game_of(settings), as_list(settings.get("opponents", "snapshots"))
    opponents = [name for at, name in enumerate(listed) if name != "snapshots" or name not in listed[:at]]
    names = {"opponents": opponents, "baselines": _baselines_of(settings)}
    upgraded = {key: [pinned(str(name), spec, default=0) for name in own] for key, own in names.items()}
    start = {"start_from": pinned(str(name), spec, default=0)} if (name := settings.get("start_from")) else {}
    return {**settings, **upgraded, **start, "format": 2, "version": spec.version}


def first_manifest(settings: Mapping[str, Any]) -> Manifest:
    """Format 1 had none. Its recipe names the baselines as its log does."""
    return Manifest(baselines=tuple(_baselines_of(settings)))


def unlisted_results(agent_file: Path) -> dict[str, str]:
    """Format 1 kept no list. A finished run numbered its results from 1, and each named the agent's hash."""
    try:
        _, header, sha256 = read_tensors(agent_file, "checkpoint", MAX_BYTES)
        recipe = header["config"]
        count = len(_baselines_of(recipe)) + _game_of(recipe).cooperative if recipe["final_eval_games"] else 1
    except (InputError, KeyError):
        return {}
    files = [agent_file.with_name(f"eval-{number + 1}.json") for number in range(count)]
    found = {
        file: file.read_bytes()
        for file in files
        if file.is_file() and header["steps"] >= recipe["total_steps"]
    }
    # What `--json` prints ends its line.
    return {
        file.name: sha256_of(file)
        for file, text in found.items()
        if sha256.encode() in text and text.endswith(b"}")
    }


def upgrade_state(arrays: dict[str, dict[str, Array]], data: dict[str, Any], spec: GameSpec) -> None:
    """Format 1 kept the critic's inputs behind the observations, the log in the state, and no hash of a snapshot."""
    if "streams" in (carried := arrays["carried"]):
        carried["observations"], carried["secrets"] = np.hsplit(carried["observations"], [spec.layout.size])
        carried["seats"] = carried.pop("streams")
    if "log" in data:
        data["seconds"] = data["log"][-1]["seconds"] if data["log"] else 0.0
    data.setdefault("snapshot_files", [(f"step-{steps:012d}.safetensors", "") for steps in data["snapshots"]])


def _game_of(settings: Mapping[str, Any]) -> GameSpec:
    name = registered_game(Reference.parse(settings.get("game")).name).name
    return min((spec for spec in GAMES.values() if spec.name == name), key=lambda spec: spec.version)


def _baselines_of(settings: Mapping[str, Any]) -> list[str]:
    if "baselines" in settings or (spec := _game_of(settings)).cooperative:
        return as_list(settings.get("baselines", []))
    return ["heuristic", "random"] if spec.heuristic else ["random"]
