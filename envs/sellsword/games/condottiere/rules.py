"""The course of a game: battles, and what follows each."""

from sellsword.games.condottiere import conquest, derived, hands, lines
from sellsword.games.condottiere.actions import Action
from sellsword.games.condottiere.cards import KINDS, LINE_KINDS, MERCENARIES, Card
from sellsword.games.condottiere.italy import REGIONS
from sellsword.games.condottiere.table import Ending, Phase, Table
from sellsword.kernel import (
    NONE,
    all_seats,
    bit,
    clockwise,
    count,
    finish,
    has,
    offer,
    places_after,
    random_below,
    report,
    rule,
)
from sellsword.kernel.table import offer_held


@rule
def set_up(table: Table) -> None:
    table.battle = table.pope = table.kept = table.highest = table.ending = NONE
    table.owner.fill(NONE)
    derived.note_empty_map(table)
    table.token = random_below(table, table.num_players)
    hands.shuffle_whole_deck(table)
    hands.fill_hands(table, all_seats(table))
    ask(table, table.token, Phase.ATTACK)


@rule
def offer_actions(table: Table) -> None:
    seat, phase = table.seat, table.phase
    if phase == Phase.PLAY:
        offer_held(table, Action.PLAY, table.hand[seat])
        offer(table, Action.PASS)
    elif phase == Phase.ATTACK:
        for region in range(REGIONS):
            offer(table, Action.ATTACK + region, conquest.can_attack(table, region))
    elif phase == Phase.TAKE_BACK:
        for card in range(MERCENARIES):
            offer(table, Action.TAKE_BACK + card, table.line[seat, card] > 0)
        offer(table, Action.TAKE_BACK_NONE)
    elif phase == Phase.POPE:
        for region in range(REGIONS):
            offer(table, Action.POPE + region, conquest.can_hold_pope(table, region))
        offer(table, Action.POPE_OFF)
    elif phase == Phase.DISCARD:
        table.always_ask = True
        offer(table, Action.DISCARD_HAND, not hands.holds_mercenary(table, seat))
        offer(table, Action.KEEP_HAND)
    else:
        for card in range(KINDS):
            offer(table, Action.KEEP + card, hands.can_keep(table, seat, card))
        offer(table, Action.KEEP_NO_MORE)


@rule
def apply(table: Table, action: int) -> None:
    phase = table.phase
    if phase == Phase.ATTACK:
        attack(table, action - Action.ATTACK)
    elif phase == Phase.DISCARD:
        answer_discard(table, action == Action.DISCARD_HAND)
    elif phase == Phase.KEEP:
        keep(table, NONE if action == Action.KEEP_NO_MORE else action - Action.KEEP)
    else:
        take_turn(table, action)


@rule
def ask(table: Table, seat: int, phase: Phase) -> None:
    table.seat, table.phase = seat, phase


# A battle


@rule
def attack(table: Table, region: int) -> None:
    table.battle = region
    if table.refill_due:
        ask_next_to_discard(table, 0)
    else:
        ask(table, table.token, Phase.PLAY)


@rule
def take_turn(table: Table, action: int) -> None:
    if action == Action.PASS:
        table.passed |= bit(table.seat)
    elif table.phase == Phase.PLAY:
        play(table, action - Action.PLAY)
        if table.phase != Phase.PLAY:
            return  # The card asks a question of its own.
    elif table.phase == Phase.POPE:
        table.pope = NONE if action == Action.POPE_OFF else action - Action.POPE
    elif action != Action.TAKE_BACK_NONE:
        take_back(table, action - Action.TAKE_BACK)

    if action == Action.PLAY + Card.SURRENDER or table.passed == all_seats(table):
        end_battle(table)
    else:
        ask_next_to_play(table, clockwise(table, table.seat, 1))


@rule
def play(table: Table, card: int) -> None:
    hands.release(table, table.seat, card, 1)
    if card < LINE_KINDS:
        table.line[table.seat, card] += 1
    else:
        table.discards[card] += 1

    if card == Card.WINTER:
        drive_off(table, Card.SPRING)
    elif card == Card.SPRING:
        drive_off(table, Card.WINTER)
    elif card == Card.SCARECROW:
        table.phase = Phase.TAKE_BACK
        return  # No line has changed yet.
    elif card == Card.BISHOP:
        if table.highest != NONE:
            drive_off(table, table.highest)
        if not table.finalists:
            table.phase = Phase.POPE
    rescore(table)


