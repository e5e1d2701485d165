"""The battle lines: what a card does to them, and how strong they are."""

from sellsword.games.condottiere.cards import MERCENARIES, PRINTED, Card
from sellsword.games.condottiere.table import Season, Table
from sellsword.kernel import NONE, Row, all_seats, bit, count, has, lowest, rule

SPRING_BONUS = 3


@rule
def mercenary_strength(table: Table, card: int, season: int, drummer: bool) -> int:
    """Of one in a line, or about to join it. Spring favours the highest on the table."""
    value = 1 if season == Season.WINTER else PRINTED[card]
    bonus = SPRING_BONUS if season == Season.SPRING and card >= table.highest else 0
    if not drummer:
        return value + bonus
    return 2 * value + bonus if table.rulebook else 2 * (value + bonus)


@rule
def line_strength(table: Table, seat: int, season: int, drummer: bool) -> int:
    line = table.line[seat]
    strength = line[Card.HEROINE] * PRINTED[Card.HEROINE] + line[Card.COURTESAN] * PRINTED[Card.COURTESAN]
    for card in range(MERCENARIES):
        strength += line[card] * mercenary_strength(table, card, season, drummer)
    return strength


@rule
def has_drummer(table: Table, seat: int) -> bool:
    return table.line[seat, Card.DRUMMER] > 0


@rule
def on_table(table: Table, card: int) -> int:
    """Its copies in all lines."""
    return table.line[:, card].sum()


@rule
def highest_mercenary(table: Table) -> int:
    """The highest in any line, or NONE."""
    highest = NONE
    for card in range(MERCENARIES):
        if on_table(table, card):
            highest = card
    return highest


@rule
def current_season(table: Table) -> Season:
    if on_table(table, Card.WINTER):
        return Season.WINTER
    return Season.SPRING if on_table(table, Card.SPRING) else Season.NEITHER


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
    table.discards[card] += on_table(table, card)
    table.line[:, card].fill(0)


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
