"""`evaluate`: one agent's win rate."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import sellsword
from sellsword.agents.names import AgentLike, Others, default_opponent, load_agent, load_others
from sellsword.agents.protocol import Agent, identity_of
from sellsword.engine.records import Player
from sellsword.engine.registry import find_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import MAX_SEED, InputError, integer, whole
from sellsword.support.files import PathLike, as_path
from sellsword_training.evaluation.match import Match, Row
from sellsword_training.evaluation.results import Evaluation, Rate
from sellsword_training.evaluation.statistics import interval
from sellsword_training.evaluation.workers import play_matches

MAX_GAMES = 10_000_000
_NOT_SUMMED_UP = ("deal", "seed", "seat", "win", "return", "truncated")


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
    **options: Any,
) -> Evaluation:
    """Play `agent` in every seat of a fixed list of deals. `games` is rounded up to whole deals.

    A competitive game is played `against` others, by default the heuristic. A co-operative one is played beside
    `teammates`, or without them by `agent` at every seat. Either is one agent, or a list clockwise from `agent`.
    `records` is a new or empty folder, for a record of each game. `ray` is the address of a cluster to play on.
    """
    match = make_match(game, agent, against, teammates, games, seed, greedy, options)
    if records is not None:
        folder = as_path(records)
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"records must be a new or empty folder, and {records} is not")
        match = replace(match, records=folder)
    return summarise(match, play_matches([match], threads, ray)[0], greedy)


def make_match(
    game: str | GameSpec,
    agent: AgentLike,
    against: Others,
    teammates: Others,
    games: int,
    seed: int,
    greedy: bool,
    options: dict[str, Any],
) -> Match:
    spec = find_game(game)
    parsed = spec.parse_options(options)
    if spec.cooperative and against is not None:
        raise InputError(f"{spec.name} is co-operative: give teammates (--with), not opponents (--against)")
    if not spec.cooperative and teammates is not None:
        raise InputError(f"{spec.name} is competitive: give opponents (--against), not teammates (--with)")
    others = teammates if spec.cooperative else default_baseline(spec) if against is None else against
    return Match(
        spec,
        parsed,
        load_agent(agent, spec, greedy),
        load_others(others, spec, parsed.num_players, greedy),
        integer(whole(games), "games", 1, MAX_GAMES),
        integer(seed, "seed", 0, MAX_SEED),
    )


def default_baseline(spec: GameSpec) -> str:
    return default_opponent(spec)


def summarise(match: Match, rows: Sequence[Row], greedy: bool) -> Evaluation:
    wins = wins_by_deal(match, rows)
    values = {name: [row[name] for row in rows if row[name] is not None] for name in rows[0]}
    facts = {name: found for name, found in values.items() if found and name not in _NOT_SUMMED_UP}
    words = {name: found for name, found in facts.items() if isinstance(found[0], str)}
    return Evaluation(
        **heading(match, greedy),
        **dict(rate(wins.mean(axis=1))),
        agent=identify(match.agent),
        others=tuple(map(identify, match.others)),
        games=len(rows),
        deals=match.deals,
        par=par(match),
        by_seat=tuple(map(rate, wins.T)) if match.others else (),
        truncated=sum(values["truncated"]),
        mean_return=float(np.mean(values["return"])),
        means={name: float(np.mean(found)) for name, found in facts.items() if name not in words},
        counts={name: dict(Counter(found).most_common()) for name, found in words.items()},
        rows=tuple(rows),
    )


def wins_by_deal(match: Match, rows: Sequence[Row]) -> Array:
    """A row for each deal, and a column for each seat that the agent took."""
    return np.array([row["win"] for row in rows]).reshape(match.deals, match.rotations)


def rate(scores: Array) -> Rate:
    return Rate(win_rate=float(scores.mean()), win_rate_ci=interval(scores))


def par(match: Match) -> float | None:
    return None if match.spec.cooperative else 1 / match.options.num_players


def identify(agent: Agent) -> Player:
    return Player(**identity_of(agent))


def heading(match: Match, greedy: bool) -> dict[str, Any]:
    return {
        "sellsword": sellsword.__version__,
        "play": "greedy" if greedy or identify(match.agent).greedy else "sampled",
        "game": match.spec.name,
        "version": match.spec.version,
        "options": match.options.plain(),
        "seed": match.seed,
    }