@rule
def drive_off(table: Table, card: int) -> None:
    report("driven off", card, table.line[:, card])
    lines.discard_from_lines(table, card)


@rule
def take_back(table: Table, mercenary: int) -> None:
    table.line[table.seat, mercenary] -= 1
    hands.receive(table, table.seat, mercenary)
    table.known[table.seat, mercenary] += 1
    rescore(table)


@rule
def rescore(table: Table) -> None:
    derived.score_lines(table)
    report("strengths", table.strength)


@rule
def ask_next_to_play(table: Table, seat: int) -> None:
    while has(table.passed, seat):
        seat = clockwise(table, seat, 1)
    ask(table, seat, Phase.PLAY)


# After a battle


@rule
def end_battle(table: Table) -> None:
    strongest = lines.leaders(table.strength, table.finalists if table.finalists else all_seats(table))
    winner = lines.sole(strongest)
    report("battle over", table.battle, table.strength, winner)
    if table.finalists:
        win(table, strongest, Ending.FINAL_BATTLE)
        return
    decisive = winner != NONE and conquest.would_win(table, winner, table.battle)
    if winner != NONE:
        conquer(table, winner, table.battle)
    table.battle = NONE
    pass_token(table, winner)

    if decisive:
        connected = table.largest_group[winner] >= conquest.group_to_win(table)
        win(table, bit(winner), Ending.CONNECTED_REGIONS if connected else Ending.REGIONS)
    elif not conquest.any_region_to_attack(table):
        end_by_most_regions(table)
    else:
        discard_lines(table)
        table.refill_due = True
        if table.rulebook:
            ask(table, table.token, Phase.ATTACK)
        else:
            ask_next_to_discard(table, 0)


@rule
def conquer(table: Table, seat: int, region: int) -> None:
    table.owner[region] = seat
    derived.note_conquest(table, seat, region)


@rule
def pass_token(table: Table, winner: int) -> None:
    courted = lines.most_courtesans(table)
    if courted != NONE:
        table.token = courted
    elif winner != NONE:
        table.token = winner
    else:
        table.token = clockwise(table, table.token, 1)
    report("token", table.token, courted != NONE)


@rule
def discard_lines(table: Table) -> None:
    for card in range(LINE_KINDS):
        lines.discard_from_lines(table, card)
    table.passed = 0
    derived.score_lines(table)


@rule
def ask_next_to_discard(table: Table, already_asked: int) -> None:
    """Ask each seat with cards in turn, clockwise from the token holder. Then see who still has some."""
    for places in range(already_asked, table.num_players):
        seat = clockwise(table, table.token, places)
        if table.hand_size[seat]:
            ask(table, seat, Phase.DISCARD)
            return
    holders = hands.seats_with_cards(table)
    if count(holders) == 1:
        ask(table, lines.sole(holders), Phase.KEEP)
    elif holders:
        begin_next_battle(table)
    else:
        refill(table)


@rule
def answer_discard(table: Table, discards: bool) -> None:
    if discards:
        hands.discard_hand_except(table, table.seat, NONE, NONE)
    ask_next_to_discard(table, places_after(table, table.token, table.seat) + 1)


@rule
def keep(table: Table, card: int) -> None:
    if card != NONE and table.kept == NONE:
        table.kept = card
    else:
        hands.discard_hand_except(table, table.seat, table.kept, card)
        table.kept = NONE
        refill(table)


@rule
def refill(table: Table) -> None:
    if table.rulebook:
        hands.shuffle_in_discards(table)
    hands.fill_hands(table, all_seats(table))
    report("refill", table.hand_size)
    begin_next_battle(table)


@rule
def begin_next_battle(table: Table) -> None:
    table.refill_due = False
    ask(table, table.token, Phase.ATTACK if table.battle == NONE else Phase.PLAY)


# The end


@rule
def end_by_most_regions(table: Table) -> None:
    tied = lines.leaders(table.regions, all_seats(table))
    if count(tied) == 1:
        win(table, tied, Ending.MOST_REGIONS)
        return
    report("final battle", tied)
    discard_lines(table)
    hands.shuffle_whole_deck(table)
    hands.fill_hands(table, tied)
    table.finalists = tied
    table.passed = all_seats(table) - tied
    ask_next_to_play(table, table.token)


@rule
def win(table: Table, winners: int, ending: Ending) -> None:
    report("win", winners, ending)
    table.ending = ending
    finish(table, winners)
