"""The seven samurai. A samurai's number also stands for his talent."""

from enum import IntEnum
from typing import Annotated

from sellsword.kernel import Grid, lookup, one_of
from sellsword.kernel.position import names_of


class Samurai(IntEnum):
    HEIHACHI = 0
    DAISUKE = 1
    GOROBEI = 2
    KANBEI = 3
    KYUZO = 4
    KIKUCHIYO = 5
    KATSUSHIRO = 6


SAMURAI_NAMES = names_of(Samurai)
SAMURAI = len(Samurai)
SamuraiName = Annotated[str, one_of("samurai", SAMURAI_NAMES, shichiroji="daisuke")]

# On the human side, and on the animal side.
KIAI_VALUE: Grid[int] = lookup([(8, 11), (8, 11), (9, 12), (9, 12), (9, 12), (10, 13), (10, 13)])
