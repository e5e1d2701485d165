"""A seat's view as a vector. Rows by seat start with the viewer and go clockwise; absent seats are zero."""

import numpy as np

from sellsword import kernel
from sellsword.games.condottiere import conquest
from sellsword.games.condottiere.cards import COPIES, DECK, KINDS, LINE_KINDS, MERCENARIES, PRINTED, Card
from sellsword.games.condottiere.italy import REGIONS, regions_to_win
from sellsword.games.condottiere.knowledge import unseen
from sellsword.games.condottiere.table import SEATS, Phase, Season, Table
from sellsword.kernel import (
    NONE,
    Grid,
    Row,
    clockwise,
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

LEADS = (-20, -14, -9, -5, -4, -3, -2, -1, 0, 1, 2, 3, 5, 7, 11, 15, 21)
LOWEST_LEAD = LEADS[0] - 1
LEAD_STEPS: Grid[int] = lookup(
    [np.int16(lead >= step) for step in LEADS] for lead in range(LOWEST_LEAD, LEADS[-1] + 1)
)
MOST_COPIES = max(COPIES)
FULL_HAND = 15
FULL_STRENGTH = 60


class Observation(kernel.Observation):
    seated: Row[float] = seat_piece("which seats exist", SEATS)
    rulebook: float = piece("the rulebook's rules apply")
    phase: Row[float] = piece("the decision: attack, play, take back, pope, discard, keep", len(Phase))
    refill_due: float = piece("hands have yet to be discarded and refilled")
    final_battle: float = piece("this is the final battle")
    to_act: Row[float] = seat_piece("the seat to act", SEATS)
    token: Row[float] = seat_piece("the token holder", SEATS)

    hand: Row[float] = piece("own cards of each kind, out of 16", KINDS)
    holds: Grid[float] = piece("the same out of 1, and out of 3", 2, KINDS)
    hand_strength: float = piece("the printed strength of the hand, out of 60")
    keeping: float = piece("the acting seat has kept its first card")
    kept: Row[float] = piece("that card, if the viewer kept it", KINDS)
    hand_size: Row[float] = seat_piece("cards held, out of 15", SEATS)
    has_cards: Row[float] = seat_piece("holds any card", SEATS)
    known: Grid[float] = seat_piece("Mercenaries known to be held, out of 2", SEATS, MERCENARIES)
    unseen: Row[float] = piece("cards in unknown hands or the draw pile, out of the box's copies", KINDS)
    draw_pile: float = piece("its size, out of 110")

    line: Grid[float] = seat_piece("cards in each line, out of 4", SEATS, LINE_KINDS)
    in_battle: Row[float] = seat_piece("has not passed", SEATS)
    strength: Row[float] = seat_piece("each line's strength, out of 60", SEATS)
    strongest: Row[float] = seat_piece("no line is stronger", SEATS)
    most_courtesans: Row[float] = seat_piece("is the sole holder of the most Courtesans", SEATS)
    season: Row[float] = piece("neither, Winter or Spring", len(Season))
    highest: Row[float] = piece("the highest Mercenary on the table", MERCENARIES)
    lead: Row[float] = piece("own lead over the best other line is at least -20, -14, ... 21", len(LEADS))

    owner: Grid[float] = seat_piece("who owns each region", SEATS, REGIONS)
    battle: Row[float] = piece("the region being fought over", REGIONS)
    pope: Row[float] = piece("the Pope's region", REGIONS)
    regions: Row[float] = seat_piece("regions owned, out of those that win", SEATS)
    largest_group: Row[float] = seat_piece("the largest connected group, out of the size that wins", SEATS)
    group_at_stake: Row[float] = seat_piece("the group that this battle would give, likewise", SEATS)
    game_at_stake: Row[float] = seat_piece("would win the game with this battle", SEATS)
    group_with: Grid[float] = piece(
        "the group that a free region gives: the viewer, the best rival", 2, REGIONS
    )
    wins_with: Grid[float] = piece("a free region wins the game for: the viewer, some rival", 2, REGIONS)


@rule
def observe(table: Table, viewer: int, out: Observation) -> None:
    out.rulebook = one_if(table.rulebook)
    out.phase[table.phase] = 1
    out.refill_due = one_if(table.refill_due)
    out.final_battle = table.finalists != 0
    out.to_act[places_after(table, viewer, table.seat)] = 1
    out.token[places_after(table, viewer, table.token)] = 1
    for row in range(table.num_players):
        prefetch(out, 1, row, table.num_players)
        _observe_seat(table, clockwise(table, viewer, row), row, out)
    _observe_cards(table, viewer, out)
    _observe_battle(table, viewer, out)
    _observe_map(table, viewer, out)


@rule
def _observe_seat(table: Table, seat: int, row: int, out: Observation) -> None:
    held = table.hand_size[seat]
    out.seated[row] = 1
    out.hand_size[row] = share(held, FULL_HAND)
    out.has_cards[row] = one_if(held > 0)
    write_shares(out.known[row], table.known[seat], 2)
    write_shares(out.line[row], table.line[seat], 4)
    write_shares(out.owner[row], table.owns[seat], 1)
    out.in_battle[row] = one_if(not has(table.passed, seat))
    out.strength[row] = share(table.strength[seat], FULL_STRENGTH)
    out.regions[row] = share(table.regions[seat], regions_to_win(table.num_players))
    out.largest_group[row] = share(table.largest_group[seat], conquest.group_to_win(table))
    if table.battle != NONE:
        out.group_at_stake[row] = share(table.group_with[seat, table.battle], conquest.group_to_win(table))
        out.game_at_stake[row] = table.wins_with[seat, table.battle]


@rule
def _observe_cards(table: Table, viewer: int, out: Observation) -> None:
    write_shares(out.hand, table.hand[viewer], MOST_COPIES)
    write_shares(out.holds[0], table.hand[viewer], 1)
    write_shares(out.holds[1], table.hand[viewer], 3)
    printed = 0
    for card in range(KINDS):
        out.unseen[card] = share(unseen(table, viewer, card), COPIES[card])
        printed += table.hand[viewer, card] * PRINTED[card]
    out.hand_strength = share(printed, FULL_STRENGTH)
    out.draw_pile = share(piles.size(table.draw_pile), DECK)
    if table.kept != NONE:
        out.keeping = 1
        if viewer == table.seat:
            out.kept[table.kept] = 1


@rule
def _observe_battle(table: Table, viewer: int, out: Observation) -> None:
    out.season[table.season] = 1
    out.highest[table.highest] = one_if(table.highest != NONE)  # NONE writes a 0 to the last slot.
    # As in `lines.lead` and `lines.most_courtesans`, but in one pass with no jumps. Absent seats have nothing.
    best_rival, most, second_most = 0, 0, 0
    for seat in range(SEATS):
        best_rival = max(best_rival, table.strength[seat] * (seat != viewer))
        courtesans = table.line[seat, Card.COURTESAN]
        most, second_most = max(most, courtesans), max(second_most, min(most, courtesans))
    lead, best = table.strength[viewer] - best_rival, max(table.strength[viewer], best_rival)
    write_shares(out.lead, LEAD_STEPS[min(max(lead - LOWEST_LEAD, 0), len(LEAD_STEPS) - 1)], 1)
    for row in range(table.num_players):
        seat = clockwise(table, viewer, row)
        out.strongest[row] = one_if(table.strength[seat] == best)
        out.most_courtesans[row] = one_if(table.line[seat, Card.COURTESAN] > second_most)


@rule
def _observe_map(table: Table, viewer: int, out: Observation) -> None:
    out.battle[table.battle] = one_if(table.battle != NONE)
    out.pope[table.pope] = one_if(table.pope != NONE)
    write_shares(out.group_with[0], table.group_with[viewer], conquest.group_to_win(table))
    write_shares(out.group_with[1], table.rival_group_with[viewer], conquest.group_to_win(table))
    write_shares(out.wins_with[0], table.wins_with[viewer], 1)
    write_shares(out.wins_with[1], table.rival_wins_with[viewer], 1)
