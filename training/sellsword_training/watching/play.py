"""A game that people are playing: who sits where, and the file that it is saved in."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from sellsword.agents.line_up import TableLineUp
from sellsword.agents.names import load_agent, load_recorded
from sellsword.agents.protocol import Agent, identity_of
from sellsword.engine.records import Record, read_record
from sellsword.engine.registry import find_game, registered_game
from sellsword.engine.state import State, from_record
from sellsword.support.checks import InputError, integer
from sellsword.support.files import as_path, check_writable, first_free, refuse_to_replace, write_json
from sellsword_training.watching.advice import default_agent

HUMAN = "human"


def read_record_of(game: str, file: Path) -> Record:
    """`game` is as the user named it. A bare name fits every version, as a record keeps its own."""
    named, record = find_game(game), read_record(file)
    own = registered_game(record.game, record.version, "record")
    is_bare = game.rpartition(":")[2].strip().lower() == own.name
    if own.id != named.id and not is_bare:
        raise InputError(f"{file} is a game of {own.id}, not {named.id}")
    return record


@dataclass
class Session:
    game: State
    agents: dict[int, Agent]  # By seat. People play the others.
    file: Path | None = None  # Saving may replace this file, and no other.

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
        agents = [load_agent(name, game.spec) for name in others or [default_agent(game.spec)]]
        return cls(game, {seat: agents[place % len(agents)] for place, seat in enumerate(seats)})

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
                    session.agents[seat] = load_agent(load_recorded(player, game.spec), greedy=player.greedy)
                except InputError as error:
                    raise InputError(f"{error}. Name an agent with --with or --against") from None
        # A record that no person played in, such as one from an evaluation, is not a saved game.
        session.file = file if recorded else None
        return session

    @property
    def humans(self) -> list[int]:
        return [seat for seat in range(self.game.num_players) if seat not in self.agents]

    def players(self) -> list[dict[str, str]]:
        seats = range(self.game.num_players)
        return [identity_of(self.agents[seat]) if seat in self.agents else {"name": HUMAN} for seat in seats]

    def agents_action(self, seat: int) -> int:
        """Its random numbers follow from the game so far, so a saved game goes on as it would have."""
        self._line_up.draw_from(np.random.default_rng([self.game.record().get("seed", 0), self.game.steps]))
        return self._line_up.next_action()

    @cached_property
    def _line_up(self) -> TableLineUp:
        line_up = TableLineUp(self.game)
        line_up.begin_with(self.game, self.agents)
        return line_up

    def check_saving(self) -> None:
        """Before the first move, so that no game is played that can't be kept."""
        try:
            check_writable(self.file or self._default_file())
        except InputError as error:
            raise InputError(f"{error}. Choose where to save the game with --save") from None

    def save(self, file: Path | None = None) -> Path:
        if file is not None and (
            self.file is None or as_path(file).resolve() != as_path(self.file).resolve()
        ):
            check_writable(file)
            refuse_to_replace(file)
        file = as_path(file or self.file or self._default_file())
        write_json(file, {**self.game.record(), "players": self.players()})
        self.file = file
        return file

    def _default_file(self) -> Path:
        return first_free(self.game.spec.name, ".json")
