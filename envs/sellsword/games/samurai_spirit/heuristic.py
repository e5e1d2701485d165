"""`heuristic-v0`: take the action with the lowest estimated cost to the team.

It reads only what is public. Once released, its choices never change.
"""

from sellsword.games.samurai_spirit import boards, costs
from sellsword.games.samurai_spirit.actions import Action
from sellsword.games.samurai_spirit.cards import SYMBOL, SYMBOLS, VALUE, VALUES, Penalty
from sellsword.games.samurai_spirit.table import Phase, Table
from sellsword.kernel import NONE, Grid, Row, bit, clockwise, lookup, offer_at, piles, rule

# By round, the share of each value in the stack.
VALUE_ODDS: Grid[float] = lookup([[0.25] * 4 + [0, 0], [0.22] * 4 + [0.12, 0], [0.195] * 4 + [0.11, 0.11]])
SYMBOL_ODDS: Row[float] = lookup([0.25, 0.28, 0.31])
TALENT: Row[float] = lookup([0.047, 0.047, 0.042, 0.032, 0.15, 0.23, 0.19])


@rule
def heuristic(table: Table) -> int:
    best, lowest = NONE, 0.0
    for place in range(table.offered):
        action = offer_at(table, place)
        cost = _cost(table, table.seat, action)
        if best == NONE or cost < lowest:
            best, lowest = action, cost
    return best


@rule
def _cost(table: Table, seat: int, action: int) -> float:
    phase = table.phase
    if action == Action.DECLINE:
        return 0.0
    if phase == Phase.CARD:
        return _card_cost(table, seat, action)
    if phase == Phase.ACTION:
        return _action_cost(table, seat, action)
    if phase == Phase.SECOND_FIGHT:
        return _draw_cost(table, seat) + costs.intruder_gain(table)
    if phase == Phase.SPARE_TOKENS:
        return 0.73 - _talent_gain(table, seat, action - Action.SPEND)
    if phase == Phase.PENALTY:
        return 0.0 if action == Action.IGNORE_PENALTY else 1.0
    if phase == Phase.LOSE_DEFENCE:
        return costs.missing(table, seat, action - Action.LOSE)
    return _power_cost(table, seat, action)


@rule
def _action_cost(table: Table, seat: int, action: int) -> float:
    # A fight's cost counts the change in his next penalty, so staying in any other way starts from zero.
    if action == Action.FIGHT:
        return _draw_cost(table, seat) + costs.intruder_gain(table)
    if action == Action.PASS:
        return (
            0.22
            + 6.1 * costs.leaving(table, seat)
            - 0.39 * costs.penalties(table, seat, boards.last_card(table, seat))
        )
    receiver = clockwise(table, seat, action - Action.SUPPORT)
    lost_draw = 0.06 + 0.088 * costs.all_missing(table, seat)
    return lost_draw - _talent_gain(table, receiver, table.samurai[seat])


@rule
def _card_cost(table: Table, seat: int, action: int) -> float:
    card = table.card
    if action == Action.CONFRONT:
        return costs.confronting(table, seat, VALUE[card], card, costs.standing_now(table, seat))
    if action == Action.DEFEND:
        return costs.defending(table, seat, SYMBOL[card])
    if action == Action.DISCARD:
        return 0.0
    if action == Action.REDRAW:
        return _draw_cost(table, seat)
    return costs.receiving(table, boards.neighbour(table, seat, action == Action.HAND_LEFT), card)


@rule
def _draw_cost(table: Table, seat: int) -> float:
    """The expected cost of the top raider."""
    top = piles.peek(table.raiders, 0)
    if table.face_up[top]:
        return costs.receiving(table, seat, top)
    # An average card's penalty.
    confronting = 0.086 * costs.barricade(table) + 0.082 * costs.wound(table, seat)
    now = costs.standing_now(table, seat)
    for value in range(1, VALUES + 1):
        odds = VALUE_ODDS[table.round_number - 1, value - 1]
        confronting += odds * costs.confronting(table, seat, value, NONE, now) if odds else 0.0
    cost = confronting
    if not boards.is_bound(table, seat, Penalty.NO_DEFEND):
        for symbol in range(SYMBOLS):
            if table.defence[seat, symbol] == NONE:
                cost += SYMBOL_ODDS[symbol] * min(costs.defending(table, seat, symbol) - confronting, 0.0)
    return cost


@rule
def _talent_gain(table: Table, seat: int, talent: int) -> float:
    """What a token is worth to a samurai on his next turn."""
    last = boards.last_card(table, seat)
    held = boards.tokens_held(table, seat) | boards.talents(table, seat)
    if last != NONE and boards.ignores(bit(talent), last) and not boards.ignores(held, last):
        return costs.penalties(table, seat, last)
    if boards.room(table, seat) < 0:
        return 0.0
    return TALENT[talent] * (1 + 0.24 * costs.all_missing(table, seat))


@rule
def _power_cost(table: Table, seat: int, action: int) -> float:
    phase = table.phase
    if phase == Phase.HEAL:
        return -costs.wound(table, clockwise(table, seat, action - Action.HEAL))
    if phase == Phase.STRIKE:
        return costs.losing_last(table, clockwise(table, seat, action - Action.STRIKE))
    if phase == Phase.LIFT:
        return _lift_cost(table, clockwise(table, seat, action - Action.LIFT))
    if phase == Phase.GIVE_CARD:
        return costs.receiving(table, clockwise(table, seat, action - Action.GIVE), table.card)
    if phase == Phase.LEND:
        return _lend_cost(table, clockwise(table, seat, action - Action.LEND))
    if phase == Phase.GIVE_TOKEN:
        return _token_cost(table, table.lender, clockwise(table, seat, action - Action.GIVE))
    if phase == Phase.SINK:
        return _sink_cost(table, action - Action.SINK)
    if phase == Phase.DISCARD_RAIDERS:
        return _thinning_cost(table)
    return -1.0


@rule
def _lift_cost(table: Table, giver: int) -> float:
    card = boards.last_card(table, giver)
    defends = boards.can_defend(table, giver, card)
    cheapest = costs.defending(table, giver, SYMBOL[card]) if defends else costs.FATAL
    for receiver in range(table.num_players):
        if receiver != giver and boards.is_in(table, receiver):
            cheapest = min(cheapest, costs.receiving(table, receiver, card))
    return costs.losing_last(table, giver) + cheapest


@rule
def _lend_cost(table: Table, lender: int) -> float:
    cheapest = 0.0
    for receiver in range(table.num_players):
        if receiver != lender and boards.is_in(table, receiver):
            cheapest = min(cheapest, _token_cost(table, lender, receiver))
    return cheapest


@rule
def _token_cost(table: Table, lender: int, receiver: int) -> float:
    return 0.0 if receiver == table.owner else -_talent_gain(table, receiver, table.samurai[lender])


@rule
def _sink_cost(table: Table, depth: int) -> float:
    """The card that sinks is likely to be drawn `unordered` turns from now."""
    drawer = table.owner
    for _ in range(table.unordered):
        drawer = boards.next_in(table, drawer)
    card = piles.peek(table.raiders, depth)
    sooner = boards.left_of(table, table.owner)
    return costs.receiving(table, drawer, card) - costs.receiving(table, sooner, card)


@rule
def _thinning_cost(table: Table) -> float:
    """Fewer raiders are less danger, but also fewer chances to find the defences that are missing."""
    wanted = 0.0
    for seat in range(table.num_players):
        wanted += costs.all_missing(table, seat) if boards.is_in(table, seat) else 0.0
    return wanted / piles.size(table.raiders) - 0.62
