"""A game that people are playing: who sits where, and the file that it is saved in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np

from sellsword.agents.line_up import TableLineUp
from sellsword.agents.names import load_agent, load_recorded
from sellsword.agents.protocol import Agent, identity_of
from sellsword.engine.records import read_record
from sellsword.engine.state import State, from_record
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, integer
from sellsword.support.files import refuse_to_replace, write_json
from sellsword_training.watching.advice import default_agent

HUMAN = "human"


@dataclass
class Sitting:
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
        agents = [load_agent(name, game.spec) for name in others or [default_agent(game.spec)]]
        return cls(game, {seat: agents[place % len(agents)] for place, seat in enumerate(seats)})

    @classmethod
    def resume(cls, spec: GameSpec, file: Path, humans: Sequence[int], others: Sequence[str]) -> Self:
        """The seats are as the record has them, unless `humans` or `others` says otherwise."""
        record = read_record(file)
        game = from_record(record)
        if game.spec.name != spec.name:
            raise InputError(f"{file} is a game of {game.spec.name}, not {spec.name}")
        recorded = [seat for seat, player in enumerate(record.players) if player.name == HUMAN]
        sitting = cls.begin(game, humans or recorded, others)
        for seat, player in enumerate(record.players):
            if seat in sitting.agents and seat not in recorded and not others:
                try:
                    sitting.agents[seat] = load_recorded(player, spec)
                except InputError as error:
                    raise InputError(f"{error}. Name an agent with --with or --against") from None
        # A record that no person played in, such as one from an evaluation, is not a saved game.
        sitting.file = file if recorded else None
        return sitting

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

    def save(self, file: Path | None = None) -> Path:
        if file is not None and file != self.file:
            refuse_to_replace(file)
        names = (Path(f"{self.game.spec.name}-{number}.json") for number in count(1))
        file = file or self.file or next(name for name in names if not name.exists())
        write_json(file, {**self.game.record(), "players": self.players()})
        self.file = file
        return file
