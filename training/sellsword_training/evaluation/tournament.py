"""`tournament`: every agent against, or beside, every other, on the same deals."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from sellsword.agents.base import BaseAgent
from sellsword.agents.identity import told_apart
from sellsword.agents.loading import AgentLike, load_agent
from sellsword.agents.names import parse
from sellsword.engine.registry import find_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, integer, is_list
from sellsword.support.files import PathLike
from sellsword.support.wording import joined
from sellsword_training.evaluation.evaluate import (
    check_greedy,
    heading,
    make_match,
    par,
    rate,
    wins_by_deal,
)
from sellsword_training.evaluation.playing.games import OTHERS_USAGE, OWN_USAGE
from sellsword_training.evaluation.playing.rows import Rows
from sellsword_training.evaluation.playing.workers import play_matches
from sellsword_training.evaluation.results import Difference, Rating, Tournament, Usage
from sellsword_training.evaluation.statistics import fit_ratings
from sellsword_training.storage.run_folder import RunFolder
from sellsword_training.storage.sweep_folder import SweepFolder

MAX_AGENTS = 200
MAX_TOTAL_GAMES = 50_000_000  # All cells together. 200 agents play 40,000,000 at the default.
DEFAULT_SNAPSHOTS = 4


def tournament(
    game: str | GameSpec,
    agents: Sequence[AgentLike],
    games: int = 1000,
    seed: int = 0,
    greedy: bool = False,
    snapshots: int = DEFAULT_SNAPSHOTS,
    threads: int | None = None,
    ray: str | None = None,
    keep: PathLike | None = None,
    progress: bool = False,
    **options: Any,
) -> Tournament:
    """Play `games` for each pair. A run folder enters its newest agent and up to `snapshots` earlier ones.

    A sweep's folder enters each of its runs. A competitive game gives a payoff matrix and ratings, anchored on
    `random`, which always takes part. A co-operative game gives the cross-play matrix.
    `keep` and `progress` are as in `evaluate`.
    """
    spec = find_game(game)
    if not is_list(agents):
        raise InputError("agents must be a list")
    snapshots = integer(snapshots, "snapshots", 0, MAX_AGENTS)
    players = _entrants([one for agent in agents for one in _runs_if_a_sweep(agent)], spec, greedy, snapshots)
    random = load_agent("random")
    if not spec.cooperative and random.identity() not in (player.identity() for player in players):
        players.insert(0, random)
    integer(len(players), "the number of agents", 1 if spec.cooperative else 2, MAX_AGENTS)

    first = make_match(spec, players[0], None, None, games, seed, greedy, options)
    seats = first.options.num_players
    matches = {
        (row, column): replace(first, agent=players[row], others=(players[column],) * (seats - 1))
        for row, column in product(range(len(players)), repeat=2)
        if spec.cooperative or row != column
    }
    cell = next(iter(matches.values()))
    if len(matches) * cell.size > MAX_TOTAL_GAMES:
        raise InputError(
            f"{len(matches):,} cells of {cell.size:,} games are more than the {MAX_TOTAL_GAMES:,} games "
            "that a tournament may have: lower games, or enter fewer agents"
        )
    check_greedy(players, greedy)

    scores, truncated = np.empty((len(matches), cell.deals)), 0
    played = play_matches(list(matches.values()), threads, ray, keep, progress)
    for own, rows in zip(scores, played, strict=True):
        own[:] = wins_by_deal(cell, rows).mean(axis=1)
        truncated += sum(row["truncated"] for row in rows)

    numbers, rates = range(len(players)), dict(zip(matches, map(rate, scores), strict=True))
    ratings: tuple[Rating, ...] = ()
    differences: list[tuple[Difference, ...]] = []
    if not spec.cooperative:
        anchor = [player.identity() for player in players].index(random.identity())
        elo, bounds = fit_ratings(list(matches), scores, anchor, seats, np.random.default_rng(first.seed))
        ratings = tuple(Rating(rating=elo[row], rating_ci=tuple(bounds[row, anchor])) for row in numbers)
        for own, intervals in zip(elo, bounds, strict=True):
            leads = zip(own - elo, map(tuple, intervals), strict=True)
            differences.append(tuple(Difference(difference=lead, difference_ci=ci) for lead, ci in leads))
    names = told_apart((player.name, number) for number, player in enumerate(players))
    return Tournament(
        **heading(first, greedy, players),
        agents=tuple(one.identity().named(name).player() for one, name in zip(players, names, strict=True)),
        games=cell.size,
        par=par(first),
        matrix=tuple(tuple(rates.get((row, column)) for column in numbers) for row in numbers),
        ratings=ratings,
        truncated=truncated,
        differences=tuple(differences),
        usage=_usage(players, dict(zip(matches, played, strict=True))),
    )


def _usage(players: Sequence[BaseAgent], cells: Mapping[tuple[int, int], Rows]) -> tuple[Usage | None, ...]:
    if not any(player.makes_calls for player in players):
        return ()
    totals = np.zeros((len(players), len(OWN_USAGE)), np.int64)
    for sides, rows in cells.items():
        for row, (player, columns) in product(rows, zip(sides, (OWN_USAGE, OTHERS_USAGE), strict=True)):
            totals[player] += [row.get(name, 0) for name in columns]
    by_player = zip(players, totals.tolist(), strict=True)
    return tuple(Usage.of(own) if player.makes_calls else None for player, own in by_player)


def _entrants(agents: Sequence[AgentLike], spec: GameSpec, greedy: bool, snapshots: int) -> list[BaseAgent]:
    players: list[BaseAgent] = []
    for agent in agents:
        newest = load_agent(agent, spec, greedy)
        found = RunFolder(path).snapshots() if (path := _path_of(agent)) else []
        evenly = np.linspace(0, len(found), min(snapshots, len(found)), endpoint=False).astype(int)
        if len(players) + len(evenly) >= MAX_AGENTS:
            raise InputError(f"a tournament has at most {MAX_AGENTS} agents, snapshots included")
        players += [*(load_agent(found[index], spec, greedy) for index in evenly), newest]
    if snapshots not in (0, DEFAULT_SNAPSHOTS) and len(players) == len(agents):
        warnings.warn("snapshots has no effect: no agent is a run folder that has any", stacklevel=3)
    return players


def _runs_if_a_sweep(agent: AgentLike) -> Sequence[AgentLike]:
    if not (path := _path_of(agent)) or not (sweep := SweepFolder(path)).holds_a_sweep():
        return [agent]
    runs = [Path(path, name) for name in sweep.listed().runs]
    if waiting := [run.name for run in runs if not RunFolder(run).agent_file().is_file()]:
        raise InputError(
            f"the sweep in {path} has no agent yet for {joined(waiting)}: let it go on, or name its other runs"
        )
    return runs


def _path_of(agent: AgentLike) -> PathLike | None:
    """`ppo` is the built-in agent, even beside a folder of that name."""
    if isinstance(agent, str):
        return agent if parse(agent).file() else None
    return agent if isinstance(agent, os.PathLike) else None
