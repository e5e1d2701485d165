"""The big moments: the end of a battle, with who won and by what."""

from collections.abc import Sequence

from sellsword.games.condottiere.narration import name_of, narrate_report, says
from sellsword.kernel import NONE, Facts, Highlight, Move, Report
from sellsword.support.wording import capitalised, joined, said_of, sentence

_AFTERMATH = ("token", "final battle", "win")


def highlights(before: Facts, move: Move, reports: Sequence[Report]) -> list[Highlight]:
    aftermath = [narrate_report(before, report) for report in reports if report[0] in _AFTERMATH]
    if any(event == "win" for event, *_ in reports):
        aftermath = aftermath[-1:]  # The token no longer matters.
    if move.action == "play surrender":
        aftermath.insert(0, says(before, move.seat, "ended it with a Surrender"))
    return [_battle(before, one[2], one[3], aftermath) for one in reports if one[0] == "battle over"]


def _battle(before: Facts, strengths: Sequence[int], winner: int, aftermath: Sequence[str]) -> Highlight:
    seats = before["finalists"] or range(len(before["lines"]))
    best, second = sorted((strengths[seat] for seat in seats), reverse=True)[:2]
    next_best = joined(
        name_of(before, seat) for seat in seats if seat != winner and strengths[seat] == second
    )
    prize = "the final battle" if before["finalists"] else before["battle"].title()
    if winner == NONE:
        title = f"A tie in {prize}" if before["finalists"] else f"A tie: nobody takes {prize}"
        score = sentence(f"{next_best} have {best} each")
    else:
        title = capitalised(said_of(name_of(before, winner), f"take<s> {prize}"))
        score = f"By {best} to {second}, over {next_best}." if second else f"By {best} to 0."
    return Highlight(title, [score, *filter(None, aftermath)], holds_at="battle over")
