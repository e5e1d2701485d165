"""A game as the people at the table follow it: a moment for each move, and one more where the table is held."""

from collections.abc import Iterator
from typing import NamedTuple

from sellsword.display.narration import move_in_words
from sellsword.engine.records import read_record
from sellsword.engine.starts import start_of
from sellsword.engine.state import State
from sellsword.kernel.spec import Facts, Highlight, Move
from sellsword.support.wording import verdict
from sellsword_training.play.page import page_view
from sellsword_training.play.session import Session


class Moment(NamedTuple):
    """The table after one move, which may be one that the rules forced."""

    table: State
    mover: int | None = None
    news: dict[int, str] | None = None  # What each person's seat saw of the move.
    highlights: dict[int, list[Highlight]] | None = None  # Likewise.
    is_held: bool = False  # The table is as it was before the move cleared it.


def view_of(session: Session, table: State, seat: int) -> Facts:
    """Teammates who share a screen all read the same page, so none of them is "you"."""
    return page_view(table, seat, is_you=len(session.humans) == 1 or bool(session.rivals))


def ending_of(session: Session, table: State) -> str:
    is_own_win = len(session.humans) == 1 and table.winners == session.humans
    return "You win the game" if is_own_win else verdict(table.result or {}, table.spec.cooperative)


def story_so_far(session: Session) -> list[Moment]:
    game = start_of(read_record(session.game.record()))
    moments = [Moment(game.clone())]
    for move in session.game.history:
        moments += moments_of(session, game, move.action)
        game.apply(move.action)
    # A forfeit is no move, and only the game itself knows of it.
    return [*moments[:-1], moments[-1]._replace(table=session.game.clone())]


def moments_of(session: Session, game: State, action: int | str) -> list[Moment]:
    moments: list[Moment] = []
    for move, after in game.unfold(action):
        moments += _of_one_move(session, game, move, after)
        game = after
    return moments


def _of_one_move(session: Session, before: State, move: Move, after: State) -> Iterator[Moment]:
    spec, news, highlights = before.spec, {}, {}
    tables = before.at_each_report(move.action) if spec.narrate_report or spec.highlights else []
    reports = [report for report, _ in tables]
    ending = f" {ending_of(session, after)}." if after.is_over else ""
    for seat in session.humans:
        view = view_of(session, before, seat)
        news[seat] = move_in_words(spec, view, move, view_of(session, after, seat), reports) + ending
        highlights[seat] = spec.highlights(view, spec.as_seen(move, seat), reports) if spec.highlights else []
    events = {one.holds_at for own in highlights.values() for one in own}
    held = next((table for (event, *_), table in tables if event in events), None)
    if held and not after.is_over:  # The last table stays anyway.
        yield Moment(held, move.seat, news, highlights, is_held=True)
        yield Moment(after)
    else:
        yield Moment(after, move.seat, news, highlights)
