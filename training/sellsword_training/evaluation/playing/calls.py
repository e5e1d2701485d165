"""How many calls an evaluation will make. It says so first, as each may cost money."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from sellsword.agents.base import BatchAgent
from sellsword.agents.loading import load_agent
from sellsword.agents.versions import default_opponent
from sellsword.engine.turns import Turns
from sellsword.support.arrays import Array
from sellsword_training.evaluation.playing.games import Games
from sellsword_training.evaluation.playing.match import Part

_TRIAL_DEALS = 32


class _StandIn(BatchAgent):
    """Plays as `agent`, and counts the decisions that would take a call."""

    name, built_in = "stand-in", True

    def __init__(self, agent: Any) -> None:
        self.agent, self.calls = agent, 0

    def act_batch(self, turns: Turns, rng: np.random.Generator) -> Array:
        self.calls += int((turns.masks.sum(axis=1) > 1).sum())
        return cast(Array, self.agent.act_batch(turns, rng))


def announce_calls(parts: Sequence[Part], goes_on: bool) -> None:
    if calls := sum(_expected_calls(part) for part in parts if part.match.makes_calls):
        print(
            f"Expect about {int(float(f'{calls:.2g}')):,} calls to the model{', less those already kept' * goes_on}. "
            "Retries add to that, and games that are lost early take fewer.",
            file=sys.stderr,
        )


def _expected_calls(part: Part) -> float:
    """From a trial with the default opponent in every seat, which costs next to nothing."""
    match = part.match
    quick = load_agent(default_opponent(match.spec), match.spec)
    stand_in = _StandIn(quick)
    agent, *others = (stand_in if one.makes_calls else quick for one in (match.agent, *match.others))
    trial = replace(match, agent=agent, others=tuple(others), records=None)
    games = Games(Part(trial, part.first, part.seeds[:_TRIAL_DEALS]))
    while games.play_on():
        pass
    return stand_in.calls * len(part.games) / len(games)
