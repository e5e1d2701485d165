"""A decision and its moves, in plain words."""

from sellsword.games.condottiere.italy import REGION_NAMES, neighbours_of
from sellsword.games.condottiere.narration import name_of, stake
from sellsword.kernel import Facts

_PROMPTS = {
    "attack": "You hold the token. Pick the region of the next battle.",
    "play": "Play a card from your hand, or pass for the rest of this battle.",
    "take back": "Your Scarecrow may bring a Mercenary back from your line to your hand.",
    "pope": "Put the Pope in a free region, where no battle can then be fought.",
    "discard": "The battle is over. A hand without Mercenaries may be discarded now.",
    "keep": "Only you have cards left. Pick up to two to keep, and then all hands are refilled.",
}


def prompt(view: Facts) -> str:
    return _PROMPTS[view["phase"]]


def phrase(view: Facts, action: str) -> str:
    verb, _, rest = action.partition(" ")
    match action:
        case "pope off":
            return f"{'Take' if view['pope'] else 'Leave'} the Pope off the board"
        case "take back none":
            return "Take nothing back"
        case "keep hand" | "discard hand":
            return f"{verb.title()} your hand"
        case "keep no more":
            return "Keep no more cards" if view["keeping"] else "Keep no cards"
        case _ if verb == "pope":
            return f"{'Leave' if rest == view['pope'] else 'Put'} the Pope in {rest.title()}"
    return action.title().replace("Back", "back")


def annotate(view: Facts, action: str) -> str:
    verb, _, region = action.partition(" ")
    if region not in REGION_NAMES:
        return _note_on_hand(view, action)
    if at_stake := stake(view, region):
        return f"{at_stake} (the Pope is there now)" if region == view["pope"] else at_stake
    near = set(neighbours_of(region))
    owned = [(seat, sorted(near.intersection(regions))) for seat, regions in enumerate(view["regions"])]
    if verb == "pope" and region == view["pope"]:
        return "he is there now"
    notes = [f"{', '.join(names).title()} ({name_of(view, seat)})" for seat, names in owned if names]
    return f"borders {'; '.join(notes)}" if notes else ""


def _note_on_hand(view: Facts, action: str) -> str:
    if action == "keep hand" and any(card.startswith("mercenary") for card in view["hand"]):
        return "a hand with a Mercenary can't be discarded"
    if action == "keep no more":
        return "you alone have cards: keep up to two, then the rest go and all hands are refilled"
    return ""
