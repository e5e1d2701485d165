"""For each game, a compiled check that no card was lost or doubled, and that what is kept of them is right."""

from sellsword.games.condottiere import cards as condottiere
from sellsword.games.samurai_spirit import cards as samurai
from sellsword.kernel import NONE, piles, rule


@rule
def condottiere_is_whole(table, tally):
    tally.fill(0)
    for place in range(piles.size(table.draw_pile)):
        tally[table.draw_pile[place]] += 1
    for seat in range(table.num_players):
        if table.hand[seat].sum() != table.hand_size[seat]:
            return False
    for card in range(condottiere.KINDS):
        face_down, face_up = tally[card], table.discards[card] + 0
        for seat in range(table.num_players):
            in_line = table.line[seat, card] if card < condottiere.LINE_KINDS else 0
            if not 0 <= table.known[seat, card] <= table.hand[seat, card] or in_line < 0:
                return False
            face_down += table.hand[seat, card] - table.known[seat, card]
            face_up += table.known[seat, card] + in_line
        if (
            face_down != table.face_down[card]
            or face_down + face_up + table.left_out[card] != condottiere.COPIES[card]
        ):
            return False
    return True


@rule
def samurai_spirit_is_whole(table, tally):
    tally.fill(0)
    for stack in (table.raiders, table.intruders, table.discards):
        for place in range(piles.size(stack)):
            tally[stack[place]] += 1
    if table.card != NONE:
        tally[table.card] += 1
    for seat in range(table.num_players):
        total = 0
        for place in range(piles.size(table.line[seat])):
            tally[table.line[seat, place]] += 1
            total += samurai.VALUE[table.line[seat, place]]
        for card in table.defence[seat]:
            if card != NONE:
                tally[card] += 1
        if total != table.total[seat]:
            return False
    unseen = 0
    for card in range(samurai.DECK):
        if tally[card] > 1 or (table.seen[card] and tally[card] == 0):
            return False
        unseen += 1 if tally[card] and not table.seen[card] else 0
    seats, easy, later_rounds = table.num_players, table.difficulty == 0, table.round_number - 1
    plunderers = (6 if easy else 7) * seats if table.chosen_plunderers == NONE else table.chosen_plunderers
    dealt = plunderers + (seats - 1 if easy else seats) * later_rounds
    return tally.sum() == dealt and unseen == table.unseen
