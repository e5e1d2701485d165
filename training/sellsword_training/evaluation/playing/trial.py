"""A trial with the default opponent in every seat. It costs next to nothing, and shows what the games will take."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple, cast

import numpy as np

from sellsword.agents.base import BatchAgent
from sellsword.agents.loading import load_agent
from sellsword.agents.versions import default_opponent
from sellsword.engine.turns import Turns
from sellsword.support.arrays import Array
from sellsword_training.evaluation.playing.games import Games
from sellsword_training.evaluation.playing.match import Part

_MOST_DEALS, _MOST_MOVES = 32, 2000


class Trial(NamedTuple):
    """What a game takes on average."""

    moves: float
    calls: float


class _StandIn(BatchAgent):
    """Plays as `agent`, and counts the decisions that would take a call."""

    name, built_in = "stand-in", True

    def __init__(self, agent: Any) -> None:
        self.agent, self.calls = agent, 0

    def act_batch(self, turns: Turns, rng: np.random.Generator) -> Array:
        self.calls += int((turns.masks.sum(axis=1) > 1).sum())
        return cast(Array, self.agent.act_batch(turns, rng))


def announce_calls(parts: Sequence[Part], goes_on: bool) -> None:
    """Say first how many calls to expect, as each may cost money."""
    if calls := sum(play_trial(part).calls * len(part.games) for part in parts if part.match.makes_calls):
        print(
            f"Expect about {int(float(f'{calls:.2g}')):,} calls to the model{', less those already kept' * goes_on}. "
            "Retries add to that, and games that are lost early take fewer.",
            file=sys.stderr,
        )


def play_trial(part: Part) -> Trial:
    match = part.match
    quick = load_agent(default_opponent(match.spec), match.spec)
    stand_in = _StandIn(quick)
    agent, *others = (stand_in if one.makes_calls else quick for one in (match.agent, *match.others))
    trial = replace(match, agent=agent, others=tuple(others), records=None)
    games = Games(Part(trial, part.first, part.seeds[:_MOST_DEALS]))
    while games.moves_played < _MOST_MOVES and games.play_on():
        pass
    return Trial(fmean(map(len, games.so_far().actions)), stand_in.calls / len(games))
