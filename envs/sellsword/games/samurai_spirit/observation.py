"""A seat's view as a vector. Rows by seat start with the viewer and go clockwise; absent seats are zero."""

import numpy as np

from sellsword import kernel
from sellsword.games.samurai_spirit import boards, village
from sellsword.games.samurai_spirit.cards import (
    ALL,
    BURNING,
    FIRST_PENALTY,
    FLAMES,
    KINDS,
    PENALTIES,
    RESTRICTIONS,
    SECOND_PENALTY,
    SYMBOL,
    SYMBOLS,
    VALUE,
    VALUES,
    Penalty,
)
from sellsword.games.samurai_spirit.samurai import SAMURAI
from sellsword.games.samurai_spirit.table import (
    FAMILIES,
    FARMS,
    ROUNDS,
    SEATS,
    Back,
    Difficulty,
    Phase,
    Table,
    Then,
)
from sellsword.kernel import (
    NONE,
    Grid,
    Row,
    clockwise,
    count,
    has,
    lookup,
    one_if,
    piece,
    piles,
    places_after,
    rule,
    seat_piece,
    share,
    write_shares,
)
from sellsword.kernel.jit.prefetch import prefetch

STEPS = 6  # A count is also given as "at least 1, 2, ... 6", since its last few matter most.
TOP_CARDS = 3
ZERO: float = np.float64(0)  # Sums start from this, so that they are as wide without compilation as with it.
MOST_OF_A_KIND: float = np.float32(8)  # type: ignore[assignment]
ROOMS = VALUES + 3

# Rows to copy, since a loop or a jump for each number costs more. The card NONE reads the last row.
AT_LEAST: Grid[int] = lookup(np.tri(STEPS + 1, STEPS, -1, np.int8))
MEMBERS: Grid[int] = lookup(
    [np.int8(has(members, samurai)) for samurai in range(SAMURAI)] for members in range(2**SAMURAI)
)
VALUE_SHARES: Row[float] = lookup(share(value, VALUES) for value in [*VALUE, 0])
PENALTY_COUNTS: Grid[int] = lookup(
    [np.int8(pair.count(penalty)) for penalty in Penalty]
    for pair in [*zip(FIRST_PENALTY, SECOND_PENALTY, strict=True), (NONE, NONE)]
)


class Observation(kernel.Observation):
    seated: Row[float] = seat_piece("which seats exist", SEATS)
    rulebook: float = piece("the rulebook's rules apply")
    difficulty: Row[float] = piece("easy, normal, hard or heroic", len(Difficulty))
    round_number: Row[float] = piece("the round", ROUNDS)
    phase: Row[float] = piece("the decision, in the order of the table of phases", len(Phase))
    to_act: Row[float] = seat_piece("the seat to act", SEATS)
    owner: Row[float] = seat_piece("whose turn it is", SEATS)
    then: Row[float] = piece("what follows in the turn: its action, a second fight, its end", len(Then))
    restrictions: Row[float] = piece("no-defend, no-support, no-talent, must-pass", len(RESTRICTIONS))
    next_penalty: Row[float] = piece("the second penalty, still to apply", PENALTIES)
    kiai: Row[float] = seat_piece("whose Kiai is being resolved", SEATS)
    next_power: float = piece("the power has a second half to come")
    lender: Row[float] = seat_piece("whose token Kyuzo is placing", SEATS)
    unordered: float = piece("revealed cards still to order, out of 3")
    spare: Row[float] = piece("spare tokens by the village", SAMURAI)

    barricades: float = piece("barricades, out of their starting number")
    barricades_at_least: Row[float] = piece("at least 1 ... 6 barricades", STEPS)
    farms: Row[float] = piece("at least 1 ... 6 farms", FARMS)
    farm_backs: Row[float] = piece(
        "standing family, farm, barricade and wound backs, out of 2", int(Back.BLANK)
    )
    families: Row[float] = piece("at least 1 ... 3 families", FAMILIES)
    bonuses: Row[float] = piece("which families survive", FAMILIES)
    missing: Row[float] = piece("samurai without a hat, a farm, a doll, out of all", SYMBOLS)

    raiders: float = piece("the stack's size, out of 9 per seat")
    raiders_at_least: Row[float] = piece("at least 1 ... 6 raiders", STEPS)
    turns_left: Row[float] = piece("at least 1 ... 6 raiders for each samurai who is in", STEPS)
    intruders: float = piece("intruders, out of 12")
    flames: float = piece("flames expected among the intruders, out of 6")
    face_down: Row[float] = piece("cards expected face down, by value and then symbol, out of 8", KINDS)
    next_value: Row[float] = piece("the chance of each value on the next draw", VALUES)
    next_symbol: Row[float] = piece("the chance of a hat, a farm, a doll or none on it", SYMBOLS + 1)
    top_value: Grid[float] = piece("the value of each of the top 3 raiders, if face up", TOP_CARDS, VALUES)
    top_symbol: Grid[float] = piece("their symbols", TOP_CARDS, SYMBOLS + 1)

    card_value: Row[float] = piece("the value of the raider being decided on", VALUES)
    card_symbol: Row[float] = piece("its symbol", SYMBOLS + 1)
    card_penalties: Row[float] = piece("its penalties, out of 2", PENALTIES)
    card_flames: float = piece("it has flames")
    redrawn: float = piece("it is Katsushiro's replacement")
    card_effect: Grid[float] = piece(
        "he has held it; it would: be a Kiai, go over, defend, be ignored", SEATS, 5
    )
    draw_effect: Grid[float] = seat_piece(
        "the chance that the next draw: is a Kiai, goes over, defends", SEATS, 3
    )

    samurai: Grid[float] = seat_piece("who sits in each seat", SEATS, SAMURAI)
    borrowed: Grid[float] = seat_piece("talents that he has, or will have, from tokens", SEATS, SAMURAI)
    token_at_home: Row[float] = seat_piece("he has his own token", SEATS)
    is_in: Row[float] = seat_piece("he has not passed", SEATS)
    animal: Row[float] = seat_piece("his board is on the animal side", SEATS)
    wounded: Row[float] = seat_piece("he has a wound token", SEATS)
    defended: Grid[float] = seat_piece("he has a hat, a farm, a doll", SEATS, SYMBOLS)
    total: Row[float] = seat_piece("his line's total, out of 16", SEATS)
    room: Grid[float] = seat_piece("his distance to the Kiai value: over, 0 ... 6, more", SEATS, ROOMS)
    line_values: Grid[float] = seat_piece("cards of each value in his line, out of 2", SEATS, VALUES)
    line_ends: Grid[float] = seat_piece("the values of its oldest and its last card, out of 6", SEATS, 2)
    penalties: Grid[float] = seat_piece("the penalties of its last card, out of 2", SEATS, PENALTIES)
    ignores: Row[float] = seat_piece("he has the talent to ignore them", SEATS)


