"""`review`: what each move of a game cost, and the kinds of move that cost most in a folder of games."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, cast

import numpy as np

import sellsword
from sellsword.agents.base import BaseAgent, random_words
from sellsword.agents.loading import AgentLike, load_agent, load_recorded
from sellsword.agents.names import Lookahead, parse
from sellsword.agents.players import with_one_name_each
from sellsword.agents.search.lookahead import MAX_BUDGET, LookaheadAgent
from sellsword.agents.versions import built_in_agents
from sellsword.engine.records import Record, read_record, read_records
from sellsword.engine.registry import find_game
from sellsword.engine.starts import from_record
from sellsword.engine.state import Turn
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import MAX_SEED, InputError, as_list, integer, quote, whole
from sellsword.support.files import PathLike, as_path
from sellsword.support.wording import as_utf8, joined
from sellsword_training.reviewing.move_costs import move_costs
from sellsword_training.reviewing.results import FolderReview, Review, ReviewedMove, summarise

DEFAULT_BUDGET, SMALLEST_BUDGET = 3000, 300
TURNING_POINTS = 5

_MOVES_AT_A_TIME = 16

Seats = int | Sequence[int] | None
Progress = Callable[[int, int], object]


def review(
    record: Record | Mapping[str, Any] | PathLike,
    agent: AgentLike | None = None,
    seats: Seats = None,
    player: str | None = None,
    budget: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    game: str | GameSpec | None = None,
) -> Review | FolderReview:
    """Judge the moves of a record, or of all records in a folder, by lookahead with the network `agent`.

    That is by default `ppo`, or in a game without one, a checkpoint that played. `seats` and `player`, a name in
    the review, limit whose moves are judged. `budget` is in network evaluations a move, by default 3,000.
    `progress(done, total)` is told of the moves judged so far, and may raise to stop the review.
    `game` loads a game of your own, as in `file.py:name`.
    """
    named = None if game is None else find_game(game)
    folder = record if isinstance(record, str | os.PathLike) and record and as_path(record).is_dir() else None
    records = read_records(folder) if folder else {"": read_record(record)}
    renamed = with_one_name_each(records)
    player = player and _name_among(as_utf8(str(player)), records, renamed)
    to_judge, spec = _moves_to_judge(renamed, seats, player)
    if named and named.name != spec.name:
        raise InputError(f"the record is a game of {spec.id}, not {named.id}")
    lookahead = _judge(agent, budget, spec, records.values())
    seed, total, done = integer(seed, "seed", 0, MAX_SEED), sum(map(len, to_judge.values())), 0
    heading: dict[str, Any] = {
        "sellsword": sellsword.__version__,
        "game": spec.name,
        "version": spec.version,
        "agent": lookahead.identity().player(),
        "seed": seed,
    }

    reviews, tell = {}, progress or (lambda *_: None)
    tell(0, total)
    for name, numbers in to_judge.items():
        moves: list[ReviewedMove] = []
        for some in _reviewed_moves(records[name], numbers, lookahead, seed):
            moves += some
            tell(done := done + len(some), total)
        costliest = sorted((move for move in moves if not move.within_noise), key=lambda move: -move.cost)
        turning_points = sorted(costliest[:TURNING_POINTS], key=lambda move: move.number)
        players, replaced = renamed[name].players, renamed[name].replaced
        reviews[name] = Review(
            **heading, players=players, replaced=replaced, moves=moves, turning_points=turning_points
        )
    return FolderReview(**heading, games=reviews, players=summarise(reviews, spec)) if folder else reviews[""]


def _name_among(player: str, records: Mapping[str, Record], renamed: Mapping[str, Record]) -> str:
    """What the review calls `player`. A checkpoint that has moved keeps the first of its names."""
    pairs = (
        pair
        for name in records
        for pair in zip(records[name].all_players, renamed[name].all_players, strict=True)
    )
    names = {own.name for recorded, own in pairs if player in (as_utf8(recorded.name), own.name)}
    return names.pop() if len(names) == 1 else player


def _moves_to_judge(
    records: Mapping[str, Record], seats: Seats, player: str | None
) -> tuple[dict[str, set[int]], GameSpec]:
    """For each record, the indices of the actions to judge. All records are checked before any is judged."""
    indices, specs = {}, {}
    for name, record in records.items():
        try:
            game = from_record(record)
            given = range(game.num_players) if seats is None else as_list(seats)
            if not (chosen := {integer(seat, "seat", 0, game.num_players - 1) for seat in given}):
                raise InputError("seats is empty: leave it out to review all seats")
        except InputError as error:
            raise InputError(f"{name}: {error}" if name else str(error)) from None
        specs[game.spec.id] = game.spec
        places = [*enumerate(record.players), *((stint.seat, stint.player) for stint in record.replaced)]
        if player is None or any(seat in chosen and one.name == player for seat, one in places):
            indices[name] = {
                index
                for index, (seat, _) in enumerate(game.history)
                if seat in chosen
                and player in (None, (mover := record.player_at(index, seat)) and mover.name)
            }
    if len(specs) > 1:
        raise InputError(f"the records are of {joined(specs)}: review one game at a time")
    if not indices:
        names = ", ".join(dict.fromkeys(one.name for own in records.values() for one in own.all_players))
        where = "" if seats is None else " in those seats"
        raise InputError(f"{quote(player)} did not play{where}. Players: {names or 'not recorded'}")
    return indices, specs.popitem()[1]


def _judge(
    agent: AgentLike | None, budget: int | None, spec: GameSpec, records: Iterable[Record]
) -> LookaheadAgent:
    # Worlds that are drawn by weight repeat, so the intervals of costs would be far too narrow.
    if isinstance(agent, str) and isinstance(name := parse(agent, spec), Lookahead) and name.version:
        raise InputError(f"a review doesn't read the rivals, as {agent} does: name its network alone")
    loaded = _default_network(spec, records) if agent is None else load_agent(agent, spec)
    if (network := loaded.critic()) and network is not loaded:  # It looks ahead already.
        if budget not in (None, own := cast(LookaheadAgent, loaded).budget):
            raise InputError(f"the budget is given twice: as {quote(budget)}, and in {loaded.name}")
        budget = own
    given = DEFAULT_BUDGET if budget is None else whole(budget)
    return LookaheadAgent(
        cast(Any, network or loaded), integer(given, "the budget of a review", SMALLEST_BUDGET, MAX_BUDGET)
    )


def _default_network(spec: GameSpec, records: Iterable[Record]) -> BaseAgent:
    if "ppo" in built_in_agents(spec):
        return load_agent("ppo", spec)
    for player in dict.fromkeys(one for record in records for one in record.all_players if one.sha256):
        with suppress(InputError):
            agent = load_recorded(player.model_copy(update={"greedy": False}), spec)
            return agent.critic() or agent
    raise InputError(
        f"a review needs a network, and {spec.name} comes with none: name a trained one with --agent"
    )


def _reviewed_moves(
    record: Record, indices: set[int], agent: LookaheadAgent, seed: int
) -> Iterator[list[ReviewedMove]]:
    """The moves at `indices`, a few at a time. Each has a seed of its own, so its worlds don't depend on the others."""
    seeds = random_words(np.random.default_rng(seed), len(record.actions))
    decisions, names = _decisions(record, indices), agent.spec.actions
    while some := list(islice(decisions, _MOVES_AT_A_TIME)):
        own, turns, played = zip(*some, strict=True)
        costs = move_costs(agent.network, turns, np.array(played), seeds[list(own)], agent.budget)
        yield [
            ReviewedMove(
                number=index + 1,
                seat=turn.seat,
                played=names[action],
                best=names[best],
                cost=cost,
                cost_ci=(cost - margin, cost + margin),
                within_noise=cost <= margin,
                win_chance=chance,
            )
            for (index, turn, action), best, cost, margin, chance in zip(
                some, *(column.tolist() for column in costs), strict=True
            )
        ]


def _decisions(record: Record, indices: set[int]) -> Iterator[tuple[int, Turn, int]]:
    game = from_record(record.before(0))
    for index, action in enumerate(record.actions):
        if index in indices:
            yield index, game.turn(), game.action_number(action)
        game.apply(action)
