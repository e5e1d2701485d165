"""Every choice that a player has. `+2` is the seat two places clockwise from the one that acts."""

from enum import IntEnum

from sellsword.games.samurai_spirit.cards import PAIRED_PENALTIES, PENALTIES, PENALTY_NAMES, SYMBOL_NAMES
from sellsword.games.samurai_spirit.samurai import SAMURAI, SAMURAI_NAMES
from sellsword.kernel import NONE, Row, lookup


def _by_seat(verb: str, nearest: int = 0) -> dict[str, int]:
    return {f"{verb} +{places}": places for places in range(nearest, SAMURAI)}


AT_SEATS = {
    "support": _by_seat("support", nearest=1),
    **{verb: _by_seat(verb) for verb in ("heal", "lift", "give", "lend", "strike")},
    "hand": {"hand left": 1, "hand right": -1},
}

ACTIONS = (
    "fight",
    "pass",
    *AT_SEATS["support"],
    "confront",
    "defend",
    *AT_SEATS["hand"],
    "discard",
    "redraw",
    "decline",
    *(f"spend {name}" for name in SAMURAI_NAMES),
    "ignore penalty",
    "suffer penalty",
    *(f"suffer {PENALTY_NAMES[penalty]} first" for penalty in PAIRED_PENALTIES),
    *(f"lose {name}" for name in SYMBOL_NAMES),
    "add barricade",
    *AT_SEATS["heal"],
    *AT_SEATS["lift"],
    *AT_SEATS["give"],
    "discard raiders",
    "discard intruders",
    *AT_SEATS["lend"],
    *AT_SEATS["strike"],
    "reveal raiders",
    *(f"sink card {depth}" for depth in (1, 2, 3)),
)


class Action(IntEnum):
    """Where an action takes places clockwise, a samurai, a symbol or a depth, add that to it."""

    FIGHT = ACTIONS.index("fight")
    PASS = ACTIONS.index("pass")
    SUPPORT = PASS  # There is no "support +0", so this number is shared.
    CONFRONT = ACTIONS.index("confront")
    DEFEND = ACTIONS.index("defend")
    HAND_LEFT = ACTIONS.index("hand left")
    HAND_RIGHT = ACTIONS.index("hand right")
    DISCARD = ACTIONS.index("discard")
    REDRAW = ACTIONS.index("redraw")
    DECLINE = ACTIONS.index("decline")
    SPEND = ACTIONS.index("spend heihachi")
    IGNORE_PENALTY = ACTIONS.index("ignore penalty")
    SUFFER_PENALTY = ACTIONS.index("suffer penalty")
    LOSE = ACTIONS.index("lose hat")
    ADD_BARRICADE = ACTIONS.index("add barricade")
    HEAL = ACTIONS.index("heal +0")
    LIFT = ACTIONS.index("lift +0")
    GIVE = ACTIONS.index("give +0")
    DISCARD_RAIDERS = ACTIONS.index("discard raiders")
    DISCARD_INTRUDERS = ACTIONS.index("discard intruders")
    LEND = ACTIONS.index("lend +0")
    STRIKE = ACTIONS.index("strike +0")
    REVEAL_RAIDERS = ACTIONS.index("reveal raiders")
    SINK = ACTIONS.index("sink card 1")


SUFFER_FIRST: Row[int] = lookup(
    ACTIONS.index(f"suffer {PENALTY_NAMES[penalty]} first") if penalty in PAIRED_PENALTIES else NONE
    for penalty in range(PENALTIES)
)
