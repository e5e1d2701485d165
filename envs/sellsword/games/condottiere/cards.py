"""The 110 cards in the box."""

from enum import IntEnum

from sellsword.kernel import Row, lookup
from sellsword.kernel.position import names_of


class Card(IntEnum):
    MERCENARY_1 = 0
    MERCENARY_2 = 1
    MERCENARY_3 = 2
    MERCENARY_4 = 3
    MERCENARY_5 = 4
    MERCENARY_6 = 5
    MERCENARY_10 = 6
    HEROINE = 7
    COURTESAN = 8
    DRUMMER = 9
    WINTER = 10
    SPRING = 11
    BISHOP = 12
    SCARECROW = 13
    SURRENDER = 14


CARD_NAMES = names_of(Card)

KINDS = len(Card)
MERCENARIES = int(Card.HEROINE)  # The kinds below this, in rising order of value.
LINE_KINDS = int(Card.BISHOP)  # The kinds below this stay in a line. The rest are discarded once resolved.

COPIES: Row[int] = lookup([10, 8, 8, 8, 8, 8, 8, 3, 12, 6, 3, 3, 6, 16, 3])
PRINTED: Row[int] = lookup([1, 2, 3, 4, 5, 6, 10, 10, 1, 0, 0, 0, 0, 0, 0])
DECK = int(COPIES.sum())
