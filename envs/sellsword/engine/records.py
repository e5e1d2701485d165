"""The format of a game record: where a game started, and its actions."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import Field, PlainSerializer

from sellsword.support.checks import InputError, Model, Seed, between
from sellsword.support.files import PathLike, data_or_file, json_files
from sellsword.support.wording import as_utf8

FORMAT = 1
FORMAT_WITH_REPLACED = 2  # Only a record that needs it has it, so that earlier releases open all others.

ActionIndex = Annotated[int, between(0, 10**9)]


class Player(Model):
    """Who played a seat: `human`, or an agent as a report names it."""

    name: Annotated[str, PlainSerializer(as_utf8, when_used="json")]
    sha256: str | None = None  # Of a network's file, or of a pool's members and weights.
    greedy: bool = False
    source_sha256: str | None = None  # Of the code of a user's agent.


class Stint(Model):
    """A player that has left its seat. It made that seat's moves before the action at `until`."""

    seat: ActionIndex
    until: ActionIndex
    player: Player


def player_at(players: Sequence[Player], replaced: Sequence[Stint], index: int, seat: int) -> Player | None:
    """Who had `seat` for the action at `index`, if that is known."""
    stints = [stint for stint in replaced if stint.seat == seat and index < stint.until]
    return min(stints, key=lambda stint: stint.until).player if stints else players[seat] if players else None


class Record(Model):
    newest_format = FORMAT_WITH_REPLACED

    format: Annotated[int, between(1, FORMAT_WITH_REPLACED)] = FORMAT
    game: str
    version: Annotated[int, between(0, 10**6)] | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    seed: Seed | None = None
    position: dict[str, Any] | None = None
    actions: tuple[str, ...]
    forfeited: bool = False
    players: tuple[Player, ...] = ()  # By seat, if known.
    replaced: tuple[Stint, ...] = ()  # Those who had the seats before them.

    # What a game in the browser notes. An index in `actions` counts from 0.
    seconds: tuple[Annotated[float, Field(ge=0)] | None, ...] | None = None  # How long each action took.
    hints: tuple[ActionIndex, ...] = ()  # The actions before which a hint was asked for.
    retried_at: ActionIndex | None = None  # The first action of a second try at a finished game.

    @property
    def all_players(self) -> tuple[Player, ...]:
        return (*self.players, *(stint.player for stint in self.replaced))

    def player_at(self, index: int, seat: int) -> Player | None:
        return player_at(self.players, self.replaced, index, seat)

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