@rule
def observe(table: Table, viewer: int, out: Observation) -> None:
    _observe_turn(table, viewer, out)
    _observe_village(table, out)
    _observe_stacks(table, out)
    if table.card != NONE:
        out.card_value[VALUE[table.card] - 1] = 1
        out.card_symbol[SYMBOL[table.card]] = 1  # NONE is -1, the last slot.
        write_shares(out.card_penalties, PENALTY_COUNTS[table.card], 2)
        out.card_flames = one_if(FLAMES[table.card])
        out.redrawn = one_if(table.redrawn)
    tokens = 0  # As in `boards.tokens_held`, but for all seats at once: a byte for each.
    for lender in range(SEATS):
        tokens |= (
            boards.own_talent(table, lender) * (table.token_at[lender] != lender)
        ) << 8 * table.token_at[lender]
    for row in range(table.num_players):
        prefetch(out, 1, row, table.num_players)
        seat = clockwise(table, viewer, row)
        borrowed = table.borrowed if seat == table.owner else tokens >> 8 * seat & 0xFF
        _observe_board(table, seat, row, out)
        _observe_talents_and_penalties(table, seat, borrowed, row, out)
        if boards.is_in(table, seat):
            _observe_prospects(table, seat, row, out)
    for symbol in range(SYMBOLS):
        out.missing[symbol] = share(out.missing[symbol], table.num_players)


@rule
def _observe_turn(table: Table, viewer: int, out: Observation) -> None:
    out.rulebook = one_if(table.rulebook)
    out.difficulty[table.difficulty] = 1
    out.round_number[table.round_number - 1] = 1
    out.phase[table.phase] = 1
    out.to_act[places_after(table, viewer, table.seat)] = 1
    out.owner[places_after(table, viewer, table.owner)] = 1
    out.then[table.then] = 1
    write_shares(out.restrictions, MEMBERS[table.restrictions >> RESTRICTIONS[0].value], 1)
    out.next_penalty[table.next_penalty] = one_if(table.next_penalty != NONE)
    if table.kiai != NONE:
        out.kiai[places_after(table, viewer, table.kiai)] = 1
        out.next_power = one_if(table.next_power != NONE)
        out.unordered = share(table.unordered, TOP_CARDS)
    if table.lender != NONE:
        out.lender[places_after(table, viewer, table.lender)] = 1
    write_shares(out.spare, MEMBERS[table.spare], 1)


@rule
def _observe_village(table: Table, out: Observation) -> None:
    out.barricades = share(table.barricades, max(village.most_barricades(table), 1))
    write_shares(out.barricades_at_least, AT_LEAST[min(table.barricades, STEPS)], 1)
    write_shares(out.farms, AT_LEAST[piles.size(table.farms)], 1)
    write_shares(out.families, AT_LEAST[piles.size(table.families)], 1)
    if table.farms[0] != Back.BLANK:
        for place in range(piles.size(table.farms)):
            out.farm_backs[table.farms[place]] += 0.5
    for place in range(piles.size(table.families)):
        out.bonuses[table.families[place]] = 1


