"""The rules in words, for a prompt and for the manual. The numbers come from the rules themselves."""

from pathlib import Path

from sellsword.games.samurai_spirit import rounds, village
from sellsword.games.samurai_spirit.samurai import KIAI_VALUE, SAMURAI_NAMES
from sellsword.games.samurai_spirit.table import DIFFICULTIES, Table
from sellsword.support.wording import filled_in


def rules_text(table: Table) -> str:
    return filled_in(
        Path(__file__).with_name("rules.md.jinja"),
        table=table,
        difficulty=DIFFICULTIES[table.difficulty],
        barricades=village.most_barricades(table),
        plunderers=rounds.newcomers(table, 1),
        newcomers=rounds.newcomers(table, 2),
        kiai={name: "{} ({})".format(*KIAI_VALUE[number]) for number, name in enumerate(SAMURAI_NAMES)},
    )
