"""Keeps up the table's fields that follow from its others. The rules call these when they change something."""

from typing import Any

import numpy as np

from sellsword.games.condottiere import conquest, lines
from sellsword.games.condottiere.cards import COPIES, KINDS, LINE_KINDS, MERCENARIES, Card
from sellsword.games.condottiere.italy import NEIGHBOURS, REGIONS, group_size
from sellsword.games.condottiere.table import SEATS, Season, Table
from sellsword.kernel import NONE, Grid, Row, bit, lookup, rule


def _tabulate_strengths() -> Any:
    """All that `lines.card_strength` can answer. Asking it anew after each play takes a twentieth of a step."""
    strengths, table = np.zeros((2, 1 + MERCENARIES, len(Season), 2, Card.DRUMMER), np.int64), Table()
    for case in np.ndindex(strengths.shape):
        rulebook, highest, season, drummer, card = case
        table.rulebook, table.highest = bool(rulebook), highest + NONE
        strengths[case] = lines.card_strength(table, card, season, bool(drummer))
    return lookup(strengths)


_STRENGTHS = _tabulate_strengths()


@rule
def score_lines(table: Table) -> None:
    highest = NONE
    for card in range(MERCENARIES):
        highest = card if _in_any_line(table, card) else highest
    table.highest = highest
    table.season = Season.SPRING if _in_any_line(table, Card.SPRING) else Season.NEITHER
    table.season = Season.WINTER if _in_any_line(table, Card.WINTER) else table.season
    strengths = _card_strengths(table, table.season)
    for seat in range(table.num_players):
        table.strength[seat] = _add_up(
            table.line[seat], strengths[1 if lines.has_drummer(table, seat) else 0]
        )


@rule
def _in_any_line(table: Table, card: int) -> bool:
    copies = 0
    for seat in range(SEATS):  # Absent seats have none, and a fixed bound compiles to straight code.
        copies |= table.line[seat, card]
    return copies != 0


@rule
def line_strength(table: Table, seat: int, season: int, drummer: bool) -> int:
    return _add_up(table.line[seat], _card_strengths(table, season)[1 if drummer else 0])


@rule
def _card_strengths(table: Table, season: int) -> Grid[int]:
    """Without a Drummer, and with one."""
    strengths: Grid[int] = _STRENGTHS[1 if table.rulebook else 0, table.highest - NONE, season]
    return strengths


@rule
def _add_up(line: Row[int], strengths: Row[int]) -> int:
    total = 0
    for card in range(Card.DRUMMER):  # The cards from there on have no strength of their own.
        total += line[card] * strengths[card]
    return total


@rule
def copies(table: Table, card: int) -> int:
    """In this game's deck."""
    return COPIES[card] - table.left_out[card]


@rule
def count_cards(table: Table) -> None:
    """Work out afresh the sizes of the hands, and what is face down."""
    for seat in range(table.num_players):
        table.hand_size[seat] = table.hand[seat].sum()
    for card in range(KINDS):
        table.face_down[card] = copies(table, card) - table.discards[card]
        for seat in range(table.num_players):
            in_line = table.line[seat, card] if card < LINE_KINDS else 0
            table.face_down[card] -= in_line + table.known[seat, card]


@rule
def note_hand(table: Table, seat: int, added: int) -> None:
    table.hand_size[seat] += added


@rule
def note_shown(table: Table, card: int, shown: int) -> None:
    table.face_down[card] -= shown


@rule
def note_empty_map(table: Table) -> None:
    table.group_with.fill(1)
    table.rival_group_with.fill(1)


@rule
def count_regions(table: Table) -> None:
    """Work out afresh all that follows from who owns which region."""
    table.owns.fill(0)
    table.regions.fill(0)
    table.largest_group.fill(0)
    table.wins_with.fill(0)
    table.rival_wins_with.fill(0)
    note_empty_map(table)
    owners = list(table.owner)
    table.owner.fill(NONE)
    for region, seat in enumerate(owners):
        if seat != NONE:
            table.owner[region] = seat
            note_conquest(table, seat, region)


@rule
def note_conquest(table: Table, seat: int, region: int) -> None:
    table.owns[seat, region] = 1
    table.regions[seat] += 1
    table.largest_group[seat] = max(table.largest_group[seat], table.group_with[seat, region])
    for other in range(table.num_players):
        table.group_with[other, region] = table.wins_with[other, region] = 0
        table.rival_group_with[other, region] = table.rival_wins_with[other, region] = 0
    owned = 0
    for other in range(REGIONS):
        owned |= bit(other) if table.owns[seat, other] else 0
    for free in range(REGIONS):
        if table.owner[free] == NONE:
            _note_prospect(table, seat, free, group_size(owned, free) if NEIGHBOURS[free] & owned else 1)


@rule
def _note_prospect(table: Table, seat: int, region: int, group: int) -> None:
    wins = 1 if conquest.is_enough(table, table.regions[seat] + 1, group) else 0
    if group == table.group_with[seat, region] and not wins:
        return
    table.group_with[seat, region], table.wins_with[seat, region] = group, wins
    for rival in range(table.num_players):
        if rival != seat:  # A seat's prospects only ever grow.
            table.rival_group_with[rival, region] = max(table.rival_group_with[rival, region], group)
            table.rival_wins_with[rival, region] = max(table.rival_wins_with[rival, region], wins)
