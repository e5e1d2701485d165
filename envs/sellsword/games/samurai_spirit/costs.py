"""What the heuristic thinks that things cost, in units of about a barricade. It reads only what is public.

The weights here and in `heuristic` were tuned together by random search, over several seat counts and rule sets.
"""

from sellsword.games.samurai_spirit import boards
from sellsword.games.samurai_spirit.cards import (
    FIRST_PENALTY,
    SECOND_PENALTY,
    SYMBOL,
    SYMBOLS,
    VALUE,
    Penalty,
    Symbol,
)
from sellsword.games.samurai_spirit.table import ROUNDS, Difficulty, Family, Table
from sellsword.kernel import NONE, Row, count, lookup, piles, rule

FATAL = 20.0
KIAI: Row[float] = lookup([2.0, 2.8, 0.42, 0.4, 1.3, 0.16, 0.13])


@rule
def farm(table: Table) -> float:
    return FATAL if piles.size(table.farms) == 1 else 0.7 + 8.5 / piles.size(table.farms)


@rule
def barricade(table: Table) -> float:
    return 0.38 + 1.5 / table.barricades if table.barricades else farm(table)


@rule
def wound(table: Table, seat: int) -> float:
    if table.animal[seat]:
        return FATAL if table.wounded[seat] else 2.1 + 1.1 * (ROUNDS - table.round_number)
    return 0.76 if table.wounded[seat] else 0.5


@rule
def missing(table: Table, seat: int, symbol: int) -> float:
    """Of ending the round without this defence."""
    if symbol == Symbol.HAT:
        return wound(table, seat)
    if symbol == Symbol.FARM:
        return farm(table)
    return FATAL if piles.size(table.families) == 1 else 9.7 + 3.7 * (ROUNDS - table.round_number)


@rule
def all_missing(table: Table, seat: int) -> float:
    cost = 0.0
    for symbol in range(SYMBOLS):
        if table.defence[seat, symbol] == NONE:
            cost += missing(table, seat, symbol)
    return cost


@rule
def leaving(table: Table, seat: int) -> float:
    """Of being out of the round: the defences that he might still have found."""
    draws = piles.size(table.raiders) / (table.num_players - count(table.passed))
    return all_missing(table, seat) * min(0.034 * draws, 0.83)


@rule
def penalties(table: Table, seat: int, card: int) -> float:
    """Of starting his next turn with `card` last in his line."""
    if card == NONE or boards.ignores(boards.own_talent(table, seat), card):
        return 0.0
    if piles.size(table.raiders) < _turns_until(table, seat):
        return 0.0
    return 3.2 * (_penalty(table, seat, FIRST_PENALTY[card]) + _penalty(table, seat, SECOND_PENALTY[card]))


@rule
def _turns_until(table: Table, seat: int) -> int:
    turns, other = 1, boards.left_of(table, table.owner)
    while other != seat:
        turns += 1 if boards.is_in(table, other) else 0
        other = boards.left_of(table, other)
    return turns


@rule
def _penalty(table: Table, seat: int, penalty: int) -> float:
    if penalty == NONE or penalty == Penalty.NO_SUPPORT:
        return 0.0
    if penalty == Penalty.BARRICADE:
        return barricade(table)
    if penalty == Penalty.WOUND:
        return wound(table, seat)
    if penalty == Penalty.NO_DEFEND:
        return 0.096 * all_missing(table, seat)
    if penalty == Penalty.MUST_PASS:
        return leaving(table, seat)
    if penalty == Penalty.LOSE_DEFENCE:
        return 1.1
    if Penalty.LEFT <= penalty <= Penalty.RIGHT:
        neighbour = boards.neighbour(table, seat, penalty == Penalty.LEFT)
        return 0.61 if boards.is_in(table, neighbour) else wound(table, seat)
    return 0.043 - 0.05 * intruder_gain(table)


@rule
def intruder_gain(table: Table) -> float:
    """Of a raider going among the intruders rather than into a fight."""
    harmless = (
        not table.rulebook
        and table.difficulty != Difficulty.HEROIC
        and piles.holds(table.families, Family.INTRUDERS)
    )
    return 0.0 if harmless else -0.8


@rule
def standing(table: Table, seat: int, added: int, last: int) -> float:
    """Of his line with `added` to its total, and this last card."""
    total, room = table.total[seat] + added, boards.room(table, seat) - added
    cost = (0.042 + 0.012 * all_missing(table, seat)) * total + penalties(table, seat, last)
    if room == 0:
        return cost - KIAI[table.samurai[seat]]
    return cost + 3.2 * leaving(table, seat) if room < 0 else cost


@rule
def standing_now(table: Table, seat: int) -> float:
    return standing(table, seat, 0, boards.last_card(table, seat))


@rule
def confronting(table: Table, seat: int, value: int, card: int, now: float) -> float:
    """Of adding a card to a line whose `standing_now` is `now`. `card` is NONE when only its value is known."""
    cost = standing(table, seat, value, card) - now
    return cost + barricade(table) if boards.goes_over(table, seat, value) else cost


@rule
def defending(table: Table, seat: int, symbol: int) -> float:
    return -0.72 * missing(table, seat, symbol)


@rule
def receiving(table: Table, seat: int, card: int) -> float:
    """Of giving him a card, if he makes the best of it."""
    cost = confronting(table, seat, VALUE[card], card, standing_now(table, seat))
    if boards.can_defend(table, seat, card):
        cost = min(cost, defending(table, seat, SYMBOL[card]))
    return min(cost, 0.0) if boards.can_discard(table, seat, card) else cost


@rule
def losing_last(table: Table, seat: int) -> float:
    """Of taking the last card off his line. It is mostly a gain."""
    line, last = table.line[seat], boards.last_card(table, seat)
    uncovered = piles.peek(line, 1) if piles.size(line) > 1 else NONE
    return standing(table, seat, -VALUE[last], uncovered) - standing_now(table, seat)
