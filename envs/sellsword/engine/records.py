"""The format of a game record: where a game started, and its actions."""

import warnings
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, PlainSerializer

from sellsword.support.checks import InputError, Model, Seed, between
from sellsword.support.files import PathLike, data_or_file, json_files
from sellsword.support.wording import as_utf8

FORMAT = 1

ActionIndex = Annotated[int, between(0, 10**9)]


class Player(Model):
    """Who played a seat: `human`, or an agent as a report names it."""

    name: Annotated[str, PlainSerializer(as_utf8, when_used="json")]
    sha256: str | None = None  # Of a network's file, or of a pool's members and weights.
    greedy: bool = False
    source_sha256: str | None = None  # Of the code of a user's agent.


class Record(Model):
    newest_format = FORMAT

    format: Annotated[int, between(1, FORMAT)] = FORMAT
    game: str
    version: Annotated[int, between(0, 10**6)] | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    seed: Seed | None = None
    position: dict[str, Any] | None = None
    actions: tuple[str, ...]
    forfeited: bool = False
    players: tuple[Player, ...] = ()  # By seat, if known.

    # What a game in the browser notes. An index in `actions` counts from 0.
    seconds: tuple[Annotated[float, Field(ge=0)] | None, ...] | None = None  # How long each action took.
    hints: tuple[ActionIndex, ...] = ()  # The actions before which a hint was asked for.
    retried_at: ActionIndex | None = None  # The first action of a second try at a finished game.

    def before(self, index: int) -> Self:
        """The same game, cut off before the action at `index`."""
        return self.model_copy(update={"actions": self.actions[:index], "forfeited": False})


def read_record(record: Record | Mapping[str, Any] | PathLike) -> Record:
    return Record.parse(data_or_file(record, "record"), "record")


def read_records(folder: PathLike) -> dict[str, Record]:
    """A file that holds no record, such as a result that was saved there, is left out with a warning."""
    records = {}
    for file in json_files(folder):
        try:
            records[as_utf8(file.name)] = read_record(file)
        except InputError as error:
            warnings.warn(f"{file.name} is left out: {error}", stacklevel=3)
    if not records:
        raise InputError(f"the folder {folder} holds no game records. `eval --records` makes some")
    return records
