"""The battle lines: what a card does to them, and how strong they are."""

from sellsword.games.condottiere.cards import LINE_KINDS, MERCENARIES, PRINTED, Card
from sellsword.games.condottiere.table import SEATS, Season, Table
from sellsword.kernel import NONE, Row, all_seats, bit, count, has, lowest, rule

SPRING_BONUS = 3


@rule
def mercenary_strength(table: Table, card: int, season: int, drummer: bool) -> int:
    value = 1 if season == Season.WINTER else PRINTED[card]
    bonus = SPRING_BONUS if season == Season.SPRING and card >= table.highest else 0
    if not drummer:
        return value + bonus
    return value * 2 + bonus if table.rulebook else (value + bonus) * 2


@rule
def line_strength(table: Table, seat: int, season: int, drummer: bool) -> int:
    line = table.line[seat]
    total = line[Card.HEROINE] * PRINTED[Card.HEROINE] + line[Card.COURTESAN] * PRINTED[Card.COURTESAN]
    for card in range(MERCENARIES):
        total += line[card] * mercenary_strength(table, card, season, drummer)
    return total


@rule
def has_drummer(table: Table, seat: int) -> bool:
    return table.line[seat, Card.DRUMMER] > 0


@rule
def on_table(table: Table, card: int) -> int:
    """Its copies in all lines."""
    copies = 0
    for seat in range(SEATS):  # Absent seats have none, and a fixed bound compiles to straight code.
        copies += table.line[seat, card]
    return copies


@rule
def score_lines(table: Table) -> None:
    """Bring the season, the highest Mercenary and the strengths up to date."""
    table.highest = NONE
    for card in range(MERCENARIES):
        table.highest = card if on_table(table, card) else table.highest
    table.season = Season.SPRING if on_table(table, Card.SPRING) else Season.NEITHER
    table.season = Season.WINTER if on_table(table, Card.WINTER) else table.season
    for seat in range(table.num_players):
        table.strength[seat] = line_strength(table, seat, table.season, has_drummer(table, seat))


@rule
def lead(table: Table, seat: int) -> int:
    """How far a line is ahead of the best other one."""
    best_rival = 0
    for other in range(SEATS):
        best_rival = max(best_rival, 0 if other == seat else table.strength[other])
    return table.strength[seat] - best_rival


@rule
def most_courtesans(table: Table) -> int:
    """The sole holder of the most Courtesans, or NONE."""
    return sole(leaders(table, table.line[:, Card.COURTESAN], all_seats(table)))


@rule
def discard_from_lines(table: Table, card: int) -> None:
    table.discards[card] += on_table(table, card)
    for seat in range(SEATS):
        table.line[seat, card] = 0


@rule
def discard_lines(table: Table) -> None:
    for card in range(LINE_KINDS):
        discard_from_lines(table, card)
    table.passed = 0
    score_lines(table)


@rule
def leaders(table: Table, scores: Row[int], seats: int) -> int:
    """Those of `seats` that have the highest score."""
    best, ahead = 0, 0
    for seat in range(SEATS):
        best = max(best, scores[seat] if has(seats, seat) else 0)
    for seat in range(SEATS):
        ahead |= bit(seat) if scores[seat] == best else 0
    return ahead & seats


@rule
def sole(seats: int) -> int:
    """The only one of `seats`, or NONE on a tie."""
    return lowest(seats) if count(seats) == 1 else NONE
