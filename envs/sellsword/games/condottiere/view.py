"""What a seat knows, as plain data and as text."""

from collections import Counter
from itertools import compress
from typing import Any

from sellsword.games.condottiere.cards import CARD_NAMES
from sellsword.games.condottiere.italy import REGION_NAMES
from sellsword.games.condottiere.knowledge import unseen
from sellsword.games.condottiere.position import ENDINGS, hands_of, seen_by_all, spell_out_counts
from sellsword.games.condottiere.table import Season, Table
from sellsword.kernel import NONE, Facts, piles
from sellsword.kernel.position import name_or_none, names_of
from sellsword.kernel.record import frozen

SEASONS = names_of(Season)


def view(table: Table, seat: int) -> Facts:
    table = frozen(table)
    seats = table.num_players
    unseen_copies: Any = unseen(table, seat, slice(None))  # type: ignore[arg-type]  # All cards at once.
    return {
        **seen_by_all(table),
        "hand": spell_out_counts(table.hand[seat]),
        "hand_sizes": table.hand_size.tolist()[:seats],
        "keeping": bool(table.kept != NONE),
        "kept": name_or_none(CARD_NAMES, table.kept) if seat == table.seat else None,
        "draw_pile_size": piles.size(table.draw_pile),
        "unseen": dict(zip(CARD_NAMES, unseen_copies.tolist(), strict=True)),
        "season": SEASONS[table.season] if table.season != Season.NEITHER else None,
        "strengths": table.strength.tolist()[:seats],
        "wins_with": [[*compress(REGION_NAMES, wins)] for wins in table.wins_with.tolist()[:seats]],
    }


def opening(table: Table) -> Facts:
    return {"hands": hands_of(table)}


def outcome(table: Table) -> Facts:
    regions = table.regions.tolist()[: table.num_players]
    return {"ending": name_or_none(ENDINGS, table.ending), "regions": regions}


def describe(facts: Facts) -> str:
    battle = f"Battle for {facts['battle'].title()}" if facts["battle"] else "No battle"
    heading = [
        "The final battle" if facts["finalists"] else battle,
        *([facts["season"].title()] if facts["season"] else []),
        *(["Bigger kingdoms"] if facts["options"].get("bigger_kingdoms") else []),
        f"Pope in {facts['pope'].title()}" if facts["pope"] else "Pope off the board",
        f"{facts['draw_pile_size']} to draw, {len(facts['discards'])} discarded",
    ]
    seats = [line for seat in range(len(facts["lines"])) for line in _describe_seat(facts, seat)]
    hand = f"Hand of seat {facts['seat']}: {_cards(facts['hand'])}"
    decision = [] if facts["to_act"] is None else [f"Decision: {facts['phase']}"]
    return "\n".join([" | ".join(heading), *seats, hand, *decision])


def _describe_seat(facts: Facts, seat: int) -> list[str]:
    notes = [
        f"{facts['hand_sizes'][seat]} in hand",
        *([f"known to hold {_cards(facts['known'][seat])}"] if facts["known"][seat] else []),
        *(["token"] if seat == facts["token"] else []),
        *(["passed"] if seat in facts["passed"] else []),
    ]
    return [
        f"{'>' if seat == facts['to_act'] else ' '} Seat {seat}: {', '.join(notes)}",
        f"    regions: {', '.join(facts['regions'][seat]).title() or '-'}",
        f"    line ({facts['strengths'][seat]}): {_cards(facts['lines'][seat])}",
    ]


def _cards(names: list[str]) -> str:
    counted = Counter(names).items()
    return ", ".join(name if copies == 1 else f"{name} x{copies}" for name, copies in counted) or "-"
