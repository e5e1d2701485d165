"""Every choice that a player has."""

from enum import IntEnum

from sellsword.games.condottiere.cards import CARD_NAMES, MERCENARIES
from sellsword.games.condottiere.italy import REGION_NAMES

ACTIONS = (
    *(f"attack {region}" for region in REGION_NAMES),
    *(f"play {card}" for card in CARD_NAMES),
    "pass",
    *(f"take back {card}" for card in CARD_NAMES[:MERCENARIES]),
    "take back none",
    *(f"pope {region}" for region in REGION_NAMES),
    "pope off",
    "discard hand",
    "keep hand",
    *(f"keep {card}" for card in CARD_NAMES),
    "keep no more",
)

SECRETS = {f"keep {card}": "keep a card" for card in CARD_NAMES}


class Action(IntEnum):
    """Where an action takes a region or a card, add that to it."""

    ATTACK = ACTIONS.index("attack torino")
    PLAY = ACTIONS.index("play mercenary 1")
    PASS = ACTIONS.index("pass")
    TAKE_BACK = ACTIONS.index("take back mercenary 1")
    TAKE_BACK_NONE = ACTIONS.index("take back none")
    POPE = ACTIONS.index("pope torino")
    POPE_OFF = ACTIONS.index("pope off")
    DISCARD_HAND = ACTIONS.index("discard hand")
    KEEP_HAND = ACTIONS.index("keep hand")
    KEEP = ACTIONS.index("keep mercenary 1")
    KEEP_NO_MORE = ACTIONS.index("keep no more")
