"""A move and what it caused, in plain words."""

from sellsword.games.samurai_spirit.cards import CARD_NAMES, PENALTY_NAMES, SYMBOL_NAMES
from sellsword.games.samurai_spirit.glossary import PENALTY_EFFECTS
from sellsword.games.samurai_spirit.position import BACKS, FAMILY_NAMES
from sellsword.games.samurai_spirit.table import Back
from sellsword.kernel import Facts, Move, Report
from sellsword.support.wording import counted, joined, said_of, sentence

_WOUNDS = (
    "<is|are> wounded",
    "<is|are> wounded again, and turn<s> into <his|your> animal",
    "<is|are> wounded. One more wound loses the game",
    "<has|have> taken <his|your> last wound",
)


def narrate(before: Facts, move: Move, after: Facts) -> list[str]:
    return [_says(before, move.seat, _deed(before, move, after))]


def narrate_report(before: Facts, report: Report) -> str:
    return _of_the_turn(before, report) or _of_the_village(before, report) or _of_the_round(before, report)


def _of_the_turn(view: Facts, report: Report) -> str:
    match report:
        case "line", seat, total, kiai:
            return sentence(
                f"{_its(view, seat, 'line')} is at {total} of {kiai}{', and over' if total > kiai else ''}"
            )
        case "kiai", seat:
            return "Kiai! " + _says(view, seat, "<has|have> reached <his|your> Kiai value exactly")
        case "oldest goes", seat, card:
            return sentence(f"{_its(view, seat, 'oldest card')}, [{CARD_NAMES[card]}], is discarded")
        case ("intruder",):
            return "A raider slips in among the intruders."
        case "second penalty", penalty:
            return f"The second penalty, {PENALTY_NAMES[penalty]}, follows."
        case "restricted", penalty:
            effect = PENALTY_EFFECTS[PENALTY_NAMES[penalty]]
            is_yours = view["owner"] == view.get("you")
            return sentence(
                effect.replace("he ", "you ", 1).replace(" has ", " have ") if is_yours else effect
            )
        case "must confront", seat, card:
            return _says(view, seat, f"<has|have> to confront [{CARD_NAMES[card]}]")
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
            return _says(view, seat, _WOUNDS[wounds - 1])
    return ""


def _of_the_round(view: Facts, report: Report) -> str:
    match report:
        case "round over", number:
            return f"Round {number} is over."
        case "undefended", seat, symbol:
            return _says(view, seat, f"defended no {SYMBOL_NAMES[symbol]}")
        case "family heals", seat, wounded:
            name = name_of(view, seat)
            return (
                f"A family heals {name}."
                if wounded
                else f"A family tends {name}, but finds no wound to heal."
            )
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


def name_of(view: Facts, seat: int) -> str:
    return "you" if seat == view.get("you") else f"{view['samurai'][seat].title()} (seat {seat})"


def _says(view: Facts, seat: int, words: str) -> str:
    return sentence(said_of(name_of(view, seat), words))


def _its(view: Facts, seat: int | None, thing: str) -> str:
    assert seat is not None
    return f"your {thing}" if seat == view.get("you") else f"the {thing} of {name_of(view, seat)}"


def target_of(view: Facts, move: Move) -> int | None:
    """The seat that an action is aimed at."""
    word = {"hand left": "+1", "hand right": "-1"}.get(move.action, move.action.split()[-1])
    return (move.seat + int(word)) % len(view["lines"]) if word[0] in "+-" else None


def _deed(before: Facts, move: Move, after: Facts) -> str:
    verb, _, rest = move.action.partition(" ")
    target = target_of(before, move)
    whom, card = "" if target is None else name_of(before, target), f"[{before['card']}]"
    whom = "yourself" if whom == "you" and target == move.seat else whom
    match verb:
        case "fight":
            return f"fight<s>, and draw<s> [{after['card']}]"
        case "pass":
            is_over = before["totals"][move.seat] > before["kiai_values"][move.seat]
            return "<is|are> over <his|your> Kiai value, and pass<es>" if is_over else "pass<es>"
        case "support":
            return f"support<s> {whom}"
        case "confront":
            return f"confront<s> {card}"
        case "defend":
            return f"defend<s> the {before['card'].split()[1]} with {card}"
        case "hand":
            return f"hand<s> {card} to {whom}"
        case "discard" if rest:
            return f"discard<s> {rest} off the top of their stack"
        case "discard":
            return f"discard<s> {card}"
        case "redraw":
            return f"put<s> {card} under the stack, and draw<s> [{after['card']}]"
        case "decline":
            return {
                "second fight": "do<es> not fight again",
                "spare tokens": "go<es> on to <his|your> turn",
            }.get(before["phase"], f"do<es> without <his|your> power ({before['phase']})")
        case "spend":
            return f"spend<s> the spare token of {rest.title()}"
        case "ignore":
            return f"ignore<s> the penalty of [{before['lines'][move.seat][-1]}]"
        case "suffer":
            return f"suffer<s> the penalty of [{before['lines'][move.seat][-1]}]"
        case "lose":
            return f"lose<s> <his|your> {rest} defence"
        case "add":
            return "add<s> a barricade"
        case "heal":
            return f"heal<s> {whom}"
        case "lift":
            return f"lift<s> [{after['card']}] from {_its(before, target, 'line')}"
        case "give":
            return f"give<s> {card if before['card'] else 'that token'} to {whom}"
        case "lend":
            return (
                "pick<s> <his|your> own token"
                if target == move.seat
                else f"pick<s> {_its(before, target, 'token')}"
            )
        case "strike":
            return f"strike<s> the last card from {_its(before, target, 'line')}"
        case "reveal":
            return f"reveal<s> {joined(f'[{raider}]' for raider in after['raiders'][: after['unordered']])}"
        case _:
            return (
                f"put<s> [{before['raiders'][int(rest[-1]) - 1]}] at depth {before['unordered']} of the stack"
            )
