"""The names of the facts that the rules report."""

from sellsword.games.samurai_spirit.cards import CARD_NAMES, PENALTY_NAMES, SYMBOL_NAMES
from sellsword.games.samurai_spirit.position import BACKS, FAMILY_NAMES
from sellsword.kernel.reports import FactNames

EVENTS: dict[str, FactNames] = {
    # A turn
    "line": {"seat": int, "total": int, "kiai_value": int},
    "kiai": {"seat": int},
    "oldest goes": {"seat": int, "card": CARD_NAMES},
    "intruder": {},
    "second penalty": {"penalty": PENALTY_NAMES},
    "restricted": {"penalty": PENALTY_NAMES},
    "must confront": {"seat": int, "card": CARD_NAMES},
    "recycled": {"card": CARD_NAMES},
    "wound instead": {"penalty": PENALTY_NAMES},
    # The village
    "barricade added": {"left": int},
    "barricade lost": {"left": int},
    "no barricade": {},
    "farm lost": {"left": int, "back": BACKS},
    "family lost": {"left": int, "family": FAMILY_NAMES},
    "wounded": {"seat": int, "wounds": int},
    # A round
    "round begins": {"round": int, "raiders": int},
    "round over": {"round": int},
    "undefended": {"seat": int, "symbol": SYMBOL_NAMES},
    "family heals": {"seat": int, "was_wounded": bool},
    "family mends": {},
    "family drives off": {"raiders": int},
    "flames": {"card": CARD_NAMES},
    "victory": {"score": int},
}
