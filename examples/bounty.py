"""Bounty: a whole game in one file. Try `sellsword eval examples/bounty.py:bounty search`.

The deck has four cards of each number from 1 to 8, and each seat is dealt six. Each round a card is turned up
as the bounty. In turn, every seat bids one card, face up. Equal bids cancel, and the highest that is left earns
the bounty's number in gold. Whoever bid last bids first in the next round. The most gold wins.
"""

import sellsword
from sellsword import kernel
from sellsword.kernel import NONE, Grid, Pile, Row, clockwise, numbers, piece, pile, piles, rule, seat_piece

TOP, COPIES, ROUNDS, MOST_SEATS = 8, 4, 6, 4
KINDS = TOP + 1  # Cards index arrays by their numbers. 0 is no card.


class Options(kernel.Options):
    seats = range(2, MOST_SEATS + 1)


class Table(kernel.Table):
    deck: Pile = pile(TOP * COPIES)
    hand: Grid[int] = numbers(MOST_SEATS, KINDS)  # Copies of each card.
    face_down: Row[int] = numbers(KINDS)  # Copies in the deck and in all hands.
    bid: Row[int] = numbers(MOST_SEATS)
    gold: Row[int] = numbers(MOST_SEATS)
    bounty: int
    rounds_left: int


class Observation(kernel.Observation):
    hand: Row[float] = piece("copies of each card in my hand", KINDS)
    unseen: Row[float] = piece("copies of each card that I have not seen", KINDS)
    seated: Row[float] = seat_piece("which seats are taken, clockwise from me", MOST_SEATS)
    bids: Grid[float] = seat_piece("each seat's bid in this round", MOST_SEATS, KINDS)
    gold: Row[float] = seat_piece("each seat's gold", MOST_SEATS)
    bounty: float = piece("the gold at stake")


@rule
def set_up(table):
    for card in range(1, KINDS):
        table.face_down[card] = COPIES
        for _ in range(COPIES):
            piles.push(table.deck, card)
    piles.shuffle(table, table.deck)
    for seat in range(table.num_players):
        draw_hand(table, seat, ROUNDS)
    table.seat = kernel.random_below(table, table.num_players)
    table.rounds_left = ROUNDS
    turn_up_bounty(table)


@rule
def draw_hand(table, seat, size):
    table.hand[seat].fill(0)
    for _ in range(size):
        table.hand[seat, piles.pop(table.deck)] += 1


@rule
def turn_up_bounty(table):
    table.bounty = piles.pop(table.deck)
    table.face_down[table.bounty] -= 1


@rule
def offer_actions(table):
    table.always_ask = table.rounds_left > 1  # Not asking would show that a hand's cards are all alike.
    for card in range(1, KINDS):
        kernel.offer(table, card - 1, table.hand[table.seat, card] > 0)


@rule
def apply(table, action):
    card = action + 1
    table.hand[table.seat, card] -= 1
    table.face_down[card] -= 1
    table.bid[table.seat] = card
    following = clockwise(table, table.seat, 1)
    if table.bid[following]:
        end_round(table)
    else:
        table.seat = following


@rule
def end_round(table):
    taker = NONE
    for card in range(1, KINDS):
        bidders = seats_with(table, table.bid, card)
        if kernel.count(bidders) == 1:
            taker = kernel.lowest(bidders)
    if taker != NONE:
        table.gold[taker] += table.bounty
    table.bid.fill(0)
    table.rounds_left -= 1
    if table.rounds_left:
        turn_up_bounty(table)
    else:
        kernel.finish(table, seats_with(table, table.gold, max(table.gold)))


@rule
def seats_with(table, values, value):
    seats = 0
    for seat in range(table.num_players):
        if values[seat] == value:
            seats |= kernel.bit(seat)
    return seats


@rule
def observe(table, seat, out):
    for card in range(1, KINDS):
        out.hand[card] = table.hand[seat, card] / COPIES
        out.unseen[card] = (table.face_down[card] - table.hand[seat, card]) / COPIES
    for place in range(table.num_players):
        other = clockwise(table, seat, place)
        out.seated[place] = 1
        out.bids[place, table.bid[other]] = 1
        out.gold[place] = table.gold[other] / (TOP * ROUNDS)
    out.bounty = table.bounty / TOP


@rule
def resample(table, seat):
    # Rebuilt from counts that `seat` knows. Shuffling the true deck would let its order show through.
    piles.clear(table.deck)
    for card in range(1, KINDS):
        for _ in range(table.face_down[card] - table.hand[seat, card]):
            piles.push(table.deck, card)
    piles.shuffle(table, table.deck)
    for other in range(table.num_players):
        if other != seat:
            draw_hand(table, other, table.hand[other].sum())


sellsword.register_game(
    sellsword.GameSpec(
        name="bounty",
        actions=tuple(f"bid {card}" for card in range(1, KINDS)),
        options=Options,
        table=Table,
        observation=Observation,
        set_up=set_up,
        offer_actions=offer_actions,
        apply=apply,
        observe=observe,
        resample=resample,
        rules_text=__doc__.partition("\n\n")[2],
    )
)
