"""What a stored network says of its game and its training, in a checkpoint and in an ONNX file alike."""

from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata
from typing import Annotated, Any, Self

from pydantic import Field

from sellsword.agents.networks.agent import OtherGameError
from sellsword.engine.registry import registered_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, Model, between

FORMAT = 1


class Header(Model):
    newest_format = FORMAT

    format: Annotated[int, between(1, FORMAT)]
    game: str
    version: int
    observation: dict[str, tuple[int, ...]]
    actions: tuple[str, ...]
    steps: int = 0
    config: dict[str, Any] = Field(default_factory=dict)
    libraries: dict[str, str] = Field(default_factory=dict)

    @classmethod
    def of(cls, spec: GameSpec, steps: int, config: Mapping[str, Any] | None, **own: Any) -> Self:
        return cls(
            format=FORMAT,
            game=spec.name,
            version=spec.version,
            observation=_pieces(spec),
            actions=spec.actions,
            steps=steps,
            config=dict(config or {}),
            libraries=_library_versions(),
            **own,
        )

    def checked_game(self, spec: GameSpec | None, what: str) -> GameSpec:
        """`spec`, or else the game that the header names, if the network was trained on that very game."""
        spec = spec or registered_game(self.game, self.version, what)
        if (self.game, self.version) != (spec.name, spec.version):
            raise OtherGameError(f"{what} is for {self.game}-v{self.version}, not {spec.id}")
        if list(self.observation.items()) != list(_pieces(spec).items()) or self.actions != spec.actions:
            raise InputError(f"{what} was trained on other observations or actions than {spec.id} has")
        return spec


def _pieces(spec: GameSpec) -> dict[str, tuple[int, ...]]:
    return {name: piece.shape for name, piece in spec.layout.pieces.items()}


def _library_versions() -> dict[str, str]:
    versions = {}
    for name in ("sellsword", "numpy", "numba", "torch", "sb3-contrib"):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
