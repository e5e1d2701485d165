"""A Kiai, and the seven powers. A power is one or two decisions, and each may be declined."""

from sellsword.games.samurai_spirit import boards, stacks, village
from sellsword.games.samurai_spirit.actions import Action
from sellsword.games.samurai_spirit.table import Phase, Table
from sellsword.kernel import NONE, Grid, clockwise, count, lookup, offer, piles, report, rule

# By samurai: the power, and what the animal side adds to it.
POWERS: Grid[int] = lookup(
    [
        (Phase.ADD_BARRICADE, Phase.HEAL),
        (Phase.LIFT, Phase.LIFT),
        (Phase.DISCARD_RAIDERS, NONE),
        (Phase.DISCARD_INTRUDERS, NONE),
        (Phase.LEND, Phase.ADD_BARRICADE),
        (Phase.STRIKE, Phase.STRIKE),
        (Phase.REVEAL, NONE),
    ]
)


@rule
def next_at_kiai(table: Table) -> int:
    """The first samurai clockwise from the turn's owner who stands exactly at his value, or NONE."""
    for places in range(table.num_players):
        seat = clockwise(table, table.owner, places)
        if boards.room(table, seat) == 0 and boards.is_in(table, seat):
            return seat
    return NONE


@rule
def begin(table: Table, seat: int) -> None:
    report("kiai", seat)
    table.kiai = table.seat = seat
    table.phase = POWERS[table.samurai[seat], 0]
    table.next_power = POWERS[table.samurai[seat], 1] if table.animal[seat] else NONE
    if not table.rulebook:
        _discard_oldest(table)


@rule
def go_on(table: Table) -> None:
    """One half of the power is done: ask for the other, or end the Kiai."""
    if table.next_power != NONE:
        table.seat, table.phase, table.next_power = table.kiai, table.next_power, NONE
        return
    if table.rulebook:
        _discard_oldest(table)
    table.kiai = NONE


@rule
def _discard_oldest(table: Table) -> None:
    if piles.size(table.line[table.kiai]):
        report("oldest goes", table.kiai, table.line[table.kiai, 0])
        piles.push(table.discards, boards.take_from_line(table, table.kiai, 0))


@rule
def reach(table: Table, seat: int) -> int:
    """How many cards the powers of Gorobei, Kanbei and Katsushiro take."""
    return 3 if table.animal[seat] else 2


@rule
def offer_power(table: Table) -> None:
    """A power that would do nothing is not offered."""
    phase = table.phase
    if phase == Phase.SINK:
        for depth in range(table.unordered):
            offer(table, Action.SINK + depth)
        return
    offer(table, Action.DECLINE, phase != Phase.GIVE_CARD and phase != Phase.GIVE_TOKEN)
    if phase == Phase.ADD_BARRICADE:
        offer(table, Action.ADD_BARRICADE, village.has_a_gap(table))
    elif phase == Phase.DISCARD_RAIDERS:
        offer(table, Action.DISCARD_RAIDERS, piles.size(table.raiders) > 0)
    elif phase == Phase.DISCARD_INTRUDERS:
        offer(table, Action.DISCARD_INTRUDERS, piles.size(table.intruders) > 0)
    elif phase == Phase.REVEAL:
        left = piles.size(table.raiders)
        offer(table, Action.REVEAL_RAIDERS, left > 1 or (left == 1 and not table.face_up[table.raiders[0]]))
    else:
        for places in range(table.num_players):
            _offer_target(table, places, clockwise(table, table.seat, places))


@rule
def _offer_target(table: Table, places: int, target: int) -> None:
    phase, is_in = table.phase, boards.is_in(table, target)
    if phase == Phase.HEAL:
        offer(table, Action.HEAL + places, bool(table.wounded[target]))
    elif phase == Phase.LIFT:
        offer(table, Action.LIFT + places, is_in and piles.size(table.line[target]) > 0)
    elif phase == Phase.STRIKE:
        offer(table, Action.STRIKE + places, is_in and piles.size(table.line[target]) > 0)
    elif phase == Phase.LEND:
        others_in = table.num_players - count(table.passed) > 1
        offer(table, Action.LEND + places, is_in and others_in and table.token_at[target] == target)
    else:
        offer(table, Action.GIVE + places, is_in and target != table.lender)


@rule
def use_power(table: Table, phase: int, action: int) -> None:
    seat = table.seat
    if action == Action.DECLINE:
        if table.next_power == phase:  # "Up to twice" ends at the first no.
            table.next_power = NONE
    elif phase == Phase.ADD_BARRICADE:
        village.add_barricade(table)
    elif phase == Phase.HEAL:
        table.wounded[clockwise(table, seat, action - Action.HEAL)] = False
    elif phase == Phase.LIFT:
        table.card = boards.take_last(table, clockwise(table, seat, action - Action.LIFT))
        table.phase = Phase.GIVE_CARD
    elif phase == Phase.GIVE_CARD:
        table.seat, table.phase = clockwise(table, seat, action - Action.GIVE), Phase.CARD
    elif phase == Phase.DISCARD_RAIDERS:
        stacks.discard_top(table, table.raiders, reach(table, seat))
    elif phase == Phase.DISCARD_INTRUDERS:
        stacks.discard_top(table, table.intruders, reach(table, seat))
    elif phase == Phase.LEND:
        table.lender, table.phase = clockwise(table, seat, action - Action.LEND), Phase.GIVE_TOKEN
    elif phase == Phase.GIVE_TOKEN:
        table.token_at[table.lender] = clockwise(table, seat, action - Action.GIVE)
        table.lender = NONE
    elif phase == Phase.STRIKE:
        piles.push(table.discards, boards.take_last(table, clockwise(table, seat, action - Action.STRIKE)))
    elif phase == Phase.REVEAL:
        _reveal(table, min(reach(table, seat), piles.size(table.raiders)))
    else:
        _sink(table, action - Action.SINK)


@rule
def _reveal(table: Table, cards: int) -> None:
    for depth in range(cards):
        stacks.reveal(table, piles.peek(table.raiders, depth))
    table.unordered, table.phase = cards, Phase.SINK


@rule
def _sink(table: Table, depth: int) -> None:
    """Put one of the cards that are still to order beneath the others."""
    top = piles.size(table.raiders) - 1
    table.unordered -= 1
    piles.insert(table.raiders, top - table.unordered, piles.remove(table.raiders, top - depth))
    if table.unordered:
        table.phase = Phase.SINK
