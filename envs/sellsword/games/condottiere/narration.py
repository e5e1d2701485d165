"""A move and what it caused, in plain words."""

from collections import Counter
from collections.abc import Iterator

from sellsword.games.condottiere.italy import REGION_NAMES, neighbours_of
from sellsword.kernel import Facts, Move
from sellsword.support.wording import counted, joined

_ENDINGS = {
    "regions": "Seat {} has enough regions.",
    "connected regions": "Seat {} has enough connected regions.",
    "most regions": "No region is left to attack, and seat {} has the most.",
}


def narrate(before: Facts, move: Move, after: Facts) -> list[str]:
    sentences = [f"Seat {move.seat} {_deed(before, move, after)}."]
    if before["phase"] == "attack" and (stake := _stake(before, move.action.removeprefix("attack "))):
        sentences.append(f"It {stake}.")
    is_fighting = before["phase"] in ("play", "take back", "pope")
    if is_fighting and (after["battle"] != before["battle"] or _ending(after)):
        sentences += _battle_result(before, after)
    elif is_fighting:
        sentences += _changes_to_lines(before, move, after)
    elif any(now > then for then, now in zip(before["hand_sizes"], after["hand_sizes"], strict=True)):
        sentences.append(f"The hands are refilled, to {joined(after['hand_sizes'])} cards.")
    return sentences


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


def _deed(before: Facts, move: Move, after: Facts) -> str:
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


def _changes_to_lines(before: Facts, move: Move, after: Facts) -> Iterator[str]:
    if before["phase"] == "play":
        for seat, (then, now) in enumerate(zip(before["lines"], after["lines"], strict=True)):
            for card, copies in (Counter(then) - Counter(now)).items():
                yield f"Seat {seat} loses {card.title()}{f' x{copies}' * (copies > 1)}."
    strengths = enumerate(zip(before["strengths"], after["strengths"], strict=True))
    changes = [f"seat {seat} from {then} to {now}" for seat, (then, now) in strengths if then != now]
    if changes:
        yield f"Strength: {', '.join(changes)}."


def _battle_result(before: Facts, after: Facts) -> Iterator[str]:
    """Only a pass or a Surrender ends a battle, and neither changes a line."""
    seats = before["finalists"] or range(len(before["lines"]))
    scores = ", ".join(f"seat {seat} has {before['strengths'][seat]}" for seat in seats)
    if before["finalists"]:
        yield f"The final battle is over: {scores}."
        return
    region = before["battle"]
    yield f"The battle for {region.title()} is over: {scores}."
    winner = next((seat for seat in seats if region in after["regions"][seat]), None)
    yield "It is a tie, so nobody takes it." if winner is None else f"Seat {winner} takes {region.title()}."
    if ending := _ending(after):
        yield _ENDINGS[ending].format(after["result"]["winners"][0])
    elif after["finalists"]:
        yield f"No region is left to attack. Seats {joined(after['finalists'])} draw new hands for the final battle."
    else:
        courtesans = [line.count("courtesan") for line in before["lines"]]
        reason = ", for the most Courtesans" if courtesans.count(max(courtesans)) == 1 else ""
        yield f"Seat {after['token']} {'keeps' if after['token'] == before['token'] else 'gets'} the token{reason}."
        if sum(after["hand_sizes"]) > sum(before["hand_sizes"]):
            yield f"The hands are refilled, to {joined(after['hand_sizes'])} cards."


def _ending(view: Facts) -> str | None:
    return view["result"]["ending"] if view["result"] else None
