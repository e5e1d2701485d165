"""Help for a person at the table. It follows the options."""

from sellsword.games.samurai_spirit.table import Difficulty, Table

PENALTY_EFFECTS = {
    "barricade": "a barricade falls",
    "wound": "he takes a wound",
    "intruder": "the top raider joins the intruders",
    "no-defend": "he may not defend in this turn",
    "no-support": "he may not support in this turn",
    "no-talent": "he has no talents in this turn",
    "must-pass": "he must pass",
    "left": "his left neighbour confronts the top raider (a wound instead, if that one has passed)",
    "right": "his right neighbour confronts the top raider (a wound instead, if that one has passed)",
    "recycle": "a discard is shuffled back among the raiders (a wound instead, if there is none)",
    "lose-defence": "he discards a defence (a wound instead, if he has none)",
}

# Short enough for a samurai's board: his talent, his Kiai power, and that power as an animal.
ABILITIES = {
    "heihachi": ("hand an even card to a neighbour", "add a barricade", "add a barricade, and heal a wound"),
    "daisuke": (
        "hand an odd card to a neighbour",
        "move a line's last card to anyone",
        "move up to two last cards to anyone",
    ),
    "gorobei": ("ignore an even card's penalties", "discard 2 raiders", "discard 3 raiders"),
    "kanbei": ("ignore an odd card's penalties", "discard 2 intruders", "discard 3 intruders"),
    "kyuzo": (
        "discard a draw whose value he has",
        "lend anyone's token to another",
        "lend any token, and add a barricade",
    ),
    "kikuchiyo": ("fight twice in a turn", "strike a line's last card", "strike up to two last cards"),
    "katsushiro": (
        "put a drawn card under, and redraw",
        "see and order the top 2 raiders",
        "see and order the top 3 raiders",
    ),
}


def guide(table: Table) -> dict[str, str]:
    return {
        "The goal": "You are samurai who hold a village together. You all win if it still has a farm and a family "
        "after three rounds of raiders, and nobody has taken a fourth wound.",
        "Your turn": "First suffer the penalty of the last card in your line, which is written in red. Then fight "
        "the top raider, support another samurai by lending him your talent, or pass for the rest of the round.",
        "A fight": "Confront the raider, and it joins your line. Or defend, if it shows a hat, a farm or a doll "
        "that you still lack. Your samurai's talent may give you another way out.",
        "Kiai": f"{_kiai(table)} Go over, and a barricade falls and you must pass.",
        "The end of a round": "It comes when the raiders run out or all have passed. Each samurai without a hat is "
        "wounded, each without a farm costs a farm, and each without a doll a family. Raiders that slipped by are "
        f"intruders: each with flames burns a barricade, or a farm if none is left.{_farm_backs(table)}",
    }


def glossary(table: Table) -> dict[str, str]:
    return {
        "rules": "Together, keep a farm and a family through three rounds of raiders. In your turn, suffer the "
        "penalty of your line's last card, then fight, support or pass. By a round's end each samurai should have "
        "defended a hat, a farm and a doll.",
        **_SETTINGS,
        **_MOVES,
        "raider": "A raider such as [3 hat barricade flames] has a value, and may have a symbol, penalties and flames.",
        "kiai": _kiai(table),
        "hat": "A samurai who has defended no hat by the round's end is wounded.",
        "farm": "A samurai who has defended no farm by the round's end costs a farm. Losing all loses the game.",
        "doll": "A samurai who has defended no doll by the round's end costs a family. Losing all loses the game.",
        "family": f"With none left, the team loses. {_bonuses(table)}",
        "barricades": "They shield the farms: when a barricade should fall and none stands, a farm is lost.",
        "farms": f"With none left, the team loses.{_farm_backs(table)}",
        "raiders": "The stack that the samurai fight. The round ends when it is empty.",
        "discards": "Raiders that are out of this round.",
        "token": "A samurai who holds another's token has that one's talent too, for one turn.",
        "wounded": "A second wound turns a samurai into his animal, and a fourth loses the game.",
        "intruders": "Raiders that slipped by unfought. At a round's end, those with flames each cost a barricade.",
        "stack": "`raiders 11 (1: [4 hat])` is a stack of 11, whose first from the top is known.",
        "flames": "At a round's end, each intruder with flames costs a barricade, or a farm if there is none.",
        "animal": "A second wound turns a samurai into his animal: a higher Kiai value and a stronger power. "
        "A fourth loses the game.",
        **{
            name: "Talent: {}. Kiai power: {}; as an animal, {}.".format(*own)
            for name, own in ABILITIES.items()
        },
        "penalty": "The last card of a line hits its samurai at the start of each of his turns.",
        **{
            name: f"A penalty, on the samurai whose line it ends: {one}."
            for name, one in PENALTY_EFFECTS.items()
        },
    }


_SETTINGS = {
    "house": "The kinder rules. A Kiai's power comes after the oldest card goes, and a family drives off all "
    "the intruders.",
    "rulebook": "The printed rules, which are much harder. A Kiai's power comes first, and a family drives off "
    "just one intruder.",
    "easy": "One more barricade and fewer raiders, which also means fewer chances to defend.",
    "normal": "The usual game.",
    "hard": "One barricade fewer, and a lost farm costs what is on its back.",
    "heroic": "Two barricades fewer, a lost farm costs what is on its back, and the families give no bonuses.",
}

_MOVES = {
    "fight": "Draw a raider, then confront it, defend with it or use a talent.",
    "confront": "The raider joins your line. Going over your Kiai value costs a barricade, and you must then pass.",
    "defend": "The raider fills the empty slot of its symbol, and stays out of your line.",
    "support": "Lend your talent to another samurai for his next turn. The top raider joins the intruders.",
    "pass": "Sit out the rest of the round. Raiders that are left when all have passed join the intruders.",
    "hand left": "The next samurai deals with this raider, as if he had drawn it.",
    "hand right": "The samurai before you deals with this raider, as if he had drawn it.",
    "add barricade": "One fallen barricade stands again.",
    "reveal raiders": "All see the top raiders, and you choose the order in which they come.",
    "sink": "Of the revealed raiders that are still to order, this one comes last.",
}


def _kiai(table: Table) -> str:
    steps = ["its oldest card goes", "you may use your power"]
    first, then = reversed(steps) if table.rulebook else steps
    return f"When your line adds up to your Kiai value exactly, {first}, and then {then}."


def _farm_backs(table: Table) -> str:
    if table.difficulty < Difficulty.HARD:
        return ""
    costs = (
        "a family, another farm, a barricade or a wound"
        if table.rulebook
        else "a family, another farm or a barricade"
    )
    return f" A lost farm is turned over, and its back costs {costs} too."


def _bonuses(table: Table) -> str:
    if table.difficulty == Difficulty.HEROIC:
        return "In a heroic game they give no bonuses."
    return (
        "At a round's end each gives its bonus: `heal` heals a samurai at random, `barricade` mends one, and "
        f"`intruders` discards {'one of them' if table.rulebook else 'them all'}."
    )
