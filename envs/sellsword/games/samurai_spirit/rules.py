"""The course of a game: set-up, and the steps of a turn."""

from sellsword.games.samurai_spirit import boards, fights, kiai, penalties, rounds, stacks, village
from sellsword.games.samurai_spirit.actions import Action
from sellsword.games.samurai_spirit.cards import Penalty
from sellsword.games.samurai_spirit.samurai import SAMURAI, Samurai
from sellsword.games.samurai_spirit.table import Phase, Table, Then
from sellsword.kernel import (
    NONE,
    all_seats,
    bit,
    clockwise,
    has,
    is_over,
    offer,
    piles,
    random_below,
    report,
    rule,
)


@rule
def set_up(table: Table) -> None:
    table.cause = table.card = table.kiai = table.lender = table.next_power = table.next_penalty = NONE
    if piles.size(table.samurai) == 0:
        deal_samurai(table)
    table.spare = absent_tokens(table)
    village.build(table)
    rounds.start_round(table)
    start_turn(table, random_below(table, table.num_players))


@rule
def deal_samurai(table: Table) -> None:
    for samurai in range(SAMURAI):
        piles.push(table.samurai, samurai)
    piles.shuffle(table, table.samurai)
    piles.keep_bottom(table.samurai, table.num_players)


@rule
def absent_tokens(table: Table) -> int:
    absent = bit(SAMURAI) - 1
    for seat in range(table.num_players):
        absent -= boards.own_talent(table, seat)
    return absent if table.spare_tokens else 0


@rule
def offer_actions(table: Table) -> None:
    phase = table.phase
    if phase == Phase.CARD:
        fights.offer_choices(table)
    elif phase == Phase.ACTION:
        offer_turn_actions(table)
    elif phase == Phase.PENALTY:
        penalties.offer_choices(table)
    elif phase == Phase.LOSE_DEFENCE:
        penalties.offer_defences(table)
    elif phase == Phase.SECOND_FIGHT:
        offer(table, Action.FIGHT)
        offer(table, Action.DECLINE)
    elif phase == Phase.SPARE_TOKENS:
        offer(table, Action.DECLINE)
        for samurai in range(SAMURAI):
            offer(table, Action.SPEND + samurai, has(table.spare, samurai))
    else:
        kiai.offer_power(table)


@rule
def apply(table: Table, action: int) -> None:
    """Carry out a decision, and then all that follows by itself, until a rule asks for the next one."""
    phase, table.phase = table.phase, NONE
    if phase == Phase.SPARE_TOKENS:
        spend_spare_token(table, action)
    elif phase == Phase.PENALTY:
        penalties.decide(table, action)
    elif phase == Phase.LOSE_DEFENCE:
        penalties.lose_defence(table, action - Action.LOSE)
    elif phase == Phase.ACTION:
        take_action(table, action)
    elif phase == Phase.SECOND_FIGHT:
        answer_second_fight(table, action)
    elif phase == Phase.CARD:
        fights.decide(table, action)
    else:
        kiai.use_power(table, phase, action)

    while table.phase == NONE and not is_over(table):
        if table.kiai == NONE:
            carry_on(table)
        else:
            kiai.go_on(table)
    if is_over(table):
        table.phase = phase  # A finished game shows its last decision.


@rule
def start_turn(table: Table, seat: int) -> None:
    table.owner = table.seat = seat
    table.borrowed, table.restrictions = boards.tokens_held(table, seat), 0
    table.then, table.next_penalty = Then.ACTION, NONE
    table.phase = Phase.SPARE_TOKENS if table.spare else first_step(table)


@rule
def first_step(table: Table) -> Phase:
    return Phase.PENALTY if penalties.any_to_suffer(table) else Phase.ACTION


@rule
def spend_spare_token(table: Table, action: int) -> None:
    if action == Action.DECLINE:
        table.phase = first_step(table)
    else:
        table.spare -= bit(action - Action.SPEND)
        table.borrowed |= bit(action - Action.SPEND)
        table.phase = Phase.SPARE_TOKENS


@rule
def offer_turn_actions(table: Table) -> None:
    seat = table.seat
    offer(table, Action.PASS)
    if boards.room(table, seat) < 0 or boards.is_bound(table, seat, Penalty.MUST_PASS):
        return
    offer(table, Action.FIGHT)
    if table.token_at[seat] == seat and not boards.is_bound(table, seat, Penalty.NO_SUPPORT):
        for places in range(1, table.num_players):
            offer(table, Action.SUPPORT + places, boards.is_in(table, clockwise(table, seat, places)))


@rule
def take_action(table: Table, action: int) -> None:
    seat = table.seat
    table.then = Then.SECOND_FIGHT if action == Action.FIGHT else Then.END_TURN
    if action == Action.FIGHT:
        fights.begin(table)
    elif action == Action.PASS:
        table.passed |= bit(seat)
    else:
        table.token_at[seat] = clockwise(table, seat, action - Action.SUPPORT)
        stacks.send_intruder(table)


@rule
def answer_second_fight(table: Table, action: int) -> None:
    table.then = Then.END_TURN
    if action == Action.FIGHT:
        fights.begin(table)


@rule
def carry_on(table: Table) -> None:
    """A penalty, an action or a Kiai is done: take the next step of the turn."""
    table.seat = table.owner
    at_kiai = kiai.next_at_kiai(table)
    if at_kiai != NONE:
        kiai.begin(table, at_kiai)
    elif piles.size(table.raiders) == 0 or table.passed == all_seats(table):
        rounds.end_round(table)
        if not is_over(table):
            start_turn(table, boards.left_of(table, table.owner))
    elif table.next_penalty != NONE:
        penalty, table.next_penalty = table.next_penalty, NONE
        report("second penalty", penalty)
        penalties.suffer(table, penalty)
    elif table.then == Then.ACTION:
        table.phase = Phase.ACTION
    elif table.then == Then.SECOND_FIGHT and can_fight_again(table):
        table.phase = Phase.SECOND_FIGHT
    else:
        end_turn(table)


@rule
def can_fight_again(table: Table) -> bool:
    return has(boards.talents(table, table.owner), Samurai.KIKUCHIYO) and boards.room(table, table.owner) >= 0


@rule
def end_turn(table: Table) -> None:
    for lender, holder in enumerate(table.token_at):
        table.token_at[lender] = lender if holder == table.owner else holder
    start_turn(table, boards.next_in(table, table.owner))
