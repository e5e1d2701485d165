"""`tournament`: a payoff table of every agent against, or beside, every other, on the same deals."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, Unpack

import numpy as np

from sellsword.agents.identity import told_apart
from sellsword.agents.loading import AgentLike, load_agent
from sellsword.engine.records import Player
from sellsword.engine.registry import find_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, integer, is_list
from sellsword.support.files import PathLike
from sellsword.support.keywords import listing_keywords
from sellsword.support.option_names import GameOptions
from sellsword_training.evaluation import payoffs
from sellsword_training.evaluation.entrants import (
    DEFAULT_SNAPSHOTS,
    MAX_AGENTS,
    Agents,
    Entrant,
    load_entrants,
    warn_if_no_snapshots,
)
from sellsword_training.evaluation.evaluate import check_greedy, heading, make_match, par, rate, wins_by_deal
from sellsword_training.evaluation.playing.dispatch import play_matches
from sellsword_training.evaluation.playing.games import OTHERS_USAGE, OWN_USAGE
from sellsword_training.evaluation.playing.match import Match
from sellsword_training.evaluation.playing.provenance import Table
from sellsword_training.evaluation.playing.rows import Rows
from sellsword_training.evaluation.results.base import Difference, Usage
from sellsword_training.evaluation.results.tournament import Rating, Tournament, packed
from sellsword_training.evaluation.statistics import fit_ratings

MAX_TOTAL_GAMES = 50_000_000  # All cells together. 200 agents play 40,000,000 at the default.

Pair = tuple[int, int]  # The entrant in one seat, and the one in all the others.


@listing_keywords(GameOptions)
def tournament(
    game: str | GameSpec,
    agents: Agents,
    games: int = 1000,
    seed: int = 0,
    greedy: bool = False,
    snapshots: int = DEFAULT_SNAPSHOTS,
    threads: int | None = None,
    ray: str | None = None,
    keep: PathLike | None = None,
    progress: bool = False,
    against: Agents | AgentLike | None = None,
    **options: Unpack[GameOptions],
) -> Tournament:
    """Play `games` for each pair of `agents`, or for each of them with each of `against`.

    Each is a list, or a dict by label. In a list, a run folder also enters up to `snapshots` of its earlier agents,
    and a square table of rivals gets `random` as the anchor of its ratings. A sweep's folder enters
    each of its runs, and a population each of its agents. With `keep`, a cell that the file has is not played again.
    `progress` is as in `evaluate`.
    """
    spec = find_game(game)
    if not (is_list(agents) or isinstance(agents, Mapping)):
        raise InputError("agents must be a list, or a dict by label")
    entrants = load_entrants(agents, spec, greedy, snapshots)
    is_rated, random = against is None and not spec.cooperative, load_agent("random")
    anchors = [number for number, one in enumerate(entrants) if one.agent.identity() == random.identity()]
    added = [Entrant(random)] if is_rated and not anchors and is_list(agents) else []
    entrants = added + entrants
    rows = columns = range(integer(len(entrants), "the number of agents", 1 + is_rated, MAX_AGENTS))
    if against is not None:
        entrants += load_entrants(against, spec, greedy, snapshots)
        integer(len(entrants) - len(rows), "the number of agents to play against", 1, MAX_AGENTS)
        columns = range(len(rows), len(entrants))
    warn_if_no_snapshots(entrants, snapshots)

    players = [one.agent for one in entrants]
    first = replace(make_match(spec, players[0], None, None, games, seed, greedy, options), keeps_moves=False)
    seats = first.options.num_players
    cells = {
        (row, column): replace(first, agent=players[row], others=(players[column],) * (seats - 1))
        for row, column in product(rows, columns)
        if spec.cooperative or row != column
    }
    matches = _each_pair_once(cells, entrants, first) if seats == 2 else cells
    size = next(iter(cells.values())).size
    if len(matches) * size > MAX_TOTAL_GAMES:
        raise InputError(
            f"{len(matches):,} cells of {size:,} games are more than the {MAX_TOTAL_GAMES:,} games "
            "that a tournament may have: lower games, or enter fewer agents"
        )
    check_greedy(players, greedy)
    table = Table({id(one.agent): one.label for one in entrants if one.label}, [*cells.values()])
    played = dict(
        zip(matches, play_matches([*matches.values()], threads, ray, keep, progress, table), strict=True)
    )

    scores = np.full((len(rows), len(columns), size // seats), np.nan)
    for row, column in cells:
        scores[row, column - columns.start] = _scores_of((row, column), matches, played)
    named, rng = (
        [*_players(entrants[: len(rows)]), *_players(entrants[len(rows) :])],
        np.random.default_rng(first.seed),
    )
    figures: dict[str, Any] = {"ratings": ()}
    if is_rated:
        figures = _ratings([*matches], scores, anchors[0] if anchors else 0, seats, rng)
        if seats == 2:
            own = slice(len(added), None)
            figures |= _equilibrium(scores[own, own], named[own], rng)
    elif against is None and len(rows) > 1:
        figures["cross_play_gap"], figures["cross_play_gap_ci"] = payoffs.cross_play_gap(scores)
    return Tournament(
        **heading(first, greedy, players),
        **figures,
        agents=tuple(named[: len(rows)]),
        against=tuple(named[len(rows) :]),
        games=size,
        par=par(first),
        matrix=tuple(tuple(None if np.isnan(cell[0]) else rate(cell) for cell in row) for row in scores),
        truncated=sum(game["truncated"] for own in played.values() for game in own),
        usage=_usage(entrants, played),
        packed_scores=packed(scores),
    )


def _each_pair_once(
    cells: Mapping[Pair, Match], entrants: Sequence[Entrant], first: Match
) -> dict[Pair, Match]:
    """At two seats, a cell's games are its mirror's too. Which is played doesn't depend on the agents' order."""
    ranks = [(one.agent.identity().digest, one.name, number) for number, one in enumerate(entrants)]
    pairs = ((a, b) if ranks[a] <= ranks[b] else (b, a) for a, b in cells)
    return {(a, b): replace(first, agent=entrants[a].agent, others=(entrants[b].agent,)) for a, b in pairs}


def _scores_of(cell: Pair, matches: Mapping[Pair, Match], played: Mapping[Pair, Rows]) -> Array:
    """The row's mean score in each deal."""
    pair = cell if cell in matches else (cell[1], cell[0])
    match = matches[pair]
    wins = wins_by_deal(match, played[pair])
    if pair != cell and not match.spec.cooperative:  # A shared win, or nobody's, is the same for both.
        returns = np.reshape([game["return"] for game in played[pair]], wins.shape)
        wins = np.where(returns == 0, wins, 1 - wins)
    scores: Array = wins.mean(axis=1)
    return scores


