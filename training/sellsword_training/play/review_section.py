"""A review as a part of the replay page: the curve of the chance of winning, and the costliest moves."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from sellsword.agents.base import BaseAgent
from sellsword.engine.records import Record
from sellsword.engine.starts import from_record
from sellsword.engine.state import State
from sellsword.support.checks import InputError
from sellsword_training.play.page import in_words, page_view, render
from sellsword_training.play.session import HUMAN
from sellsword_training.reviewing.results import Review, ReviewedMove
from sellsword_training.reviewing.review import Progress, review

_FEWEST_LISTED = 3
_SMALLEST_LISTED = 0.005  # A cost that would be shown as 0%.
_MARK_WIDTH = 0.09  # As a share of the narrowest curve.


class Curve(NamedTuple):
    seat: int | None  # A team has one curve for all its seats.
    points: list[tuple[int, float]]  # Steps of the replay, and chances.


def findings(
    record: Record,
    last: State,
    agent: BaseAgent | None,
    seat: int | None = None,
    progress: Progress | None = None,
) -> str:
    """Markup. It judges the moves of `seat`, or else those of the people, or else all.

    `agent` is the judge if it has a critic, and otherwise the default network is.
    """
    people = HUMAN if seat is None and any(one.name == HUMAN for one in record.all_players) else None
    try:
        reviewed = cast(Review, review(record, agent and agent.critic(), seat, people, progress=progress))
    except InputError:  # The record and the seat are sound, so the game lacks a network.
        return render("findings.html", last.spec, review=None)
    listed, last_step = _listed(reviewed), len(record.actions)
    facts = {
        "curves": _curves(reviewed, last),
        "lanes": _lanes(listed, last_step),
        "words": _words(reviewed, record),
    }
    return render("findings.html", last.spec, review=reviewed, listed=listed, last_step=last_step, **facts)


def _words(reviewed: Review, record: Record) -> dict[int, dict[str, str]]:
    """By move number, the move that was played and the best one, in a player's words."""
    game, words = from_record(record.before(0)), {}
    for move in reviewed.moves:
        for action in record.actions[len(game.history) : move.number - 1]:
            game.apply(action)
        view = page_view(game, move.seat)
        words[move.number] = {
            action: in_words(game.spec, view, action) for action in (move.played, move.best)
        }
    return words


def _lanes(listed: Sequence[ReviewedMove], last_step: int) -> dict[int, int]:
    """By move number, the row of its mark below the curve. Marks that would touch take different rows."""
    lanes: dict[int, int] = {}
    for move in listed:
        taken = {lane for other, lane in lanes.items() if abs(other - move.number) < _MARK_WIDTH * last_step}
        lanes[move.number] = min(set(range(len(listed))) - taken)
    return lanes


def _curves(reviewed: Review, last: State) -> list[Curve]:
    curves: dict[int | None, list[tuple[int, float]]] = {}
    for move in reviewed.moves:
        seat = None if last.spec.cooperative else move.seat
        curves.setdefault(seat, []).append((move.number - 1, move.win_chance))
    for seat, points in curves.items() if last.is_over and not last.is_truncated else ():
        share = bool(last.winners) if seat is None else (seat in last.winners) / max(len(last.winners), 1)
        points.append((len(last.history), share))
    return sorted((Curve(*curve) for curve in curves.items()), key=lambda curve: curve.seat or 0)


def _listed(reviewed: Review) -> list[ReviewedMove]:
    """The turning points, costliest first. If they are few, the costliest moves within the noise follow."""
    clear = sorted(reviewed.turning_points, key=lambda move: -move.cost)
    doubtful = [move for move in reviewed.moves if move.within_noise and move.cost >= _SMALLEST_LISTED]
    return [*clear, *sorted(doubtful, key=lambda move: -move.cost)][: max(len(clear), _FEWEST_LISTED)]
