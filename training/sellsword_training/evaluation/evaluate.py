"""`evaluate`: one agent's win rate."""

from __future__ import annotations

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, Unpack

import numpy as np

import sellsword
from sellsword.agents.base import BaseAgent
from sellsword.agents.identity import with_distinct_names
from sellsword.agents.loading import AgentLike, Others, load_agent, load_others
from sellsword.agents.versions import default_opponent
from sellsword.engine.records import Player
from sellsword.engine.registry import find_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import MAX_SEED, InputError, integer, is_list, whole
from sellsword.support.files import PathLike, as_path, check_writable, exists, reserved
from sellsword.support.keywords import listing_keywords
from sellsword.support.option_names import GameOptions
from sellsword_training.evaluation.playing.dispatch import play_matches
from sellsword_training.evaluation.playing.games import OTHERS_USAGE, OWN_USAGE, is_player
from sellsword_training.evaluation.playing.kept_games import has_games
from sellsword_training.evaluation.playing.match import Match
from sellsword_training.evaluation.playing.positions import read_positions
from sellsword_training.evaluation.playing.rows import Row, Rows
from sellsword_training.evaluation.results.base import Rate, Usage
from sellsword_training.evaluation.results.evaluation import Evaluation, Played, PositionRates
from sellsword_training.evaluation.statistics import interval

MAX_GAMES = 10_000_000
_MOST_ROWS_AS_DICTS = 1_000_000  # About half a gigabyte.
_NOT_TALLIED = frozenset(["deal", "seed", "seat", "win"])


@listing_keywords(GameOptions)
def evaluate(
    game: str | GameSpec,
    agent: AgentLike,
    against: Others = None,
    teammates: Others = None,
    games: int = 2000,
    seed: int = 0,
    greedy: bool = False,
    threads: int | None = None,
    records: PathLike | None = None,
    ray: str | None = None,
    positions: PathLike | None = None,
    keep: PathLike | None = None,
    progress: bool = False,
    **options: Unpack[GameOptions],
) -> Evaluation:
    """Play `agent` in every seat of a fixed list of deals. `games` is rounded up to whole deals.

    A competitive game is played `against` others, by default the heuristic. A co-operative one is played beside
    `teammates`, or without them by `agent` at every seat. Either is one agent, or a list clockwise from `agent`.
    `records` is a new or empty folder, for a record of each game. `ray` is the address of a cluster to play on.
    `positions` is a folder of positions to play from in place of deals, with `agent` in each one's seat to act.
    `keep` is a file for the games played so far: after a stop, the same call goes on from it.
    `progress` shows the time left on standard error.
    """
    match = make_match(game, agent, against, teammates, games, seed, greedy, options, positions)
    check_greedy([match.agent, *match.others], greedy)
    with folder_for_records(records, keep) as folder:
        [rows] = play_matches([replace(match, records=folder)], threads, ray, keep, progress)
    return summarise(match, rows, greedy)


@contextmanager
def folder_for_records(records: PathLike | None, keep: PathLike | None) -> Iterator[Path | None]:
    """Hold the folder. It may have records only if the evaluation goes on from kept games, which name it."""
    if records is None:
        yield None
        return
    check_writable(records)
    folder = as_path(records)
    if keep is not None and folder.resolve().is_relative_to(as_path(keep).resolve()):
        raise InputError(f"{keep} can't be both the file of kept games and a folder of records")
    with reserved(folder, f"another evaluation is writing its records to {records}: choose another folder"):
        if exists(folder) and (not folder.is_dir() or (any(folder.iterdir()) and not has_games(keep))):
            raise InputError(f"records must be a new or empty folder, and {records} is not")
        yield folder


def make_match(
    game: str | GameSpec,
    agent: AgentLike,
    against: Others,
    teammates: Others,
    games: int,
    seed: int,
    greedy: bool,
    options: Mapping[str, Any],
    positions: PathLike | None = None,
) -> Match:
    spec = find_game(game)
    parsed = spec.parse_options(options)
    if spec.cooperative and against is not None:
        raise InputError(f"{spec.name} is co-operative: give teammates (--with), not opponents (--against)")
    if not spec.cooperative and teammates is not None:
        raise InputError(f"{spec.name} is competitive: give opponents (--against), not teammates (--with)")
    others = teammates if spec.cooperative else default_opponent(spec) if against is None else against
    found = None if positions is None else read_positions(positions, spec, options)
    tables = [start.game.options for start in found.starts] if found else [parsed]
    largest = max(tables, key=lambda table: table.num_players)
    if is_list(others) and any(table.num_players < largest.num_players for table in tables):
        raise InputError(
            "the positions differ in their numbers of seats, so give one agent for all other seats"
        )
    return Match(
        spec,
        largest,
        load_agent(agent, spec, greedy),
        load_others(others, spec, largest.num_players, greedy),
        integer(whole(games), "games", 1, MAX_GAMES),
        integer(seed, "seed", 0, MAX_SEED),
        positions=found,
    )