def _players(entrants: Sequence[Entrant]) -> list[Player]:
    names = told_apart((one.name, number) for number, one in enumerate(entrants))
    return [one.agent.identity().named(name).player() for one, name in zip(entrants, names, strict=True)]


def _ratings(
    pairs: Sequence[Pair], scores: Array, anchor: int, seats: int, rng: np.random.Generator
) -> dict[str, Any]:
    if seats == 2:  # A game that nobody won favours neither side.
        scores = (1 + scores - scores.transpose(1, 0, 2)) / 2
    elo, bounds = fit_ratings(pairs, scores[tuple(np.transpose(pairs))], anchor, seats, rng)
    ratings = (Rating(rating=own, rating_ci=tuple(cis[anchor])) for own, cis in zip(elo, bounds, strict=True))
    differences = (
        tuple(
            Difference(difference=lead, difference_ci=tuple(ci))
            for lead, ci in zip(own - elo, cis, strict=True)
        )
        for own, cis in zip(elo, bounds, strict=True)
    )
    return {"ratings": tuple(ratings), "differences": tuple(differences)}


def _equilibrium(scores: Array, players: Sequence[Player], rng: np.random.Generator) -> dict[str, Any]:
    margins, names = payoffs.resampled_margins(scores, rng), [one.name for one in players]
    weights, bounds = payoffs.nash_mixture(margins)
    share, share_ci = payoffs.cyclic_share(margins, scores.shape[2])
    return {
        "nash": dict(zip(names, weights.tolist(), strict=True)),
        "nash_ci": dict(zip(names, map(tuple, bounds.tolist()), strict=True)),
        "cyclic_share": share,
        "cyclic_share_ci": share_ci,
    }


def _usage(entrants: Sequence[Entrant], cells: Mapping[Pair, Rows]) -> tuple[Usage | None, ...]:
    if not any(one.agent.makes_calls for one in entrants):
        return ()
    totals = np.zeros((len(entrants), len(OWN_USAGE)), np.int64)
    for sides, rows in cells.items():
        for row, (player, columns) in product(rows, zip(sides, (OWN_USAGE, OTHERS_USAGE), strict=True)):
            totals[player] += [row.get(name, 0) for name in columns]
    by_entrant = zip(entrants, totals.tolist(), strict=True)
    return tuple(Usage.of(own) if one.agent.makes_calls else None for one, own in by_entrant)
