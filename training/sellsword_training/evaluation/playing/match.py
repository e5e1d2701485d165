"""A match: which games an agent is to play, and the parts in which they are played."""

import math
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from sellsword.agents.base import BaseAgent
from sellsword.engine.state import State
from sellsword.kernel.options import Options
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError
from sellsword_training.evaluation.playing.positions import Positions

# Deals and agents draw from streams of their own, and neither is one that training uses.
_DEAL_STREAM, _AGENT_STREAM = 0xDEA1, 0xA6E7
_MOST_TABLES_PER_PART = 1024
_FEWEST_PARTS = 4
MOST_GAMES_WITH_MOVES = 200_000


class EvaluationError(InputError):
    """An agent failed. `sellsword.from_record(error.record)` is the game at that moment."""

    def __init__(self, message: str, record: dict[str, Any]) -> None:
        super().__init__(message, record)
        self.record = record

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True)
class Match:
    """An agent and `others`, clockwise from it. Without others it plays every seat.

    With `positions`, each of them counts as a deal, and `options` and `others` are those of the largest table.
    """

    spec: GameSpec
    options: Options
    agent: BaseAgent
    others: tuple[BaseAgent, ...]
    games: int  # As asked for. `size` is that number in whole deals.
    seed: int
    records: Path | None = None  # A folder for a record of each game.
    positions: Positions | None = None
    names: tuple[str, ...] = ()  # What the rows and the records call each of `seated`.
    keeps_moves: bool = True  # For `game_log`, up to `MOST_GAMES_WITH_MOVES`.

    @property
    def rotations(self) -> int:
        """A deal is played with the agent in every seat. A position says which seat is the agent's."""
        return 1 if self.positions else len(self.others) + 1

    @property
    def deals(self) -> int:
        return len(self.positions.starts) if self.positions else math.ceil(self.games / self.rotations)

    @property
    def games_per_deal(self) -> int:
        return math.ceil(self.games / self.deals) if self.positions else self.rotations

    @property
    def size(self) -> int:
        return self.deals * self.games_per_deal

    @property
    def seated(self) -> list[BaseAgent]:
        """The agents that may take a seat. A pool's members stand in its place."""
        return [part for agent in (self.agent, *self.others) for part in agent.parts()]

    @property
    def is_built_in(self) -> bool:
        return all(agent.built_in for agent in (self.agent, *self.others))

    @property
    def makes_calls(self) -> bool:
        return any(agent.makes_calls for agent in (self.agent, *self.others))

    def start(self, deal: int, seed: int) -> State:
        if self.positions:
            return self.positions.starts[deal].game.clone()
        return State.deal(self.spec, self.options, seed)

    def record_of(self, game: int) -> Path | None:
        if self.records is None:
            return None
        deal, seat = divmod(game, self.games_per_deal)
        if self.positions:
            return self.records / f"{Path(self.positions.starts[deal].name).stem}-game-{game}.json"
        return self.records / f"deal-{deal}{f'-seat-{seat}' if self.others else ''}.json"

    def parts(self) -> list["Part"]:
        """The split depends on the match alone, so the result is the same however the parts are run."""
        circuits = self.size // self.rotations  # Each takes the agent through its seats once.
        seeds = _seeds_of_deals(self.seed, circuits)
        fewest = 1 if self.makes_calls else _FEWEST_PARTS  # Calls run at once only within a part.
        each = min(math.ceil(circuits / fewest), _MOST_TABLES_PER_PART // self.rotations)
        return [Part(self, first, seeds[first : first + each]) for first in range(0, circuits, each)]


@lru_cache(maxsize=1)  # All the matches of a tournament share one list.
def _seeds_of_deals(seed: int, deals: int) -> Array:
    seeds = np.random.SeedSequence(seed, spawn_key=[_DEAL_STREAM]).generate_state(deals, np.uint64)
    return seeds >> np.uint64(16)  # Short enough for a spreadsheet to keep every digit.


@dataclass(frozen=True)
class Part:
    """Games that are played side by side, and whose agents share one generator."""

    match: Match
    first: int  # The place of its first seed among the match's.
    seeds: Array

    @property
    def games(self) -> range:
        """Their numbers in the match, which go by deal and then by seat."""
        return range(self.first * self.match.rotations, (self.first + len(self.seeds)) * self.match.rotations)

    def stream(self) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.match.seed, spawn_key=[_AGENT_STREAM, self.first])
