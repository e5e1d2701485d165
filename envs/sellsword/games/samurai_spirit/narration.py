"""A move and what it caused, in plain words."""

from collections.abc import Iterator

from sellsword.games.samurai_spirit.cards import SYMBOL_NAMES
from sellsword.games.samurai_spirit.glossary import PENALTY_EFFECTS
from sellsword.kernel import Facts, Move
from sellsword.support.wording import counted, joined

_CAUSES = {
    "wounds": "A samurai has taken his last wound.",
    "farms": "The last farm is gone.",
    "families": "The last family is gone.",
}


def narrate(before: Facts, move: Move, after: Facts) -> list[str]:
    sentences = [f"{_name(before, move.seat)} {_deed(before, move, after)}."]
    if _ends_round(before, after):
        sentences += _round_end(before, move)
        sentences += _bonuses_and_intruders(before, after)
    else:
        sentences += _changes_to_lines(before, move, after)
    sentences += _losses(before, after)
    if after["round"] > before["round"]:
        sentences.append(f"Round {after['round']} begins, with {len(after['raiders'])} raiders.")
    if result := after["result"]:
        if result["cause"]:
            sentences.append(_CAUSES[result["cause"]])
        elif result["winners"]:
            sentences.append(f"The village stands, with a score of {result['score']}.")
    elif _begins_kiai(before, after):
        sentences.append(f"Kiai! {_name(after, after['kiai'])} has reached his Kiai value exactly.")
        if (total := after["totals"][after["kiai"]]) < after["kiai_values"][after["kiai"]]:
            sentences.append(f"His oldest card goes, which leaves his line at {total}.")
    return sentences


def annotate(view: Facts, action: str) -> str:
    seat = view["to_act"]
    target = _target(view, Move(seat, action))
    if target is not None:
        last = f": [{view['lines'][target][-1]}]" if view["phase"] in ("lift", "strike") else ""
        return _name(view, target) + last
    if action == "confront":
        return f"line to {view['totals'][seat] + int(view['card'].split()[0])} of {view['kiai_values'][seat]}"
    if action.startswith("sink"):
        return f"[{view['raiders'][int(action[-1]) - 1]}]"
    if action.startswith("suffer"):
        return _effects(view["lines"][seat][-1], action.removeprefix("suffer "))
    return ""


def _name(view: Facts, seat: int) -> str:
    return f"{view['samurai'][seat].title()} (seat {seat})"


def _target(view: Facts, move: Move) -> int | None:
    """The seat that an action is aimed at."""
    word = {"hand left": "+1", "hand right": "-1"}.get(move.action, move.action.split()[-1])
    return (move.seat + int(word)) % len(view["lines"]) if word[0] in "+-" else None


def _deed(before: Facts, move: Move, after: Facts) -> str:
    verb, _, rest = move.action.partition(" ")
    target = _target(before, move)
    whom, card = "" if target is None else _name(before, target), f"[{before['card']}]"
    match verb:
        case "fight":
            return f"fights, and draws [{after['card']}]"
        case "pass":
            is_over = before["totals"][move.seat] > before["kiai_values"][move.seat]
            return "is over his Kiai value, and passes" if is_over else "passes"
        case "support":
            return f"supports {whom}, and a raider slips in among the intruders"
        case "confront":
            return f"confronts {card}"
        case "defend":
            return f"defends the {before['card'].split()[1]} with {card}"
        case "hand":
            return f"hands {card} to {whom}"
        case "discard" if rest:
            return f"discards {rest} off the top of their stack"
        case "discard":
            return f"discards {card}"
        case "redraw":
            return f"puts {card} under the stack, and draws [{after['card']}]"
        case "decline":
            return {"second fight": "does not fight again", "spare tokens": "goes on to his turn"}.get(
                before["phase"], f"does without his power ({before['phase']})"
            )
        case "spend":
            return f"spends the spare token of {rest.title()}"
        case "ignore":
            return f"ignores the penalty of [{before['lines'][move.seat][-1]}]"
        case "suffer":
            last = before["lines"][move.seat][-1]
            return f"suffers the penalty of [{last}]: {_effects(last, rest)}"
        case "lose":
            return f"loses his {rest} defence"
        case "add":
            return "adds a barricade"
        case "heal":
            return f"heals {whom}"
        case "lift":
            return f"lifts [{after['card']}] from the line of {whom}"
        case "give":
            return f"gives {card if before['card'] else 'that token'} to {whom}"
        case "lend":
            return "picks his own token" if target == move.seat else f"picks the token of {whom}"
        case "strike":
            return f"strikes the last card from the line of {whom}"
        case "reveal":
            return f"reveals {joined(f'[{raider}]' for raider in after['raiders'][: after['unordered']])}"
        case _:
            return (
                f"puts [{before['raiders'][int(rest[-1]) - 1]}] at depth {before['unordered']} of the stack"
            )