def summarise(match: Match, rows: Rows, greedy: bool, players: Sequence[Player] = ()) -> Evaluation:
    """`players` are what the result calls the agent and the others, if they were named among more."""
    wins, tallies = wins_by_deal(match, rows), _tallies(rows)
    truncated, returns = tallies.pop("truncated"), tallies.pop("return")
    by_position, starts = None, match.positions.starts if match.positions else ()
    if match.positions:
        del tallies["position"]
        rates = {start.name: rate(own) for start, own in zip(starts, wins, strict=True)}
        by_position = PositionRates(source=match.positions.source, sha256=match.positions.sha256, rates=rates)
    usage = _take_usage(tallies, OWN_USAGE) if match.agent.makes_calls else None
    others_usage = (
        _take_usage(tallies, OTHERS_USAGE) if any(one.makes_calls for one in match.others) else None
    )
    words = {name: tally for name, tally in tallies.items() if isinstance(next(iter(tally)), str)}
    numbers = {name: tally for name, tally in tallies.items() if name not in words}
    agent, *others = players or players_of([match.agent, *match.others])
    return Evaluation(
        **heading(match, greedy),
        **dict(rate(wins.mean(axis=1))),
        agent=agent,
        others=tuple(others),
        games=len(rows),
        deals=match.deals,
        par=par(match),
        by_seat=tuple(map(rate, wins.T)) if match.rotations > 1 else (),
        truncated=truncated[True],
        mean_return=_mean(returns),
        means={name: _mean(tally) for name, tally in numbers.items()},
        games_in_means={name: tally.total() for name, tally in numbers.items()},
        counts={name: dict(tally.most_common()) for name, tally in words.items()},
        positions=by_position,
        usage=usage,
        others_usage=others_usage,
        rows=tuple(rows) if len(rows) <= _MOST_ROWS_AS_DICTS else rows,
        played=Played(rows.moves(), [start.game.position() for start in starts], match.spec),
    )


def players_of(agents: Sequence[BaseAgent]) -> tuple[Player, ...]:
    return tuple(one.player() for one in with_distinct_names([agent.identity() for agent in agents]))


def _tallies(rows: Sequence[Row]) -> dict[str, Counter[Any]]:
    """How often each column has each value, without None and the columns that have nothing else."""
    tallies: dict[str, Counter[Any]] = defaultdict(Counter)
    for row in rows:
        for name, value in row.items():
            if name not in _NOT_TALLIED:
                tallies[name][value] += 1
    for tally in tallies.values():
        del tally[None]
    return {name: tally for name, tally in tallies.items() if tally and not is_player(name)}


def _take_usage(tallies: dict[str, Counter[Any]], columns: Sequence[str]) -> Usage:
    return Usage.of(sum(tallies.pop(name).elements()) for name in columns)


def _mean(tally: Counter[Any]) -> float:
    return fmean(list(tally), list(tally.values()))


def wins_by_deal(match: Match, rows: Sequence[Row]) -> Array:
    """A row for each deal, and a column for each of its games."""
    return np.fromiter((row["win"] for row in rows), np.float64).reshape(match.deals, match.games_per_deal)


def rate(scores: Array) -> Rate:
    return Rate(win_rate=float(scores.mean()), win_rate_ci=interval(scores))


def par(match: Match) -> float | None:
    return None if match.spec.cooperative or match.positions else 1 / match.options.num_players


def way_of_play(agents: Sequence[BaseAgent], greedy: bool) -> Literal["sampled", "greedy"]:
    """Only a network can play greedily. The first agent may have been loaded greedy."""
    is_greedy = any(agent.identity().greedy for agent in (agents if greedy else agents[:1]))
    return "greedy" if is_greedy else "sampled"


def check_greedy(agents: Sequence[BaseAgent], greedy: bool) -> None:
    if greedy and way_of_play(agents, greedy) != "greedy":
        warnings.warn("greedy has no effect: it applies to checkpoints, and none is playing", stacklevel=3)


def heading(match: Match, greedy: bool, agents: Sequence[BaseAgent] = ()) -> dict[str, Any]:
    """The fields of every `GameResult`. `agents` are all that play, if the match is one of several."""
    return {
        "sellsword": sellsword.__version__,
        "play": way_of_play(agents or [match.agent, *match.others], greedy),
        "game": match.spec.name,
        "version": match.spec.version,
        "options": match.positions.shared_options() if match.positions else match.options.plain(),
        "seed": match.seed,
    }
