"""The command that writes a network as an ONNX file."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_GAME = "The agent's game. It is needed for ppo, and as file.py:name for a game of your own."


def export(
    agent: Annotated[str, Argument(help="ppo, a checkpoint, a run folder or an .onnx file.")],
    out: Annotated[Path, Option(help="The file to write, such as agent.onnx.")],
    game: Annotated[str | None, Option(help=_GAME)] = None,
) -> None:
    """Write a network agent as an ONNX file, which runs outside Sellsword too."""
    from sellsword_training import exporting

    print(f"Wrote {exporting.export(agent, out, game)}.")
