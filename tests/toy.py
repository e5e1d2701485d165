"""A game for testing the kernel. Each of two seats has a secret card, and guesses whether it is the higher."""

from dataclasses import replace
from typing import ClassVar

from sellsword import kernel
from sellsword.kernel import Row, bit, finish, numbers, offer, piece, random_below, rule

CARDS = 10


class Table(kernel.Table):
    card: Row[int] = numbers(2)


class Observation(kernel.Observation):
    card: Row[float] = piece("own card", CARDS)
    spare: float = piece("unused")


class Options(kernel.Options):
    seats: ClassVar[range] = range(2, 3)
    num_players: int = 2


@rule
def set_up(table):
    table.card[0], table.card[1] = random_below(table, CARDS), random_below(table, CARDS)


@rule
def offer_actions(table):
    offer(table, 0)
    offer(table, 1)


@rule
def apply(table, action):
    seat = table.seat
    if (table.card[seat] > table.card[1 - seat]) != (action == 1):
        finish(table, bit(1 - seat))
    elif seat == 1:
        finish(table, 3)
    else:
        table.seat = 1


@rule
def observe(table, seat, out):
    out.card[table.card[seat]] = 1


@rule
def resample(table, seat):
    table.card[1 - seat] = random_below(table, CARDS)


@rule
def observe_both_cards(table, seat, out):
    observe(table, seat, out)
    out.spare = table.card[1 - seat] / CARDS


@rule
def peek(table):
    return 1 if table.card[table.seat] > table.card[1 - table.seat] else 0


@rule
def keep_the_truth(table, seat):
    pass


def view_both_cards(table, seat):
    return {"cards": table.card.tolist()}


TOY = kernel.GameSpec(
    name="toy",
    actions=("lower", "higher", "never legal"),
    options=Options,
    table=Table,
    observation=Observation,
    set_up=set_up,
    offer_actions=offer_actions,
    apply=apply,
    observe=observe,
    resample=resample,
)
FAULTY = {
    "observation": replace(TOY, name="toy_observation", observe=observe_both_cards),
    "heuristic": replace(TOY, name="toy_heuristic", heuristic=peek),
    "view": replace(TOY, name="toy_view", view=view_both_cards),
}


class Hands(kernel.Table):
    first: int


@rule
def deal_nothing(table):
    pass


@rule
def offer_hands(table):
    for hand in range(7):
        offer(table, hand)


@rule
def show_hand(table, hand):
    """Rock, paper and scissors go round. Otherwise the higher number wins. If both show the top, nobody does."""
    kernel.report("shown", table.seat, hand)
    if table.seat == 0:
        table.first, table.seat = hand, 1
    elif hand == table.first:
        finish(table, 0 if hand == 6 else 3)
    elif hand < 3 and table.first < 3:
        finish(table, bit(1 if (hand - table.first) % 3 == 1 else 0))
    else:
        finish(table, bit(1 if hand > table.first else 0))


@rule
def observe_nothing(table, seat, out):
    pass


@rule
def forget_the_first_hand(table, seat):
    table.first = 0


ROCK_PAPER_SCISSORS = replace(
    TOY,
    name="rock_paper_scissors",
    actions=("rock", "paper", "scissors", "one", "two", "three", "top"),
    table=Hands,
    set_up=deal_nothing,
    offer_actions=offer_hands,
    apply=show_hand,
    observe=observe_nothing,
    resample=forget_the_first_hand,
)
