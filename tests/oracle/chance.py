"""The product's random outcomes in one step, for a model that must follow it in lockstep."""

import sys
from typing import NamedTuple

import numpy as np

from sellsword.engine import flow
from sellsword.engine.state import copy_tables
from sellsword.games.condottiere import cards as condottiere_cards
from sellsword.games.samurai_spirit import cards as samurai_cards
from sellsword.kernel import chance, piles

DECKS = {"condottiere": ("draw_pile", condottiere_cards), "samurai_spirit": ("raiders", samurai_cards)}


class Shuffle(NamedTuple):
    """The draw pile, or the raider stack, just after a shuffle. Top first."""

    cards: list


class Pick(NamedTuple):
    """A number below `bound`: a random seat, or a place among the discards counted from the bottom."""

    bound: int
    value: int


def apply_and_watch(game, action):
    """Play `action`, and return the shuffles and picks that it caused, in order."""
    before = copy_tables(game._tables)
    game.apply(action)
    if before["rng"] == game._tables["rng"]:
        return []

    # The rules are plain Python too, so the same step can be run again under a profiler.
    table, outcomes = before[0], []
    field, deck = DECKS[game.spec.name]

    def watch(frame, event, value):
        if event != "return":
            return
        if frame.f_code is piles.shuffle.__code__ and np.shares_memory(
            frame.f_locals["cards"], before[field]
        ):
            outcomes.append(Shuffle([deck.CARD_NAMES[card] for card in piles.top_first(table[field])]))
        elif (
            frame.f_code is chance.random_below.__code__ and frame.f_back.f_code is not piles.shuffle.__code__
        ):
            outcomes.append(Pick(int(frame.f_locals["bound"]), value))

    sys.setprofile(watch)
    try:
        flow.advance(table, game.spec.action_number(action))
    finally:
        sys.setprofile(None)
    assert before["rng"] == game._tables["rng"], "the rules play differently when they are not compiled"
    return outcomes
