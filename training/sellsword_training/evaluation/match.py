"""Playing a fixed list of deals to the end."""

import math
import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from sellsword.agents.line_up import AgentError, LineUp
from sellsword.agents.protocol import Agent, BatchAgent, identity_of
from sellsword.engine.batch import Batch
from sellsword.engine.state import State, new_game
from sellsword.kernel.options import Options
from sellsword.kernel.spec import GameSpec, Move
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError
from sellsword.support.files import write_json
from sellsword_training.evaluation.rows import Row

# Deals and agents draw from streams of their own, and neither is one that training uses.
_DEAL_STREAM, _AGENT_STREAM = 0xDEA1, 0xA6E7
_MOST_TABLES_PER_PART = 1024
_FEWEST_PARTS = 4


class EvaluationError(InputError):
    """An agent failed. `sellsword.from_record(error.record)` is the game at that moment."""

    def __init__(self, message: str, record: dict[str, Any]) -> None:
        super().__init__(message, record)
        self.record = record

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True)
class Match:
    """An agent and `others`, clockwise from it. Without others it plays every seat."""

    spec: GameSpec
    options: Options
    agent: Agent
    others: tuple[Agent, ...]
    games: int
    seed: int
    records: Path | None = None  # A folder for a record of each game.

    @property
    def rotations(self) -> int:
        """Each deal is played with the agent in every seat."""
        return len(self.others) + 1

    @property
    def deals(self) -> int:
        return math.ceil(self.games / self.rotations)

    @property
    def is_built_in(self) -> bool:
        return all(isinstance(agent, BatchAgent) and agent.built_in for agent in (self.agent, *self.others))

    def parts(self) -> list["Part"]:
        """The split depends on the match alone, so the result is the same however the parts are run."""
        seeds = _seeds_of_deals(self.seed, self.deals)
        size = min(math.ceil(self.deals / _FEWEST_PARTS), _MOST_TABLES_PER_PART // self.rotations)
        return [Part(self, first, seeds[first : first + size]) for first in range(0, self.deals, size)]


@lru_cache(maxsize=1)  # All the matches of a tournament share one list.
def _seeds_of_deals(seed: int, deals: int) -> Array:
    seeds = np.random.SeedSequence(seed, spawn_key=[_DEAL_STREAM]).generate_state(deals, np.uint64)
    return seeds >> np.uint64(16)  # Short enough for a spreadsheet to keep every digit.


@dataclass(frozen=True)
class Part:
    match: Match
    first_deal: int
    seeds: Array


def play(part: Part, stop: threading.Event | None = None) -> list[Row]:
    """A row for each game, in the order of deal and seat."""
    match = part.match
    seeds = part.seeds.repeat(match.rotations)
    own_seats = np.arange(len(seeds)) % match.rotations
    batch = Batch(match.spec, len(seeds), seed=0, **match.options.plain())
    batch.reset(seeds)
    clockwise = [match.agent, *match.others] if match.others else [match.agent] * match.options.num_players
    line_up = LineUp(batch, clockwise, keeps_history=True)
    stream = np.random.SeedSequence(match.seed, spawn_key=[_AGENT_STREAM, part.first_deal])
    line_up.draw_from(np.random.default_rng(stream))
    line_up.seat(np.arange(len(seeds)), line_up.clockwise(clockwise)[own_seats])

    rows: list[Row] = [{}] * len(seeds)
    actions = np.zeros(len(seeds), np.int64)
    while not (stop and stop.is_set()):
        try:
            ended = line_up.play(actions)
        except AgentError as error:
            moves = line_up.history(error.table)
            raise _failure(match, error, int(seeds[error.table]), moves) from error.__cause__
        if ended is None:
            break
        for table in ended.tolist():
            seat, result = int(own_seats[table]), batch.final_game(table).result or {}
            winners = result.pop("winners")
            share = 1.0 if match.spec.cooperative else 1 / max(len(winners), 1)
            rows[table] = {
                "deal": part.first_deal + table // match.rotations,
                "seed": int(seeds[table]),
                "seat": seat if match.others else None,
                "win": share if seat in winners else 0.0,
                "return": round(float(batch.rewards[table, seat]), 6),
                **{name: value for name, value in result.items() if not isinstance(value, list | dict)},
            }
            del rows[table]["forfeited"]
            if match.records:
                _save(match, match.records, rows[table], line_up.history(table))
    return rows


def _replayed(match: Match, seed: int, moves: list[Move]) -> State:
    game = new_game(match.spec, seed, **match.options.plain())
    for move in moves:
        game.apply(move.action)
    return game


def _save(match: Match, folder: Path, row: Row, moves: list[Move]) -> None:
    clockwise, own, seats = [match.agent, *match.others], row["seat"] or 0, range(match.options.num_players)
    players = [identity_of(clockwise[(seat - own) % match.rotations]) for seat in seats]
    record = {**_replayed(match, row["seed"], moves).record(), "players": players}
    write_json(folder / f"deal-{row['deal']}{f'-seat-{own}' if match.others else ''}.json", record)


def _failure(match: Match, error: AgentError, seed: int, moves: list[Move]) -> EvaluationError:
    game = _replayed(match, seed, moves)
    where = f"in seat {game.current_seat}, after {len(moves)} actions of the deal with seed {seed}"
    return EvaluationError(f"{error} ({where}; evaluation seed {match.seed})", game.record())
