"""Positions that an evaluation plays from, in place of deals."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from sellsword.engine.starts import read_position, set_up_position
from sellsword.engine.state import State
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, quote
from sellsword.support.files import PathLike, as_path, exists, json_files, read_json
from sellsword.support.wording import as_utf8


class Start(NamedTuple):
    name: str  # Of its file.
    game: State
    seat: int  # The agent's.


@dataclass(frozen=True)
class Positions:
    source: str
    starts: tuple[Start, ...]
    sha256: str  # Of the tables and their names, however the files are laid out.

    def shared_options(self) -> dict[str, Any]:
        """The options on which all the positions agree."""
        first, *rest = (options.plain() for options in {start.game.options for start in self.starts})
        return {name: value for name, value in first.items() if all(one.get(name) == value for one in rest)}


def read_positions(source: PathLike, spec: GameSpec, options: Mapping[str, Any]) -> Positions:
    """One file, or the .json files of a folder by name. `options` fill in what a position leaves out."""
    spec.position_format()
    if not exists(source):
        raise InputError(f"there is no folder or file of positions at {source}")
    files = json_files(source) if as_path(source).is_dir() else [as_path(source)]
    if not files:
        raise InputError(f"{source} has no positions: it holds no .json file")
    starts = tuple(_start_in(file, spec, options) for file in files)
    tables = [(name, seat, game.position() | {"format": None}) for name, game, seat in starts]
    return Positions(as_utf8(str(source)), starts, hashlib.sha256(json.dumps(tables).encode()).hexdigest())


def _start_in(file: Path, spec: GameSpec, options: Mapping[str, Any]) -> Start:
    content, defaults = read_json(file, "position"), spec.parse_options(options)
    try:
        if not isinstance(content, dict) or "actions" in content:
            raise InputError("it is not a position, as game.position() gives one")
        game = set_up_position(spec, read_position(content), defaults)
        if game.is_over:
            raise InputError("its game is over, or ends without another decision")
        for name in options:
            own, asked = game.options.complete()[name], defaults.complete()[name]
            if own != asked:
                raise InputError(f"it has {name} = {quote(own)}, and {quote(asked)} was asked for")
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    # Not the table's seat: if the file's has only one legal action, the rules have played on.
    return Start(as_utf8(file.name), game, spec.position_format().parse(content, "position").seat)
