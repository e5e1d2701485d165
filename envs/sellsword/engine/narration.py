"""What an action does, in plain words."""

from sellsword.engine.state import State
from sellsword.support.wording import verdict


def narrate(game: State, action: int | str, seat: int) -> list[str]:
    """What `seat` sees if `action` is played: a line for it, and for each forced move. `game` stays as it is."""
    spec, before, lines = game.spec, game.view(seat), []
    for move, table in game.unfold(action):
        seen, after = spec.as_seen(move, seat), table.view(seat)
        sentences = (
            spec.narrate(before, seen, after) if spec.narrate else [f"Seat {seen.seat}: {seen.action}."]
        )
        lines.append(" ".join(sentences))
        before = after
    if before["result"]:
        lines.append(f"{verdict(before['result'], spec.cooperative)}.")
    return lines
