"""A decision and its moves, in plain words."""

from sellsword.games.samurai_spirit.glossary import PENALTY_EFFECTS
from sellsword.games.samurai_spirit.narration import name_of, target_of
from sellsword.kernel import Facts, Move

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

_PHRASES = {
    "fight": "Fight the top raider",
    "pass": "Pass",
    "support": "Support {whom}",
    "confront": "Confront it",
    "defend": "Defend with it",
    "hand": "Hand it to {whom}",
    "discard": "Discard {rest}",
    "redraw": "Put it under the stack, and redraw",
    "spend": "Spend the token of {name}",
    "ignore": "Ignore the penalty",
    "suffer": "Suffer the {rest}",
    "lose": "Lose your {rest}",
    "add": "Add a barricade",
    "heal": "Heal {whom}",
    "lift": "Lift a card from {whom}",
    "give": "Give it to {whom}",
    "lend": "Lend the token of {whom}",
    "strike": "Strike a card from {whom}",
    "reveal": "Reveal the top raiders",
    "sink": "Put {rest} last",
}
_DECLINING = {"second fight": "Don't fight again", "spare tokens": "Go on with your turn"}


def prompt(view: Facts) -> str:
    return _PROMPTS[view["phase"]].format(card=view["card"])


def phrase(view: Facts, action: str) -> str:
    if action == "decline":
        return _DECLINING.get(view["phase"], "Do without the power")
    verb, _, rest = action.partition(" ")
    if verb == "fight" and view["phase"] == "second fight":
        return "Fight again"
    target = target_of(view, Move(view["to_act"], action))
    whom = (
        "" if target is None else "yourself" if target == view["to_act"] else view["samurai"][target].title()
    )
    words = _PHRASES[verb].format(
        whom=whom, rest=rest.replace(" first", " penalty first") or "it", name=rest.title()
    )
    return words.replace("the token of yourself", "your own token")


def annotate(view: Facts, action: str) -> str:
    seat = view["to_act"]
    target = target_of(view, Move(seat, action))
    if target is not None:
        last = f": [{view['lines'][target][-1]}]" if view["phase"] in ("lift", "strike") else ""
        # A page has the samurai's name in the move's phrase.
        return last.removeprefix(": ") if "you" in view else name_of(view, target) + last
    if action == "confront":
        return f"line to {view['totals'][seat] + int(view['card'].split()[0])} of {view['kiai_values'][seat]}"
    if action.startswith("sink"):
        return f"[{view['raiders'][int(action[-1]) - 1]}]"
    if action.startswith("suffer"):
        return _effects(view["lines"][seat][-1], action.removeprefix("suffer "))
    return ""


def _effects(card: str, choice: str) -> str:
    penalties = [part for word in card.split() for part in word.split("+") if part in PENALTY_EFFECTS]
    in_order = sorted(penalties, key=lambda penalty: choice != f"{penalty} first")
    return ", then ".join(PENALTY_EFFECTS[penalty] for penalty in in_order)
