"""Taking moves back, so that lookahead can ask how a rival would have played another hand."""

from sellsword.games.condottiere import derived, hands, rules
from sellsword.games.condottiere.actions import Action
from sellsword.games.condottiere.italy import REGIONS
from sellsword.games.condottiere.table import Phase, Table
from sellsword.kernel import NONE, Row, rule


@rule
def rewind(table: Table, seats: Row[int], actions: Row[int]) -> int:
    """Go back battle by battle, as far as the last refill or the last cards that were discarded from a hand."""
    if table.finalists or REGIONS - table.regions.sum() <= 2:
        return 0  # A battle may have begun without a choice of region, and then no move says where.
    end = attack = len(actions)
    while not _all_hands_are_full(table):
        attack = _last(actions, attack, Action.ATTACK, Action.PLAY)
        start = attack + 1
        while start < end and actions[start] >= Action.DISCARD_HAND:  # The rulebook asks after the attack.
            start += 1
        if attack == NONE or _discards_cards(actions, start, end):
            break
        if start < end:
            _take_back_cards(table, seats, actions, start, end)
            _restore_pope(table, actions, start)
            _reopen_battle(table, seats[attack], actions[attack] - Action.ATTACK)
            end = start
    return len(actions) - end


@rule
def _all_hands_are_full(table: Table) -> bool:
    for seat in range(table.num_players):
        if table.hand_size[seat] < table.cards_dealt + table.regions[seat]:
            return False
    return True


@rule
def _last(actions: Row[int], end: int, lowest: int, above: int) -> int:
    """Where the last action of that range is, before `end`."""
    for index in range(end - 1, -1, -1):
        if lowest <= actions[index] < above:
            return index
    return NONE


@rule
def _discards_cards(actions: Row[int], start: int, end: int) -> bool:
    """The moves don't say which cards those were."""
    for index in range(start, end):
        if actions[index] == Action.DISCARD_HAND or actions[index] >= Action.KEEP:
            return True
    return False


@rule
def _take_back_cards(table: Table, seats: Row[int], actions: Row[int], start: int, end: int) -> None:
    rules.discard_lines(table)
    for index in range(end - 1, start - 1, -1):
        seat, action = seats[index], actions[index]
        if Action.PLAY <= action < Action.PASS:
            table.discards[action - Action.PLAY] -= 1
            hands.receive(table, seat, action - Action.PLAY)
        elif Action.TAKE_BACK <= action < Action.TAKE_BACK_NONE:
            table.discards[action - Action.TAKE_BACK] += 1
            hands.release(table, seat, action - Action.TAKE_BACK, 1)
    derived.count_cards(table)


@rule
def _restore_pope(table: Table, actions: Row[int], start: int) -> None:
    if _last(actions, len(actions), Action.POPE, Action.POPE_OFF + 1) >= start:
        before = _last(actions, start, Action.POPE, Action.POPE_OFF + 1)
        is_off = before == NONE or actions[before] == Action.POPE_OFF
        table.pope = NONE if is_off else actions[before] - Action.POPE


@rule
def _reopen_battle(table: Table, attacker: int, region: int) -> None:
    table.owner[region] = NONE
    derived.count_regions(table)
    table.token, table.battle, table.refill_due = attacker, region, False
    rules.ask(table, attacker, Phase.PLAY)
