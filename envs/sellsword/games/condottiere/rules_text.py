"""The rules in words, for a prompt and for the manual. The numbers come from the rules themselves."""

from pathlib import Path

from sellsword.games.condottiere import conquest, derived
from sellsword.games.condottiere.cards import CARD_NAMES
from sellsword.games.condottiere.italy import REGION_NAMES, neighbours_of, regions_to_win
from sellsword.games.condottiere.table import Table
from sellsword.support.wording import filled_in


def rules_text(table: Table) -> str:
    return filled_in(
        Path(__file__).with_name("rules.md.jinja"),
        table=table,
        copies={name: int(derived.copies(table, card)) for card, name in enumerate(CARD_NAMES)},
        neighbours={region: neighbours_of(region) for region in REGION_NAMES},
        regions_to_win=regions_to_win(table.num_players),
        group_to_win=conquest.group_to_win(table),
    )
