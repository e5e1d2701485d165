"""What an action does, in plain words."""

from collections.abc import Iterator

from sellsword.engine.state import State, copy_tables
from sellsword.kernel.reports import reports_of
from sellsword.kernel.spec import Move
from sellsword.support.wording import verdict


def narrate(game: State, action: int | str, seat: int) -> list[str]:
    """What `seat` sees if `action` is played: a line for it, and for each forced move. `game` stays as it is."""
    lines = []
    for move, after in game.unfold(action):
        lines.append(" ".join(filter(None, _sentences(game, move, after, seat))))
        game = after
    if result := game.result:
        lines.append(f"{verdict(result, game.spec.cooperative)}.")
    return lines


def _sentences(before: State, move: Move, after: State, seat: int) -> Iterator[str]:
    spec, view = before.spec, before.view(seat)
    seen = spec.as_seen(move, seat)
    yield from (
        spec.narrate(view, seen, after.view(seat)) if spec.narrate else [f"Seat {seen.seat}: {seen.action}."]
    )
    if spec.narrate_report:
        table = copy_tables(before._tables)[0]
        for report in reports_of(spec.apply, table, spec.action_number(move.action)):
            yield spec.narrate_report(view, report)
