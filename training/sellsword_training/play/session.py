"""A game that people are playing: who sits where, and the file that it is saved in."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import numpy as np

from sellsword.agents.base import BaseAgent
from sellsword.agents.identity import with_distinct_names
from sellsword.agents.loading import load_agent, load_recorded
from sellsword.engine.records import FORMAT_WITH_REPLACED, Player, Record, Stint, read_record
from sellsword.engine.registry import find_game, registered_game
from sellsword.engine.starts import from_record
from sellsword.engine.state import State
from sellsword.seating.line_up import TableLineUp
from sellsword.support.checks import InputError, integer
from sellsword.support.importing import Reference
from sellsword_training.play.game_file import GameFile
from sellsword_training.play.hints import default_agent

HUMAN = "human"

_UNKNOWN = Player(name="unknown")  # Who made the moves of a record that names nobody.


def read_record_of(game: str, file: Path) -> Record:
    """`game` is as the user named it. A bare name fits every version, as a record keeps its own."""
    named, record = find_game(game), read_record(file)
    own = registered_game(record.game, record.version, "record")
    is_bare = Reference.parse(game).name.strip().lower() == own.name
    if own.id != named.id and not is_bare:
        raise InputError(f"{file} is a game of {own.id}, not {named.id}")
    return record


@dataclass
class Notes:
    """What a study wants to know beyond the moves. The numbers are indices among the record's actions."""

    seconds: dict[int, float | None] = field(default_factory=dict)
    hints: set[int] = field(default_factory=set)
    retried_at: int | None = None

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(dict(enumerate(record.seconds or ())), set(record.hints), record.retried_at)

    def retrying(self, index: int) -> Self:
        seconds = {move: time for move, time in self.seconds.items() if move < index}
        return type(self)(seconds, {move for move in self.hints if move < index}, index)

    def plain(self, moves: int) -> dict[str, Any]:
        retry = {} if self.retried_at is None else {"retried_at": self.retried_at}
        return {"seconds": [*map(self.seconds.get, range(moves))], "hints": sorted(self.hints), **retry}


@dataclass
class Session:
    game: State
    agents: dict[int, BaseAgent]  # By seat. People play the others.
    notes: Notes | None = None  # A game has them once it has been played in the browser.
    past: Record | None = None  # What it goes on from, which says who made those moves.
    file: GameFile = field(init=False)

    def __post_init__(self) -> None:
        self.file = GameFile(self.game.spec.name)

    @classmethod
    def begin(cls, game: State, humans: Sequence[int], others: Sequence[str]) -> Self:
        """`others` has one agent for all the other seats, or one for each in rising order."""
        humans = [integer(seat, "seat", 0, game.num_players - 1) for seat in humans or [0]]
        seats = [seat for seat in range(game.num_players) if seat not in humans]
        if len(others) not in (0, 1, len(seats)):
            raise InputError(
                f"give one agent, or one for each of the {len(seats)} other seats, not {len(others)}"
            )
        if others and not seats:
            warnings.warn(f"{others[0]} doesn't play, as people have all the seats", stacklevel=2)
        agents = [load_agent(name, game.spec) for name in others] or [default_agent(game.spec)]
        return cls(game, {seat: agents[index % len(agents)] for index, seat in enumerate(seats)})

    @classmethod
    def resume(cls, game_name: str, file: Path, humans: Sequence[int], others: Sequence[str]) -> Self:
        """The seats are as the record has them, unless `humans` or `others` says otherwise."""
        record = read_record_of(game_name, file)
        game = from_record(record)
        recorded = [seat for seat, player in enumerate(record.players) if player.name == HUMAN]
        session = cls.begin(game, humans or recorded, others)
        for seat, player in enumerate(record.players):
            if seat in session.agents and seat not in recorded and not others:
                try:
                    session.agents[seat] = load_recorded(player, game.spec)
                except InputError as error:
                    raise InputError(f"{error}. Name an agent with --with or --against") from None
        # A record that no person played in, such as one from an evaluation, is not a saved game.
        session.file, session.past = GameFile(game.spec.name, file if recorded else None, record), record
        session.notes = None if record.seconds is None else Notes.of(record)
        return session

    @property
    def humans(self) -> list[int]:
        return [seat for seat in range(self.game.num_players) if seat not in self.agents]

    @property
    def rivals(self) -> list[int]:
        """The people who share a screen, but must not see each other's cards."""
        return self.humans if len(self.humans) > 1 and not self.game.spec.cooperative else []

    def players(self) -> list[dict[str, Any]]:
        identities = with_distinct_names([one.identity() for one in self.agents.values()])
        agents = {seat: one.plain() for seat, one in zip(self.agents, identities, strict=True)}
        return [agents.get(seat, {"name": HUMAN}) for seat in range(self.game.num_players)]

    def names(self) -> list[str]:
        """By seat, as the record has them."""
        return [player["name"] for player in self._who_played()["players"] or self.players()]

    def record(self) -> dict[str, Any]:
        notes = self.notes.plain(len(self.game.history)) if self.notes else {}
        return {**self.game.record(), **self._who_played(), **notes}

    def _who_played(self) -> dict[str, Any]:
        """Each move stays with the player that made it, whoever has that seat now."""
        if self.past is None:
            return {"players": self.players()}
        if self.game.is_over and len(self.game.history) == len(self.past.actions):
            players, replaced = self.past.players, self.past.replaced
        else:
            players = tuple(Player(**one) for one in self.players())
            replaced = tuple(_stints(self.past, self.game, players))
        plain = {"players": [one.model_dump(exclude_defaults=True) for one in players]}
        stints = [one.model_dump(exclude_defaults=True) for one in replaced]
        return {"format": FORMAT_WITH_REPLACED, **plain, "replaced": stints} if stints else plain

    def play(self, action: int, seconds: float) -> None:
        self.game.apply(action)
        if self.notes:
            self.notes.seconds[len(self.game.history) - 1] = round(seconds, 3)

    def note_hint(self) -> None:
        if self.notes:
            self.notes.hints.add(len(self.game.history))

    def retry(self, index: int) -> Self:
        """A new session, with no file yet, that stands before the action at `index` of this one's record."""
        past = read_record(self.record()).before(index)
        return type(self)(from_record(past), self.agents, (self.notes or Notes()).retrying(index), past)

    def agents_action(self) -> int:
        """Its random numbers follow from the game so far, so a saved game goes on as it would have."""
        self._line_up.draw_from(np.random.default_rng([self.game.record().get("seed", 0), self.game.steps]))
        return self._line_up.next_action()

    @cached_property
    def _line_up(self) -> TableLineUp:
        line_up = TableLineUp(self.game)
        line_up.begin_with(self.game, self.agents)
        return line_up

    def save(self, file: Path | None = None) -> Path:
        return self.file.write(self.record(), file)

    def leave(self) -> Path:
        """Save for the last time, and let go of the file."""
        return self.file.write_last(self.record())


def _stints(past: Record, game: State, players: Sequence[Player]) -> Iterator[Stint]:
    """Who made the moves of `past`, as far as that isn't the player that has the seat now."""
    for seat, present in enumerate(players):
        own = (index for index, move in enumerate(game.history[: len(past.actions)]) if move.seat == seat)
        movers = {index: past.player_at(index, seat) or _UNKNOWN for index in own}
        for player, indices in groupby(movers, movers.__getitem__):
            if (last := max(indices)) != max(movers) or player != present:
                yield Stint(seat=seat, until=last + 1, player=player)
