"""A move and what it caused, in plain words."""

from sellsword.games.condottiere.cards import CARD_NAMES
from sellsword.games.condottiere.italy import REGION_NAMES, neighbours_of
from sellsword.games.condottiere.table import Ending
from sellsword.kernel import NONE, Facts, Move, Report
from sellsword.kernel.bits import listed
from sellsword.support.wording import counted, joined

_ENDINGS = {
    Ending.REGIONS: "Seat {} has enough regions.",
    Ending.CONNECTED_REGIONS: "Seat {} has enough connected regions.",
    Ending.MOST_REGIONS: "No region is left to attack, and seat {} has the most.",
    Ending.FINAL_BATTLE: "",  # Its scores say it all.
}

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


def narrate(before: Facts, move: Move, after: Facts) -> list[str]:
    deed = f"Seat {move.seat} {_deed(before, move)}."
    stake = _stake(before, move.action.removeprefix("attack "))
    return [deed, f"It {stake}."] if stake else [deed]


def narrate_report(before: Facts, report: Report) -> str:
    seats = range(len(before["lines"]))
    match report:
        case "driven off", card, copies:
            name = CARD_NAMES[card].title()
            losses = {
                seat: f"{name} x{lost}" if lost > 1 else name for seat, lost in enumerate(copies) if lost
            }
            return " ".join(f"Seat {seat} loses {lost}." for seat, lost in losses.items())
        case "strengths", now:
            then = before["strengths"]
            changes = [
                f"seat {seat} from {then[seat]} to {now[seat]}" for seat in seats if then[seat] != now[seat]
            ]
            return f"Strength: {', '.join(changes)}." if changes else ""
        case "battle over", _, strengths, winner:
            scores = ", ".join(f"seat {seat} has {strengths[seat]}" for seat in before["finalists"] or seats)
            if before["finalists"]:
                return f"The final battle is over: {scores}."
            region = before["battle"].title()
            taken = "It is a tie, so nobody takes it" if winner == NONE else f"Seat {winner} takes {region}"
            return f"The battle for {region} is over: {scores}. {taken}."
        case "token", seat, courted:
            reason = ", for the most Courtesans" if courted else ""
            return f"Seat {seat} {'keeps' if seat == before['token'] else 'gets'} the token{reason}."
        case "refill", sizes:
            return f"The hands are refilled, to {joined(sizes[seat] for seat in seats)} cards."
        case "final battle", tied:
            return f"No region is left to attack. Seats {joined(listed(tied))} draw new hands for the final battle."
        case "win", winners, ending:
            return _ENDINGS[ending].format(*listed(winners))
    raise ValueError(f"there are no words for the report {report}")


def annotate(view: Facts, action: str) -> str:
    verb, _, region = action.partition(" ")
    if region not in REGION_NAMES:
        return _note_on_hand(view, action)
    if stake := _stake(view, region):
        return f"{stake} (the Pope is there now)" if region == view["pope"] else stake
    near = set(neighbours_of(region))
    owned = [(seat, sorted(near.intersection(regions))) for seat, regions in enumerate(view["regions"])]
    if verb == "pope" and region == view["pope"]:
        return "he is there now"
    notes = [f"{', '.join(names).title()} (seat {seat})" for seat, names in owned if names]
    return f"borders {'; '.join(notes)}" if notes else ""


def _stake(view: Facts, region: str) -> str:
    seats = [f"seat {seat}" for seat, regions in enumerate(view["wins_with"]) if region in regions]
    return f"would win the game for {' or '.join(seats)}" if seats else ""


def _note_on_hand(view: Facts, action: str) -> str:
    if action == "keep hand" and any(card.startswith("mercenary") for card in view["hand"]):
        return "a hand with a Mercenary can't be discarded"
    if action == "keep no more":
        return "you alone have cards: keep up to two, then the rest go and all hands are refilled"
    return ""


def _deed(before: Facts, move: Move) -> str:
    seat, action = move
    verb, _, rest = action.partition(" ")
    match before["phase"]:
        case "attack":
            return f"attacks {rest.title()}"
        case "play" if action == "pass":
            return "passes" if before["hand_sizes"][seat] else "has no cards, and passes"
        case "play":
            return f"plays {rest.title()}"
        case "take back":
            card = action.removeprefix("take back ")
            return "takes nothing back" if card == "none" else f"takes back {card.title()}"
        case "pope" if rest == "off":
            return "takes the Pope off the board" if before["pope"] else "leaves the Pope off the board"
        case "pope":
            return f"{'leaves' if rest == before['pope'] else 'puts'} the Pope in {rest.title()}"
        case "discard" if verb == "discard":
            return f"discards its hand of {counted(before['hand_sizes'][seat], 'card')}"
        case "discard":
            return "keeps its hand"
        case _ if rest == "no more":
            return "keeps no more cards" if before["keeping"] else "keeps no cards"
        case _:
            return "keeps a card" if rest == "a card" else f"keeps {rest.title()}"
