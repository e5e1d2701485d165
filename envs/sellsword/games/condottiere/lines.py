"""The battle lines: what a card does to them, and how strong they are."""

from sellsword.games.condottiere.cards import LINE_KINDS, MERCENARIES, PRINTED, Card
from sellsword.games.condottiere.table import SEATS, Season, Table
from sellsword.kernel import NONE, Row, all_seats, bit, count, has, lowest, rule

SPRING_BONUS = 3


@rule
def mercenary_strength(table: Table, card: int, season: int, drummer: bool) -> int:
    return _troop_strength(table, 1, PRINTED[card], 1 if card >= table.highest else 0, season, drummer)


@rule
def _troop_strength(table: Table, cards: int, printed: int, highest: int, season: int, drummer: bool) -> int:
    """Of Mercenaries in one line: their number, their printed sum, and how many are the table's highest."""
    value = cards if season == Season.WINTER else printed
    bonus = SPRING_BONUS * highest * (season == Season.SPRING)
    doubled = value if table.rulebook else value + bonus
    return value + bonus + doubled * drummer


@rule
def line_strength(table: Table, seat: int, season: int, drummer: bool) -> int:
    line = table.line[seat]
    others = line[Card.HEROINE] * PRINTED[Card.HEROINE] + line[Card.COURTESAN] * PRINTED[Card.COURTESAN]
    cards, printed = 0, 0
    for card in range(MERCENARIES):
        cards, printed = cards + line[card], printed + line[card] * PRINTED[card]
    return others + _troop_strength(table, cards, printed, line[max(table.highest, 0)], season, drummer)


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
    highest = NONE
    for card in range(MERCENARIES):
        highest = card if on_table(table, card) else highest
    table.highest = highest
    table.season = Season.SPRING if on_table(table, Card.SPRING) else Season.NEITHER
    table.season = Season.WINTER if on_table(table, Card.WINTER) else table.season
    for seat in range(table.num_players):
        table.strength[seat] = line_strength(table, seat, table.season, has_drummer(table, seat))


@rule
def lead(table: Table, seat: int) -> int:
    """How far a line is ahead of the best other one."""
    best_rival = 0
    for other in range(SEATS):
        best_rival = max(best_rival, table.strength[other] * (other != seat))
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
        best = max(best, scores[seat] * has(seats, seat))
    for seat in range(SEATS):
        ahead |= bit(seat) if scores[seat] == best else 0
    return ahead & seats


@rule
def sole(seats: int) -> int:
    """The only one of `seats`, or NONE on a tie."""
    return lowest(seats) if count(seats) == 1 else NONE
