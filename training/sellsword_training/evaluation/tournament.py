"""`tournament`: every agent against, or beside, every other, on the same deals."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from sellsword.agents.names import AgentLike, load_agent
from sellsword.agents.scripted import RandomAgent
from sellsword.engine.registry import find_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, integer
from sellsword.support.files import as_path
from sellsword_training.evaluation.evaluate import heading, identify, make_match, par, rate, wins_by_deal
from sellsword_training.evaluation.results import Rating, Tournament
from sellsword_training.evaluation.statistics import fit_ratings
from sellsword_training.evaluation.workers import play_matches
from sellsword_training.run_folder import snapshots_of

MAX_AGENTS = 200


def tournament(
    game: str | GameSpec,
    agents: Sequence[AgentLike],
    games: int = 1000,
    seed: int = 0,
    greedy: bool = False,
    snapshots: int = 4,
    threads: int | None = None,
    ray: str | None = None,
    **options: Any,
) -> Tournament:
    """Play `games` for each pair. A run folder enters its newest agent and up to `snapshots` earlier ones.

    A competitive game gives a payoff matrix and ratings, anchored on `random`, which always takes part.
    A co-operative game gives the cross-play matrix.
    """
    spec = find_game(game)
    if not isinstance(agents, list | tuple):
        raise InputError("agents must be a list")
    entered = _with_snapshots(agents, integer(snapshots, "snapshots", 0, MAX_AGENTS))
    players = [load_agent(agent, spec, greedy) for agent in entered]
    if not spec.cooperative and not any(isinstance(player, RandomAgent) for player in players):
        players.insert(0, RandomAgent())
    integer(len(players), "the number of agents", 1 if spec.cooperative else 2, MAX_AGENTS)

    first = make_match(spec, players[0], None, None, games, seed, greedy, options)
    seats = first.options.num_players
    matches = {
        (row, column): replace(first, agent=players[row], others=(players[column],) * (seats - 1))
        for row, column in product(range(len(players)), repeat=2)
        if spec.cooperative or row != column
    }
    rows = dict(zip(matches, play_matches(list(matches.values()), threads, ray), strict=True))
    scores = {pair: wins_by_deal(match, rows[pair]).mean(axis=1) for pair, match in matches.items()}

    ratings: list[Rating] = []
    if not spec.cooperative:
        anchor = next(number for number, player in enumerate(players) if isinstance(player, RandomAgent))
        fitted = fit_ratings(scores, anchor, seats, np.random.default_rng(first.seed))
        ratings = [Rating(rating=rating, rating_ci=tuple(ci)) for rating, ci in zip(*fitted, strict=True)]
    numbers = range(len(players))
    return Tournament(
        **heading(first, greedy),
        agents=tuple(map(identify, players)),
        games=len(next(iter(rows.values()))),
        par=par(first),
        matrix=tuple(
            tuple(rate(scores[row, column]) if (row, column) in scores else None for column in numbers)
            for row in numbers
        ),
        ratings=tuple(ratings),
        truncated=sum(row["truncated"] for played in rows.values() for row in played),
    )


def _with_snapshots(agents: Sequence[AgentLike], most: int) -> Iterator[AgentLike]:
    for agent in agents:
        if isinstance(agent, str | os.PathLike):
            found = snapshots_of(as_path(agent))
            evenly = np.linspace(0, len(found), min(most, len(found)), endpoint=False).astype(int)
            yield from (found[place] for place in evenly)
        yield agent
