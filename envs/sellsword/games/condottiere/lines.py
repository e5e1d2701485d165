"""The battle lines: what a card does to them, and how strong they are."""

from sellsword.games.condottiere.cards import MERCENARIES, PRINTED, Card
from sellsword.games.condottiere.table import Season, Table
from sellsword.kernel import NONE, Row, all_seats, bit, count, has, lowest, rule

SPRING_BONUS = 3


@rule
def card_strength(table: Table, card: int, season: int, drummer: bool) -> int:
    """Of a card that is in a line, or about to join it."""
    if card >= MERCENARIES:
        return PRINTED[card]
    value = 1 if season == Season.WINTER else PRINTED[card]
    bonus = SPRING_BONUS if season == Season.SPRING and card >= table.highest else 0
    if not drummer:
        return value + bonus
    return 2 * value + bonus if table.rulebook else 2 * (value + bonus)


@rule
def has_drummer(table: Table, seat: int) -> bool:
    return table.line[seat, Card.DRUMMER] > 0


@rule
def lead(table: Table, seat: int) -> int:
    """How far a line is ahead of the best other one."""
    best_rival = 0
    for other, strength in enumerate(table.strength):
        if other != seat:
            best_rival = max(best_rival, strength)
    return table.strength[seat] - best_rival


@rule
def most_courtesans(table: Table) -> int:
    """The sole holder of the most Courtesans, or NONE."""
    return sole(leaders(table.line[:, Card.COURTESAN], all_seats(table)))


@rule
def discard_from_lines(table: Table, card: int) -> None:
    for seat in range(table.num_players):
        table.discards[card] += table.line[seat, card]
        table.line[seat, card] = 0


@rule
def leaders(scores: Row[int], seats: int) -> int:
    """Those of `seats` that have the highest score."""
    best, ahead = 0, 0
    for seat, score in enumerate(scores):
        if has(seats, seat):
            best = max(best, score)
    for seat, score in enumerate(scores):
        if score == best:
            ahead |= bit(seat)
    return ahead & seats


@rule
def sole(seats: int) -> int:
    """The only one of `seats`, or NONE on a tie."""
    return lowest(seats) if count(seats) == 1 else NONE
