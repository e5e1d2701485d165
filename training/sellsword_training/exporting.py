"""`export`: a network agent as an ONNX file, for use outside Sellsword."""

from __future__ import annotations

from pathlib import Path

from sellsword.agents.loading import AgentLike, load_agent
from sellsword.agents.networks.onnx.agent import OnnxAgent
from sellsword.agents.networks.onnx.export import OPENING, to_onnx
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError
from sellsword.support.files import PathLike, as_path, check_replaceable, write_whole


def export(agent: AgentLike, out: PathLike, game: str | GameSpec | None = None) -> Path:
    """Write a network agent as one ONNX file. `game` is needed for a name such as `ppo`. It needs no torch."""
    target = as_path(out)
    if target.suffix.lower() != ".onnx":
        raise InputError(f"an ONNX agent is known by its suffix, so {out} must end in .onnx")
    check_replaceable(target, "an export", OPENING)
    loaded = load_agent(agent, game)
    if not (network := loaded.as_network()):
        raise InputError(f"only a plain network can be exported, and {loaded.name} is none")
    content = to_onnx(network)
    if network.greedy and not OnnxAgent(content, network.spec, network.name).greedy:  # Q-values always are.
        raise InputError(
            "an ONNX file holds no way of choosing: export the agent as it is, and load it as greedy"
        )
    write_whole(target, content)
    return target
