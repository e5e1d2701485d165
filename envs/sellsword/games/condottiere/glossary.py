"""Help for a person at the table. It follows the options."""

from sellsword.games.condottiere.conquest import group_to_win
from sellsword.games.condottiere.italy import REGION_NAMES, neighbours_of, regions_to_win
from sellsword.games.condottiere.table import Table
from sellsword.support.wording import joined


def guide(table: Table) -> dict[str, str]:
    return {
        "The goal": f"You lead a band of mercenaries in Renaissance Italy, and win regions in battle. {_goal(table)}",
        "A battle": "The seat with the token picks a region. Then each seat in turn plays one card into its line, "
        "or passes for the rest of the battle. When all have passed, the strongest line takes the region, and all "
        "lines are discarded.",
        "The cards": "A Mercenary adds its number to your strength, and the Heroine adds 10. The others bend the "
        "battle: a Drummer doubles your Mercenaries, Winter freezes everyone's to 1, a Bishop sends home the "
        "highest on the whole table, and a Scarecrow takes one of yours back.",
        "The catch": "You draw nothing after a battle. Hands are refilled only when at most one seat still has "
        "cards, so a battle won too dearly can cost you the next three. Let your rivals spend, and pass when a "
        "region isn't worth it.",
    }


def glossary(table: Table) -> dict[str, str]:
    highest = "Find the highest Mercenary on the whole table. It and all its copies, in every line,"
    return {
        "rules": "Seats take turns to play a card into their line, or pass. When all have passed, the strongest "
        f"line takes the region. {_goal(table)} A hand has to last several battles: hands are refilled only when "
        "at most one seat has cards.",
        "house": "The usual rules here. Spring's 3 is doubled by a Drummer, and the next region is named after "
        "the hands are refilled.",
        "rulebook": "The printed rules. Spring's 3 is not doubled, the next region is named before the hands are "
        "refilled, and each refill shuffles the discards in.",
        "mercenary": "Adds its number to your line's strength.",
        "heroine": "Adds 10. No other card affects her.",
        "courtesan": "Adds 1. The seat with the most Courtesans in its line gets the token, whoever wins the battle.",
        "drummer": "The Mercenaries in your line count double, those played later too.",
        "winter": "All Mercenaries in all lines are worth 1, or 2 with a Drummer. Any Spring is discarded.",
        "spring": f"{highest} are worth 3 more, {'after' if table.rulebook else 'before'} a Drummer doubles them. "
        "Any Winter is discarded.",
        "bishop": f"{highest} are discarded, yours too. Then you move the Pope.",
        "scarecrow": "You may take one Mercenary from your line back into your hand.",
        "surrender": "Ends the battle at once. It is scored with the lines as they are.",
        "battle": "When all seats have passed, the strongest line takes the region. After a tie, nobody does.",
        "strength": "What a line adds up to, with its Drummer and the season.",
        "known": "All saw the Mercenary that a Scarecrow took back, so it is known to be in that hand.",
        "pass": "You get no more turns in this battle, but your line still counts.",
        "attack": "The token's holder names a free region for the next battle, and has the first turn in it.",
        "token": "Its holder chooses the next battle. It goes to the seat with the most Courtesans, or else to the "
        "battle's winner, or else one seat clockwise.",
        "pope": "No battle can be fought in his region. A Bishop moves him.",
        "discard": "After a battle, you may discard a whole hand that has no Mercenary in it.",
        "keep hand": "You go on with all the cards that you have. Every seat is asked after a battle, so that "
        "nobody can tell who has no Mercenary.",
        "keep": f"The last seat with cards keeps up to two. Then all draw up to {table.cards_dealt} cards, plus one "
        "for each of their regions.",
        **{region: f"Borders {joined(map(str.title, neighbours_of(region)))}." for region in REGION_NAMES},
    }


def _goal(table: Table) -> str:
    regions, group = regions_to_win(table.num_players), group_to_win(table)
    return f"You win the game with {regions} regions, or with {group} that are connected."
