"""What a move does, in plain words."""

from collections.abc import Iterable

from sellsword.kernel.reports import Report
from sellsword.kernel.spec import Facts, GameSpec, Move


def move_in_words(spec: GameSpec, before: Facts, move: Move, after: Facts, reports: Iterable[Report]) -> str:
    """A move between two views of one seat, with what the rules reported of it."""
    seen = spec.as_seen(move, before["seat"])
    told = spec.narrate(before, seen, after) if spec.narrate else [f"Seat {seen.seat}: {seen.action}."]
    reported = [spec.narrate_report(before, report) for report in reports] if spec.narrate_report else []
    return " ".join(filter(None, [*told, *reported]))