@rule
def _observe_stacks(table: Table, out: Observation) -> None:
    raiders = piles.size(table.raiders)
    out.raiders = share(raiders, 9 * table.num_players)
    write_shares(out.raiders_at_least, AT_LEAST[min(raiders, STEPS)], 1)
    turns = raiders // max(table.num_players - count(table.passed), 1)
    write_shares(out.turns_left, AT_LEAST[min(turns, STEPS)], 1)
    out.intruders = share(piles.size(table.intruders), 12)

    # The chance that an unseen candidate is in this game, and then that a given face-down card is the one.
    in_game = share(table.unseen, max(table.candidates[ALL], 1))
    each = share(1, max(table.unseen + table.seen_face_down[ALL], 1))
    burning = (table.candidates[BURNING] * in_game + table.seen_face_down[BURNING]) * each
    flames = ZERO
    for place in range(piles.size(table.intruders)):
        card = table.intruders[place]
        flames += FLAMES[card] if table.face_up[card] else burning
    out.flames = share(flames, 6)

    for depth in range(min(raiders, TOP_CARDS)):
        card = piles.peek(table.raiders, depth)
        if table.face_up[card]:
            out.top_value[depth, VALUE[card] - 1] = 1
            out.top_symbol[depth, SYMBOL[card]] = 1
    blind = each * one_if((raiders > 0) & (not table.face_up[piles.peek(table.raiders, 0)]))
    for kind in range(KINDS):
        out.face_down[kind] = (table.candidates[kind] * in_game + table.seen_face_down[kind]) / MOST_OF_A_KIND
    for value in range(VALUES):
        expected = _sum_of(out.face_down, value * (SYMBOLS + 1), 1, SYMBOLS + 1)
        out.next_value[value] = share(expected * MOST_OF_A_KIND * blind + out.top_value[0, value], 1)
    for symbol in range(SYMBOLS + 1):
        expected = _sum_of(out.face_down, symbol, SYMBOLS + 1, VALUES)
        out.next_symbol[symbol] = share(expected * MOST_OF_A_KIND * blind + out.top_symbol[0, symbol], 1)


@rule
def _sum_of(values: Row[float], first: int, stride: int, terms: int) -> float:
    total = values[first]
    for term in range(1, terms):
        total += values[first + term * stride]
    return total


@rule
def _observe_board(table: Table, seat: int, row: int, out: Observation) -> None:
    out.seated[row] = 1
    out.samurai[row, table.samurai[seat]] = 1
    out.token_at_home[row] = one_if(table.token_at[seat] == seat)
    out.is_in[row] = one_if(boards.is_in(table, seat))
    out.animal[row] = table.animal[seat]
    out.wounded[row] = table.wounded[seat]
    for symbol in range(SYMBOLS):
        out.defended[row, symbol] = one_if(table.defence[seat, symbol] != NONE)
        out.missing[symbol] += one_if(table.defence[seat, symbol] == NONE)
    out.total[row] = share(table.total[seat], 16)
    out.room[row, min(max(boards.room(table, seat) + 1, 0), ROOMS - 1)] = 1
    write_shares(out.line_values[row], table.line_values[seat], 2)


@rule
def _observe_talents_and_penalties(
    table: Table, seat: int, borrowed: int, row: int, out: Observation
) -> None:
    write_shares(out.borrowed[row], MEMBERS[borrowed], 1)
    last = boards.last_card(table, seat)
    has_line = last != NONE
    out.line_ends[row, 0] = VALUE_SHARES[table.line[seat, 0]] * one_if(has_line)
    out.line_ends[row, 1] = VALUE_SHARES[last]
    write_shares(out.penalties[row], PENALTY_COUNTS[last], 2)
    out.ignores[row] = one_if(has_line & boards.ignores(boards.own_talent(table, seat) | borrowed, last))


@rule
def _observe_prospects(table: Table, seat: int, row: int, out: Observation) -> None:
    room, card = boards.room(table, seat), table.card
    if card != NONE:
        out.card_effect[row, 0] = one_if(has(table.held_by, seat))
        out.card_effect[row, 1] = one_if(VALUE[card] == room)
        out.card_effect[row, 2] = one_if(VALUE[card] > room)
        out.card_effect[row, 3] = one_if(boards.can_defend(table, seat, card))
        out.card_effect[row, 4] = one_if(boards.ignores(boards.own_talent(table, seat), card))
    over, defends = ZERO, ZERO
    for value in range(VALUES):
        over += out.next_value[value] * one_if(value + 1 > room)
    for symbol in range(SYMBOLS):
        defends += out.next_symbol[symbol] * (1 - out.defended[row, symbol])
    out.draw_effect[row, 0] = out.next_value[min(max(room, 1), VALUES) - 1] * one_if(
        (room > 0) & (room <= VALUES)
    )
    out.draw_effect[row, 1] = share(over, 1)
    out.draw_effect[row, 2] = share(defends, 1)
