"""Reading rivals: a world counts by how likely the network would have been to make their last moves in it."""

import numpy as np

from sellsword.agents.networks.agent import NetworkAgent, log_probs
from sellsword.agents.search.playouts import forward_in
from sellsword.agents.search.worlds import Worlds, as_uniform, scrambled
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError

SLIP = 0.02  # The least likelihood of a move, since a rival may play unlike the network.
NEGLIGIBLE = 1e-3  # A world that is this much less likely than its root's best is not followed further.
FEWEST_WORLDS, MOST_WORLDS = 32, 512  # Of fewer, one or two would get all the weight.


class Beliefs(Worlds):
    """Roots that deal the worlds of `seeds`, by their `weights`. Both have a row for each root.

    A root without any weight deals its worlds uniformly.
    """

    def __init__(self, roots: Worlds, seeds: Array, weights: Array) -> None:
        vars(self).update(vars(roots))
        self._seeds, self._bounds = seeds, weights.cumsum(axis=1)

    def dealt_anew(self, rows: Array, seeds: Array) -> Worlds:
        bounds = self._bounds[rows]
        drawn = (bounds[:, :-1] <= (as_uniform(seeds) * bounds[:, -1])[:, None]).sum(axis=1)
        return super().dealt_anew(rows, np.where(bounds[:, -1] > 0, self._seeds[rows, drawn], seeds))


def read_rivals(
    network: NetworkAgent, roots: Worlds, moves: Array, seeds: Array, allowance: Array
) -> tuple[Beliefs, Array]:
    """What each root believes after its last `moves`, and how many evaluations of its `allowance` that took."""
    undone = roots.dealt_anew(np.arange(len(roots)), seeds).rewind(moves)
    is_undone = np.arange(moves.shape[1], 0, -1) <= undone[:, None]
    by_others = (is_undone & (moves // len(roots.spec.actions) != roots.facts["viewer"][:, None])).sum(axis=1)
    counts = np.minimum(allowance // by_others.clip(1), MOST_WORLDS)
    counts[(by_others == 0) | (counts < FEWEST_WORLDS)] = 0
    numbers = np.arange(counts.max(initial=1))
    world_seeds = scrambled(~seeds[:, None] + numbers.astype(np.uint64))
    weights = (numbers < counts[:, None]).astype(np.float64)
    spent = _weigh(network, roots, moves, undone, world_seeds, weights)
    return Beliefs(roots, world_seeds, weights), spent


def _weigh(
    network: NetworkAgent, roots: Worlds, moves: Array, reach: Array, seeds: Array, weights: Array
) -> Array:
    """Take the moves back in each world and play them again, multiplying its weight by the others' likelihoods."""
    origins, numbers = weights.nonzero()
    worlds, spent = roots.dealt_anew(origins, seeds[origins, numbers]), np.zeros(len(roots), np.int64)
    if ((undone := worlds.rewind(moves[origins])) != reach[origins]).any():
        raise InputError(f"how far the rewind of {roots.spec.name} goes depends on what the seat can't see")
    for back in range(undone.max(initial=0), 0, -1):
        rows = np.flatnonzero((undone >= back) & (weights[origins, numbers] > 0))
        seats, actions = np.divmod(moves[origins[rows], -back], len(roots.spec.actions))
        if not worlds.offers(rows, seats, actions).all():
            raise InputError(
                f"the moves that the rewind of {roots.spec.name} took back can't be played again"
            )
        facts = worlds.facts[rows]
        telling = (facts["seat"] != facts["viewer"]) & (facts["choices"] > 1)
        if len(asked := rows[telling]):
            logits, _, masks = forward_in(network, worlds, asked)
            chances = np.exp(log_probs(logits, masks)[np.arange(len(asked)), actions[telling]])
            weights[origins[asked], numbers[asked]] *= SLIP + (1 - SLIP) * chances
            weights[weights < NEGLIGIBLE * weights.max(axis=1, keepdims=True)] = 0
            spent += np.bincount(origins[asked], minlength=len(roots))
        worlds.play(rows, actions)
    return spent