def _effects(card: str, choice: str) -> str:
    penalties = [part for word in card.split() for part in word.split("+") if part in PENALTY_EFFECTS]
    in_order = sorted(penalties, key=lambda penalty: choice != f"{penalty} first")
    return ", then ".join(PENALTY_EFFECTS[penalty] for penalty in in_order)


def _begins_kiai(before: Facts, after: Facts) -> bool:
    # Daisuke can give himself the card that starts his next one.
    again = after["phase"] == "lift" and before["next_power"] is None
    return after["kiai"] is not None and (after["kiai"] != before["kiai"] or again)


def _ends_round(before: Facts, after: Facts) -> bool:
    if not after["result"] or after["result"]["truncated"]:
        return bool(after["round"] > before["round"])
    # A round's end empties the stack before it costs anything, but the last raider may take the last farm first.
    lines = zip(before["totals"], after["totals"], after["kiai_values"], strict=True)
    goes_over = any(then <= kiai < now for then, now, kiai in lines)
    return not after["raiders"] and not (goes_over and not before["barricades"] and len(before["farms"]) == 1)


def _changes_to_lines(before: Facts, move: Move, after: Facts) -> Iterator[str]:
    for seat, (then, now) in enumerate(zip(before["lines"], after["lines"], strict=True)):
        if then == now:
            continue
        if before["phase"] == "penalty" and seat != move.seat and now:
            yield f"{_name(after, seat)} has to confront [{now[-1]}]."
        total, kiai = after["totals"][seat], after["kiai_values"][seat]
        if seat == after["kiai"] and _begins_kiai(before, after):
            continue
        yield f"The line of {_name(after, seat)} is at {total} of {kiai}{', and over' * (total > kiai)}."


def _round_end(before: Facts, move: Move) -> Iterator[str]:
    yield f"Round {before['round']} is over."
    held = [{card.split()[1] for card in cards} for cards in before["defences"]]
    if move.action == "defend":
        held[move.seat].add(before["card"].split()[1])
    elif before["phase"] == "lose defence":
        held[move.seat].remove(move.action.split()[1])
    for symbol, cost in zip(SYMBOL_NAMES, ("a wound", "a farm", "a family"), strict=True):
        if names := [
            name.title() for name, own in zip(before["samurai"], held, strict=True) if symbol not in own
        ]:
            yield f"{joined(names)} defended no {symbol}, which costs {cost}{' each' * (len(names) > 1)}."


def _bonuses_and_intruders(before: Facts, after: Facts) -> Iterator[str]:
    lost, options = after["result"] and after["result"]["cause"], after["options"]
    bonuses = [] if lost or options["difficulty"] == "heroic" else after["families"]
    deeds = {
        "heal": "heal a samurai at random",
        "barricade": "mend a barricade",
        "intruders": "drive off every intruder" if options["rules"] == "house" else "drive off one intruder",
    }
    if bonuses:
        yield f"The families {joined(deed for bonus, deed in deeds.items() if bonus in bonuses)}."
    if before["intruders"] + before["raiders"] and not (
        "intruders" in bonuses and options["rules"] == "house"
    ):
        yield "Any intruder with flames costs a barricade."


def _losses(before: Facts, after: Facts) -> Iterator[str]:
    for seat in range(len(before["lines"])):
        if seat in after["animal"] and seat not in before["animal"]:
            yield f"{_name(after, seat)} is wounded again, and turns into his animal."
        elif seat in after["wounded"] and seat not in before["wounded"]:
            yield f"{_name(after, seat)} is wounded.{' One more wound loses the game.' * (seat in after['animal'])}"
        elif seat in before["wounded"] and seat not in after["wounded"] and before["phase"] != "heal":
            yield f"{_name(after, seat)} is healed."
    if _village(before) != _village(after):
        changes = zip(_village(before), _village(after), strict=True)
        yield f"The village now has {joined(now for then, now in changes if then != now)}."


def _village(view: Facts) -> list[str]:
    farms, families = len(view["farms"]), len(view["families"])
    return [
        counted(view["barricades"], "barricade"),
        counted(farms, "farm"),
        counted(families, "family", "families"),
    ]
