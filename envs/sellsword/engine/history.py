"""The last moves of a game as numbers, for networks.

A log holds each move as one code, `seat * len(spec.actions) + action`. A seat's history is made from those.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from sellsword.kernel.spec import GameSpec, Move
from sellsword.kernel.table import NONE
from sellsword.support.arrays import Array

MAX_HISTORY = 1024


def last_codes(spec: GameSpec, moves: Sequence[Move], length: int) -> Array:
    """The codes of the last `length` moves, newest last, with `NONE` before the first. Secret ones may be masked."""
    numbers = _numbers_by_name(spec)
    codes = [move.seat * len(spec.actions) + numbers[move.action] for move in moves[-length:]]
    return np.array([*[NONE] * length, *codes][len(codes) :], np.int64)


def as_seen(spec: GameSpec, codes: Array, viewers: Array, num_players: Array) -> Array:
    """Each row of `codes` as its viewer saw it: pairs of the mover's place after the viewer, and the action.

    Another seat's secret action shows as the first of the actions that look the same.
    """
    movers, actions = np.divmod(codes, len(spec.actions))
    places = (movers - viewers[:, None]) % num_players[:, None]
    history = np.stack([places, np.where(places, _look_alikes(spec)[actions], actions)], axis=-1)
    history[codes == NONE] = NONE
    return history


@cache
def _numbers_by_name(spec: GameSpec) -> dict[str, int]:
    """What others see of a secret action stands for the first action that looks so."""
    numbered = list(enumerate(spec.actions))
    seen = {spec.secrets.get(name, name): number for number, name in reversed(numbered)}
    return seen | {name: number for number, name in numbered}


@cache
def _look_alikes(spec: GameSpec) -> Array:
    return np.array([_numbers_by_name(spec)[spec.secrets.get(name, name)] for name in spec.actions])
