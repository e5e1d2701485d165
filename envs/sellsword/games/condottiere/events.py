"""The names of the facts that the rules report."""

from sellsword.games.condottiere.cards import CARD_NAMES
from sellsword.games.condottiere.italy import REGION_NAMES
from sellsword.games.condottiere.position import ENDINGS
from sellsword.kernel.bits import listed
from sellsword.kernel.reports import FactNames, by_seat, seat_or_none

EVENTS: dict[str, FactNames] = {
    "strengths": {"strengths": by_seat},
    "driven off": {"card": CARD_NAMES, "copies": by_seat},
    "battle over": {"region": REGION_NAMES, "strengths": by_seat, "winner": seat_or_none},
    "token": {"seat": int, "by_courtesans": bool},
    "refill": {"hand_sizes": by_seat},
    "final battle": {"seats": listed},
    "win": {"seats": listed, "ending": ENDINGS},
}
