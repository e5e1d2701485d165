"""Judging moves by lookahead, each from its mover's own view."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from sellsword.agents.networks.agent import NetworkAgent
from sellsword.agents.search.lookahead import LOWEST_LOG_PROB, PlayoutStatistics, best_actions, ranked_actions
from sellsword.agents.search.playouts import as_win_chances, forward_in, play_out
from sellsword.agents.search.worlds import Worlds, scrambled
from sellsword.engine.state import Turn
from sellsword.support.arrays import Array
from sellsword_training.evaluation.statistics import TAILS

# A critic errs in the same way in every world, which no number of worlds would show.
CRITIC_ERROR = 0.02

_DEPTH = 16
_ENDINGS, _LONGEST_ENDING = 8, 2000


class MoveCosts(NamedTuple):
    """Each array has an entry for each move."""

    best: Array
    costs: Array
    margins: Array  # Half the width of each cost's interval.
    win_chances: Array


def move_costs(
    network: NetworkAgent, turns: Sequence[Turn], played: Array, seeds: Array, budget: int
) -> MoveCosts:
    """What each of the `played` actions cost. Half the budget finds the best action, and half measures its lead.

    That takes new worlds: in the same ones, an action that was merely lucky would seem better than it is.
    """
    roots = Worlds.of([turn.as_batch() for turn in turns], network.history)
    actions, logs = ranked_actions(network, roots)
    logs[np.isfinite(logs) & (logs < LOWEST_LOG_PROB)] = LOWEST_LOG_PROB  # No legal action is left out.
    found = best_actions(network, roots, actions, logs, seeds, budget // 2 - 2)

    duel = PlayoutStatistics(network, roots, np.column_stack([played, found]), ~seeds, budget // 2, _DEPTH)
    playing = np.column_stack([np.ones(len(roots), np.bool_), found != played])
    while duel.play_wave(playing):
        pass
    values = duel.values
    costs = np.where(found != played, values[:, 1] - values[:, 0], 0).clip(0)
    errors = duel.errors(np.zeros(len(roots), np.int64))[:, 1]
    margins = special.stdtrit((duel.worlds - 1).clip(1), TAILS[1]) * errors + CRITIC_ERROR
    at_a_glance = as_win_chances(forward_in(network, roots, np.arange(len(roots)))[1], roots)
    chances = np.where(duel.worlds, values[:, 0], at_a_glance) - _rewards_to_come(
        network, roots, played, seeds
    )
    return MoveCosts(np.where(costs > 0, found, played), costs, margins * (costs > 0), chances.clip(0, 1))


def _rewards_to_come(network: NetworkAgent, roots: Worlds, played: Array, seeds: Array) -> Array:
    """What the critic expects besides a win, found by playing to the end."""
    if not any(network.added_rewards()):
        return np.zeros(len(roots))
    origins, numbers = np.divmod(np.arange(len(roots) * _ENDINGS), _ENDINGS)
    allowance = np.full(len(roots), _ENDINGS * _LONGEST_ENDING)
    own_seeds = scrambled(seeds[origins] + numbers.astype(np.uint64))
    rewards = play_out(network, roots, origins, own_seeds, played[origins], allowance, None).rewards
    means: Array = rewards.reshape(-1, _ENDINGS).mean(axis=1)
    return means
