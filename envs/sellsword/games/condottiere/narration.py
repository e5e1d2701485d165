"""A move and what it caused, in plain words."""

from sellsword.games.condottiere.cards import CARD_NAMES
from sellsword.games.condottiere.table import Ending
from sellsword.kernel import NONE, Facts, Move, Report
from sellsword.kernel.bits import listed
from sellsword.support.wording import counted, joined, said_of, sentence

_ENDINGS = {
    Ending.REGIONS: "<has|have> enough regions",
    Ending.CONNECTED_REGIONS: "<has|have> enough connected regions",
    Ending.MOST_REGIONS: "<has|have> the most regions, and none is left to attack",
}


def name_of(view: Facts, seat: int) -> str:
    return "you" if seat == view.get("you") else f"seat {seat}"


def stake(view: Facts, region: str) -> str:
    seats = [name_of(view, seat) for seat, regions in enumerate(view["wins_with"]) if region in regions]
    return f"would win the game for {' or '.join(seats)}" if seats else ""


def narrate(before: Facts, move: Move, after: Facts) -> list[str]:
    deed = says(before, move.seat, _deed(before, move))
    at_stake = stake(before, move.action.removeprefix("attack "))
    return [deed, f"It {at_stake}."] if at_stake else [deed]


def narrate_report(before: Facts, report: Report) -> str:
    seats = range(len(before["lines"]))
    match report:
        case "driven off", card, copies:
            name = CARD_NAMES[card].title()
            losses = {
                seat: f"{name} x{lost}" if lost > 1 else name for seat, lost in enumerate(copies) if lost
            }
            return " ".join(says(before, seat, f"lose<s> {lost}") for seat, lost in losses.items())
        case "strengths", now:
            then = before["strengths"]
            changed = [seat for seat in seats if then[seat] != now[seat]]
            changes = [f"{name_of(before, seat)} from {then[seat]} to {now[seat]}" for seat in changed]
            return f"Strength: {', '.join(changes)}." if changes else ""
        case "battle over", _, strengths, winner:
            scores = ", ".join(
                said_of(name_of(before, seat), f"<has|have> {strengths[seat]}")
                for seat in before["finalists"] or seats
            )
            if before["finalists"]:
                return f"The final battle is over: {scores}."
            region = before["battle"].title()
            taken = (
                "It is a tie, so nobody takes it."
                if winner == NONE
                else says(before, winner, f"take<s> {region}")
            )
            return f"The battle for {region} is over: {scores}. {taken}"
        case "token", seat, courted:
            reason = ", for the most Courtesans" if courted else ""
            return says(before, seat, f"{'keep' if seat == before['token'] else 'get'}<s> the token{reason}")
        case "refill", sizes:
            return f"The hands are refilled, to {joined(sizes[seat] for seat in seats)} cards."
        case "final battle", tied:
            finalists = joined(name_of(before, seat) for seat in listed(tied))
            return f"No region is left to attack, so {finalists} draw new hands for the final battle."
        case "win", winners, ending:  # The scores of a final battle say it all.
            return says(before, listed(winners)[0], _ENDINGS[ending]) if ending in _ENDINGS else ""
    raise ValueError(f"there are no words for the report {report}")


def says(view: Facts, seat: int, words: str) -> str:
    return sentence(said_of(name_of(view, seat), words))


def _deed(before: Facts, move: Move) -> str:
    seat, action = move
    verb, _, rest = action.partition(" ")
    match before["phase"]:
        case "attack":
            return f"attack<s> {rest.title()}"
        case "play" if action == "pass":
            return "pass<es>" if before["hand_sizes"][seat] else "<has|have> no cards, and pass<es>"
        case "play":
            return f"play<s> {rest.title()}"
        case "take back":
            card = action.removeprefix("take back ")
            return "take<s> nothing back" if card == "none" else f"take<s> back {card.title()}"
        case "pope" if rest == "off":
            return f"{'take' if before['pope'] else 'leave'}<s> the Pope off the board"
        case "pope":
            return f"{'leave' if rest == before['pope'] else 'put'}<s> the Pope in {rest.title()}"
        case "discard" if verb == "discard":
            return f"discard<s> <its|your> hand of {counted(before['hand_sizes'][seat], 'card')}"
        case "discard":
            return "keep<s> <its|your> hand"
        case _ if rest == "no more":
            return "keep<s> no more cards" if before["keeping"] else "keep<s> no cards"
        case _:
            return "keep<s> a card" if rest == "a card" else f"keep<s> {rest.title()}"
