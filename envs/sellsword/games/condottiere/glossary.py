"""Help for a person at the table."""

from sellsword.games.condottiere.italy import REGION_NAMES, neighbours_of
from sellsword.support.wording import joined

GUIDE = {
    "The goal": "You lead a band of mercenaries in Renaissance Italy, and win regions in battle. You win the game "
    "with 5 regions, or with 3 that are connected. With 2 or 3 seats it takes 6, or 4 connected ones. With bigger "
    "kingdoms, it takes one more connected region.",
    "A battle": "The seat with the token picks a region. Then each seat in turn plays one card into its line, or "
    "passes for the rest of the battle. When all have passed, the strongest line takes the region, and all lines "
    "are discarded.",
    "The cards": "A Mercenary adds its number to your strength, and the Heroine adds 10. The others bend the "
    "battle: a Drummer doubles your Mercenaries, Winter freezes everyone's to 1, a Bishop sends the highest home, "
    "and a Scarecrow takes one of yours back.",
    "The catch": "You draw nothing after a battle. Hands are refilled only when at most one seat still has cards, "
    "so a battle won too dearly can cost you the next three. Let your rivals spend, and pass when a region isn't "
    "worth it.",
}

GLOSSARY = {
    "rules": "Seats take turns to play a card into their line, or pass. When all have passed, the strongest line "
    "takes the region. Win with 5 regions, or 3 connected ones; with 2 or 3 seats, 6 or 4. Bigger kingdoms "
    "take one more connected region. A hand has to last several battles: hands are refilled only when at "
    "most one seat has cards.",
    "mercenary": "Adds its number to your line's strength.",
    "heroine": "Adds 10. No other card affects her.",
    "courtesan": "Adds 1. The seat with the most Courtesans in its line gets the token, whoever wins the battle.",
    "drummer": "The Mercenaries in your line count double, those played later too.",
    "winter": "All Mercenaries in all lines are worth 1, or 2 with a Drummer. Any Spring is discarded.",
    "spring": "The Mercenaries with the highest number in any line are worth 3 more. Any Winter is discarded.",
    "bishop": "Discards the Mercenaries with the highest number in any line, yours too. Then you move the Pope.",
    "scarecrow": "You may take one Mercenary from your line back into your hand.",
    "surrender": "Ends the battle at once. It is scored with the lines as they are.",
    "battle": "When all seats have passed, the strongest line takes the region. After a tie, nobody does.",
    "strength": "What a line adds up to, with its Drummer and the season.",
    "known": "A Mercenary that a Scarecrow took back was seen by all, so the seat is shown to hold it.",
    "pass": "You get no more turns in this battle, but your line still counts.",
    "attack": "The token's holder names a free region for the next battle, and has the first turn in it.",
    "token": "Its holder chooses the next battle. It goes to the seat with the most Courtesans, or else to the "
    "battle's winner, or else one seat clockwise.",
    "pope": "No battle can be fought in his region. A Bishop moves him.",
    "discard": "After a battle, you may discard a whole hand that has no Mercenary in it.",
    "keep": "The last seat with cards keeps up to two. Then all draw up to a full hand, which is usually 10, plus "
    "one for each of their regions.",
    **{region: f"Borders {joined(map(str.title, neighbours_of(region)))}." for region in REGION_NAMES},
}
