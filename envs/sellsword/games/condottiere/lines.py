"""The battle lines: what a card does to them, and how strong they are."""

from sellsword.games.condottiere.cards import LINE_KINDS, MERCENARIES, PRINTED, Card
from sellsword.games.condottiere.table import Season, Table
from sellsword.kernel import NONE, Row, all_seats, bit, count, has, rule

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
def score_lines(table: Table) -> None:
    """Bring the season, the highest Mercenary and the strengths up to date."""
    table.season, table.highest = Season.NEITHER, NONE
    for seat in range(table.num_players):
        if table.line[seat, Card.WINTER]:
            table.season = Season.WINTER
        if table.line[seat, Card.SPRING]:
            table.season = Season.SPRING
        for card in range(MERCENARIES):
            table.highest = max(table.highest, card if table.line[seat, card] else NONE)
    for seat in range(table.num_players):
        table.strength[seat] = line_strength(table, seat, table.season, has_drummer(table, seat))


@rule
def lead(table: Table, seat: int) -> int:
    """How far a line is ahead of the best other one."""
    best_rival = 0
    for other in range(table.num_players):
        if other != seat:
            best_rival = max(best_rival, table.strength[other])
    return table.strength[seat] - best_rival


@rule
def most_courtesans(table: Table) -> int:
    """The sole holder of the most Courtesans, or NONE."""
    return sole(leaders(table, table.line[:, Card.COURTESAN], all_seats(table)))


@rule
def discard_from_lines(table: Table, card: int) -> None:
    for seat in range(table.num_players):
        table.discards[card] += table.line[seat, card]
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
    best, ahead = -1, 0
    for seat in range(table.num_players):
        if has(seats, seat) and scores[seat] >= best:
            ahead = bit(seat) if scores[seat] > best else ahead | bit(seat)
            best = scores[seat]
    return ahead


@rule
def sole(seats: int) -> int:
    """The only one of `seats`, or NONE on a tie."""
    return count(seats - 1) if count(seats) == 1 else NONE
