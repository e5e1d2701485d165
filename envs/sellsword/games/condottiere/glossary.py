"""Help for a person at the table."""

from sellsword.games.condottiere.italy import REGION_NAMES, neighbours_of
from sellsword.support.wording import joined

GLOSSARY = {
    "rules": "Seats take turns to play a card into their line, or pass. When all have passed, the strongest line "
    "takes the region. Win with 5 regions, or 3 connected ones; with 2 or 3 seats, 6 or 4. A hand has to last "
    "several battles: hands are refilled only when at most one seat has cards.",
    "mercenary": "Adds its number to your line's strength.",
    "heroine": "Adds 10. No other card affects her.",
    "courtesan": "Adds 1. The seat with the most Courtesans in its line gets the token, whoever wins the battle.",
    "drummer": "The Mercenaries in your line count double, those played later too.",
    "winter": "All Mercenaries in all lines are worth 1, or 2 with a Drummer. Any Spring is discarded.",
    "spring": "The Mercenaries with the highest number in any line are worth 3 more. Any Winter is discarded.",
    "bishop": "Discards the Mercenaries with the highest number in any line, yours too. Then you move the Pope.",
    "scarecrow": "You may take one Mercenary from your line back into your hand.",
    "surrender": "Ends the battle at once. It is scored with the lines as they are.",
    "pass": "You get no more turns in this battle, but your line still counts.",
    "attack": "The token's holder names a free region for the next battle, and has the first turn in it.",
    "token": "Its holder chooses the next battle. It goes to the seat with the most Courtesans, or else to the "
    "battle's winner, or else one seat clockwise.",
    "pope": "No battle can be fought in his region. A Bishop moves him.",
    "discard": "After a battle, you may discard a whole hand that has no Mercenary in it.",
    "keep": "The last seat with cards keeps up to two. Then all draw up to 10, plus one for each of their regions.",
    **{region: f"Borders {joined(map(str.title, neighbours_of(region)))}." for region in REGION_NAMES},
}
