"""The 66 raiders, read from raiders.csv. A card is its row number.

The publisher prints no list. This one is the transcription in remote-croak/SamuraiSpiritText.
"""

import csv
from enum import IntEnum
from pathlib import Path

from sellsword.kernel import NONE, Row, lookup
from sellsword.kernel.position import names_of, number_or_none


class Symbol(IntEnum):
    HAT = 0
    FARM = 1
    DOLL = 2


class Penalty(IntEnum):
    BARRICADE = 0
    WOUND = 1
    INTRUDER = 2
    NO_DEFEND = 3
    NO_SUPPORT = 4
    NO_TALENT = 5
    MUST_PASS = 6
    LEFT = 7
    RIGHT = 8
    RECYCLE = 9
    LOSE_DEFENCE = 10


SYMBOL_NAMES = names_of(Symbol)
PENALTY_NAMES = tuple(name.replace(" ", "-") for name in names_of(Penalty))
SYMBOLS = len(Symbol)
PENALTIES = len(Penalty)
RESTRICTIONS = (Penalty.NO_DEFEND, Penalty.NO_SUPPORT, Penalty.NO_TALENT, Penalty.MUST_PASS)

_ROWS = list(csv.DictReader(Path(__file__).with_name("raiders.csv").read_text("utf-8").splitlines()))
_PENALTIES = [[PENALTY_NAMES.index(name) for name in row["penalties"].split("+") if name] for row in _ROWS]

# Such as "3 hat barricade flames" or "1 doll".
CARD_NAMES = tuple(
    " ".join(
        filter(None, [row["value"], row["symbol"], row["penalties"], "flames" * (row["flames"] == "yes")])
    )
    for row in _ROWS
)
DECK = len(_ROWS)

VALUE: Row[int] = lookup(int(row["value"]) for row in _ROWS)
SYMBOL: Row[int] = lookup(number_or_none(SYMBOL_NAMES, row["symbol"] or None) for row in _ROWS)
FIRST_PENALTY: Row[int] = lookup([*penalties, NONE][0] for penalties in _PENALTIES)
SECOND_PENALTY: Row[int] = lookup([*penalties, NONE, NONE][1] for penalties in _PENALTIES)
FLAMES: Row[bool] = lookup(row["flames"] == "yes" for row in _ROWS)
VALUES = max(VALUE)

# Plunderers join in round 1, lieutenants (5) in round 2 and bosses (6) in round 3.
JOINS_IN_ROUND: Row[int] = lookup(max(1, value - 3) for value in VALUE)
PLUNDERERS = list(JOINS_IN_ROUND).count(1)

# A card counter's tallies: one for each value and symbol, then one of the cards with flames, then one of all.
KIND: Row[int] = lookup(
    (value - 1) * (SYMBOLS + 1) + (SYMBOLS if symbol == NONE else symbol)
    for value, symbol in zip(VALUE, SYMBOL, strict=True)
)
KINDS = VALUES * (SYMBOLS + 1)
BURNING, ALL = KINDS, KINDS + 1

# The penalties that share a card with a different one, so that their order is a choice.
PAIRED_PENALTIES = sorted({penalty for pair in _PENALTIES if len(set(pair)) == 2 for penalty in pair})
