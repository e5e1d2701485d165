"""Keeps up the table's fields that follow from its others. The rules call these when they change something."""

from sellsword.games.condottiere import conquest, lines
from sellsword.games.condottiere.cards import COPIES, KINDS
from sellsword.games.condottiere.italy import REGIONS, group_size
from sellsword.games.condottiere.table import Table
from sellsword.kernel import NONE, bit, rule


@rule
def score_lines(table: Table) -> None:
    table.highest = lines.highest_mercenary(table)
    table.season = lines.current_season(table)
    for seat in range(table.num_players):
        table.strength[seat] = lines.line_strength(table, seat, table.season, lines.has_drummer(table, seat))


@rule
def count_cards(table: Table) -> None:
    """Work out afresh the sizes of the hands, and what is face down."""
    for seat in range(table.num_players):
        table.hand_size[seat] = table.hand[seat].sum()
    for card in range(KINDS):
        table.face_down[card] = COPIES[card] - table.discards[card]
        for seat in range(table.num_players):
            in_line = table.line[seat, card] if card < len(table.line[seat]) else 0
            table.face_down[card] -= in_line + table.known[seat, card]


@rule
def note_hand(table: Table, seat: int, added: int) -> None:
    table.hand_size[seat] += added


@rule
def note_shown(table: Table, card: int, copies: int) -> None:
    table.face_down[card] -= copies


@rule
def note_empty_map(table: Table) -> None:
    table.group_with.fill(1)
    table.rival_group_with.fill(1)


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
            _note_prospect(table, seat, free, group_size(owned, free))


@rule
def _note_prospect(table: Table, seat: int, region: int, group: int) -> None:
    wins = 1 if conquest.is_enough(table, table.regions[seat] + 1, group) else 0
    table.group_with[seat, region], table.wins_with[seat, region] = group, wins
    for rival in range(table.num_players):
        if rival != seat:  # A seat's prospects only ever grow.
            table.rival_group_with[rival, region] = max(table.rival_group_with[rival, region], group)
            table.rival_wins_with[rival, region] = max(table.rival_wins_with[rival, region], wins)
