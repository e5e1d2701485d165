"""A move and what it caused, in plain words."""

from sellsword.games.samurai_spirit.cards import CARD_NAMES, PENALTY_NAMES, SYMBOL_NAMES
from sellsword.games.samurai_spirit.glossary import PENALTY_EFFECTS
from sellsword.games.samurai_spirit.position import BACKS, FAMILY_NAMES
from sellsword.games.samurai_spirit.table import Back
from sellsword.kernel import Facts, Move, Report
from sellsword.support.wording import counted, joined

_PROMPTS = {
    "spare tokens": "Spend a spare token to have its talent in this turn, or decline.",
    "penalty": "The last card of your line has a penalty.",
    "lose defence": "A penalty costs you a defence. Pick the one to lose.",
    "action": "Fight the top raider, support another samurai, or pass for the rest of the round.",
    "second fight": "You may fight a second time.",
    "card": "A raider is upon you: [{card}]. What do you do with it?",
    "add barricade": "Kiai! You may add a barricade.",
    "heal": "Kiai! You may heal a wounded samurai.",
    "lift": "Kiai! You may lift the last card of a line, to give it to anyone.",
    "give card": "Pick the samurai who gets [{card}].",
    "discard raiders": "Kiai! You may discard raiders off their stack.",
    "discard intruders": "Kiai! You may discard intruders off their stack.",
    "lend": "Kiai! You may pick a samurai whose token to lend.",
    "give token": "Pick the samurai who borrows that token.",
    "strike": "Kiai! You may strike the last card from a line.",
    "reveal": "Kiai! You may reveal the top raiders, and order them.",
    "sink": "Pick the revealed raider that is to come last of those still to order.",
}

_WOUNDS = (
    "is wounded.",
    "is wounded again, and turns into his animal.",
    "is wounded. One more wound loses the game.",
    "has taken his last wound.",
)


def prompt(view: Facts) -> str:
    return _PROMPTS[view["phase"]].format(card=view["card"])


def narrate(before: Facts, move: Move, after: Facts) -> list[str]:
    return [f"{_name(before, move.seat)} {_deed(before, move, after)}."]


def narrate_report(before: Facts, report: Report) -> str:
    return _of_the_turn(before, report) or _of_the_village(before, report) or _of_the_round(before, report)


def _of_the_turn(view: Facts, report: Report) -> str:
    match report:
        case "line", seat, total, kiai:
            return f"The line of {_name(view, seat)} is at {total} of {kiai}{', and over' if total > kiai else ''}."
        case "kiai", seat:
            return f"Kiai! {_name(view, seat)} has reached his Kiai value exactly."
        case "oldest goes", seat, card:
            return f"The oldest card of {_name(view, seat)}, [{CARD_NAMES[card]}], is discarded."
        case ("intruder",):
            return "A raider slips in among the intruders."
        case "second penalty", penalty:
            return f"The second penalty, {PENALTY_NAMES[penalty]}, follows."
        case "restricted", penalty:
            return f"{PENALTY_EFFECTS[PENALTY_NAMES[penalty]].capitalize()}."
        case "must confront", seat, card:
            return f"{_name(view, seat)} has to confront [{CARD_NAMES[card]}]."
        case "recycled", card:
            return f"[{CARD_NAMES[card]}] is shuffled back among the raiders."
        case "wound instead", penalty:
            return f"The {PENALTY_NAMES[penalty]} penalty can't be carried out, so it costs a wound."
    return ""


def _of_the_village(view: Facts, report: Report) -> str:
    match report:
        case "barricade added", barricades:
            return f"The village now has {counted(barricades, 'barricade')}."
        case "barricade lost", left:
            return f"A barricade falls, which leaves {left}."
        case ("no barricade",):
            return "No barricade is left to fall."
        case "farm lost", 0, _:
            return "The last farm is gone."
        case "family lost", 0, _:
            return "The last family is gone."
        case "farm lost", left, back:
            shown = "" if back == Back.BLANK else f" Its back shows a {BACKS[back]}."
            return f"A farm is lost, which leaves {left}.{shown}"
        case "family lost", left, family:
            return f"A family is lost, which leaves {left}. With it goes the {FAMILY_NAMES[family]} bonus."
        case "wounded", seat, wounds:
            return f"{_name(view, seat)} {_WOUNDS[wounds - 1]}"
    return ""


def _of_the_round(view: Facts, report: Report) -> str:
    match report:
        case "round over", number:
            return f"Round {number} is over."
        case "undefended", seat, symbol:
            return f"{_name(view, seat)} defended no {SYMBOL_NAMES[symbol]}."
        case "family heals", seat, wounded:
            return f"A family tends {_name(view, seat)}, who {'is healed' if wounded else 'has no wound to heal'}."
        case ("family mends",):
            return "A family mends a barricade."
        case "family drives off", intruders:
            return f"A family drives off {counted(intruders, 'intruder')}."
        case "flames", card:
            return f"[{CARD_NAMES[card]}] is among the intruders."
        case "round begins", number, raiders:
            return f"Round {number} begins, with {raiders} raiders."
        case "victory", score:
            return f"The village stands, with a score of {score}."
    raise ValueError(f"there are no words for the report {report}")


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
            return f"supports {whom}"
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
            return f"suffers the penalty of [{before['lines'][move.seat][-1]}]"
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
