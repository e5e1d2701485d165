"""A game under way in the browser. Its agents play in a thread, and a page follows at its own pace."""

import secrets
import threading
import time
import traceback
from collections.abc import Sequence

from sellsword.agents.base import BaseAgent
from sellsword.engine.state import State
from sellsword.kernel.spec import Facts
from sellsword.seating.asking import AgentError
from sellsword.support.checks import InputError
from sellsword_training.play.hints import ask, win_chance
from sellsword_training.play.page import Scenes, legal_moves
from sellsword_training.play.session import Notes, Session
from sellsword_training.play.web.finished import FinishedGame
from sellsword_training.play.web.moments import ending_of, moments_of, story_so_far, view_of


class StaleError(InputError):
    """The game has gone on since the page that asks was drawn."""


class LiveGame:
    """Every request names the moment that it is about, so a repeated or a late one changes nothing."""

    def __init__(self, session: Session, adviser: BaseAgent | None) -> None:
        self.id = secrets.token_hex(4)
        self.session, self.adviser = session, adviser
        if not session.game.is_over:
            session.notes = session.notes or Notes()
        self._lock = threading.Lock()
        self._moments = story_so_far(session)
        self._seen = len(self._moments) - 1  # The furthest that any page has got.
        self._viewer = None if session.rivals else session.humans[0]  # Whose cards may be shown.
        self._asked_at: float | None = None  # When a page first showed the decision that is waiting.
        self._hint: Facts | None = None
        self._finished: FinishedGame | None = None
        self._failure = self._unsaved = ""
        self._is_closed = False

    def start(self) -> None:
        """Let the agents play, up to a person's turn."""
        if (seat := self.session.game.current_seat) in self.session.agents:
            threading.Thread(target=self._play_agents, args=[seat], daemon=True).start()

    def close(self) -> None:
        """Once this returns, the file is whole and stays as it is."""
        with self._lock:
            self._is_closed = True
            if self._finished:
                self._finished.pause()

    def frame(self, at: int | None = None, seen: Sequence[int | None] = ()) -> Facts:
        """What a page shows of the moment `at`, or the nearest to it. It is made from the viewer's view alone.

        `seen` has, by seat, the last moment that the page is done with, or None for that seat's last move.
        No later table that is held is skipped.
        """
        with self._lock:
            at = self._nearest(at, seen)
            self._seen = max(self._seen, at)
            moment = self._moments[at]
            table, is_latest = moment.table, at == len(self._moments) - 1
            stage = self._stage() if is_latest else "held" if moment.is_held else "watching"
            if stage == "deciding":
                self._viewer, self._asked_at = table.current_seat, self._asked_at or time.monotonic()
            elif stage == "covered":
                self._viewer = None  # So that a tab that lags behind shows no hand either.
            frame = {
                "game": self.id,
                "moment": at,
                "stage": stage,
                "seat": None if stage == "held" else table.current_seat,
                "title": self._title(stage, table),
                "prompt": self._failure if stage == "stuck" else "",
                "unsaved": self._unsaved,
            }
            viewer = self.session.humans[0] if stage == "over" and self._viewer is None else self._viewer
            if stage == "covered" or viewer is None:
                return frame
            story, hint = self._moments[: at + 1], self._hint

        view, scenes = view_of(self.session, table, viewer) | {"to_act": frame["seat"]}, Scenes(table.spec)
        scenes.add(view)
        frame |= {
            "viewer": viewer,
            **scenes.plain(),
            "log": [(one.mover, one.news[viewer]) for one in story if one.news],
            "highlights": [one._asdict() for one in moment.highlights[viewer]] if moment.highlights else [],
        }
        if stage == "deciding":
            frame["prompt"] = table.spec.prompt(view) if table.spec.prompt else "Choose a move."
            frame |= {"moves": legal_moves(table, view), "hint": hint}
        return frame

    def move(self, moment: int, action: str) -> None:
        with self._lock:
            self._expect(moment, "deciding")
            now = time.monotonic()
            self._play(self.session.game.action_number(action), now - (self._asked_at or now))
            self.start()

    def take_over(self, moment: int) -> None:
        """The person who is to act has the screen now."""
        with self._lock:
            self._expect(moment, "covered")
            self._viewer = self.session.game.current_seat

    def ask_again(self, moment: int) -> None:
        with self._lock:
            self._expect(moment, "stuck")
            self._failure = ""
            self.start()

    def hint(self, moment: int) -> None:
        with self._lock:
            self._expect(moment, "deciding")
            if self.adviser is None:
                raise InputError("Hints are turned off.")
            if self._hint:
                return
            self.session.note_hint()
            self._save()
            turn = self.session.game.turn()
        try:
            hint = ask(self.adviser, turn)  # It may be slow, so the game is left unlocked.
            shown = {**hint._asdict(), "chance": win_chance(self.adviser, turn, hint)}
        except Exception as error:
            raise InputError(f"{self.adviser.name} could give no hint: {error!r}") from error
        with self._lock:
            if moment == len(self._moments) - 1:
                self._hint = shown

    def finished(self) -> FinishedGame:
        """It shows every hand, so there is none until the game is over."""
        with self._lock:
            if not self.session.game.is_over:
                raise InputError("The game is not over yet.")
            self._finished = self._finished or FinishedGame(self.id, self.session, self.adviser)
            return self._finished

    def _nearest(self, at: int | None, seen: Sequence[int | None]) -> int:
        latest = len(self._moments) - 1
        if self._viewer is None:
            return latest
        at = self._seen if at is None else min(at, latest)
        if self._viewer >= len(seen):
            return at
        if (done := seen[self._viewer]) is None:
            done = max(
                (place for place, one in enumerate(self._moments) if one.mover == self._viewer), default=0
            )
        return next((place for place in range(done + 1, at) if self._moments[place].is_held), at)

    def _stage(self) -> str:
        seat = self.session.game.current_seat
        if seat is None:
            return "over"
        if seat in self.session.agents:
            return "stuck" if self._failure else "watching"
        return "covered" if self.session.rivals and seat != self._viewer else "deciding"

    def _expect(self, moment: int, stage: str) -> None:
        if self._is_closed or (moment, stage) != (len(self._moments) - 1, self._stage()):
            raise StaleError("The game has gone on since, so nothing was done.")

    def _title(self, stage: str, table: State) -> str:
        seat, humans = table.current_seat, self.session.humans
        if table.is_over:
            return ending_of(self.session, table)
        return {
            "deciding": "Your turn" if len(humans) == 1 else f"Your turn, seat {seat}",
            "covered": f"Pass the screen to seat {seat}",
            "watching": "You are to move" if [seat] == humans else f"Seat {seat} is to move",
            "held": "",
            "stuck": f"Seat {seat} can't move",
        }[stage]

    def _play_agents(self, seat: int | None) -> None:
        """Nobody else can move while an agent is to act, so it thinks with the game unlocked."""
        session = self.session
        try:
            while seat in session.agents:
                asked = time.monotonic()
                action = session.agents_action()
                with self._lock:
                    if self._is_closed:
                        return
                    self._play(action, time.monotonic() - asked)
                    seat = session.game.current_seat
        except Exception as error:
            traceback.print_exception(error)
            assert seat is not None
            self._failure = _public_account(error, session.agents[seat].name)

    def _play(self, action: int, seconds: float) -> None:
        moments = moments_of(self.session, self.session.game, action)  # Refuses an illegal action.
        self.session.play(action, seconds)
        self._save()
        self._moments += moments
        self._asked_at = self._hint = None

    def _save(self) -> None:
        try:
            self.session.save()
            self._unsaved = ""
        except (OSError, InputError) as error:
            self._unsaved = f"The game could not be saved: {error}. Each move will try again."


def _public_account(error: Exception, agent: str) -> str:
    """The error's own words could list the agent's cards."""
    is_refused = isinstance(error, AgentError) and error.problem.startswith("played")
    problem = "chose an illegal move" if is_refused else f"raised {type(error.__cause__ or error).__name__}"
    return f"The agent {agent} {problem}. The terminal has the details, and the game is saved."
