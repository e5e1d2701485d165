"""A finished game in the browser: its replay, a step at a time, and its review."""

import html
import threading
from concurrent.futures import CancelledError

from sellsword.agents.base import BaseAgent
from sellsword.engine.records import read_record
from sellsword.kernel.spec import Facts
from sellsword.support.checks import integer
from sellsword_training.play.hints import default_agent
from sellsword_training.play.replay import page_data, positions_of, replay_page
from sellsword_training.play.review_section import findings
from sellsword_training.play.session import Session


class FinishedGame:
    """Its adviser is a network or built in. A user's own agent might fail, or cost money for each step."""

    def __init__(self, game_id: str, session: Session, adviser: BaseAgent | None) -> None:
        self._id, self._last, self._humans = game_id, session.game, session.humans
        self._record = read_record(session.record())
        self._positions = list(positions_of(self._record, self._last))
        self._adviser = (adviser and adviser.critic()) or default_agent(self._last.spec)
        self._findings: Facts = {"progress": "Looking ahead from each of your moves"}
        self._is_wanted, self._reviewing = True, threading.Lock()

    def page(self, token: str, live: str) -> str:
        """`live` is the game that is on the table now."""
        eyes = str(self._humans[0]) if len(self._humans) == 1 else "acting"
        return replay_page(self._record, self._last, eyes, token=token, game=self._id, live=live)

    def step(self, number: int) -> Facts:
        position = self._positions[integer(number, "at", 0, len(self._positions) - 1)]
        return page_data({number: position}, lambda _: self._adviser)

    def findings(self) -> Facts:
        """The review's markup once it is there, and until then how far it has got."""
        self._is_wanted = True
        if "markup" not in self._findings and self._reviewing.acquire(blocking=False):
            threading.Thread(target=self._review, daemon=True).start()
        return self._findings

    def pause(self) -> None:
        """The next game's agents need the time. The review begins again if a page asks for it."""
        self._is_wanted = False

    def _review(self) -> None:
        try:
            markup = findings(self._record, self._last, self._adviser, progress=self._note_progress)
            self._findings = {"markup": markup}
        except CancelledError:
            pass
        except Exception as error:
            self._findings = {"markup": html.escape(f"The review failed: {error!r}")}
        finally:
            self._reviewing.release()

    def _note_progress(self, done: int, total: int) -> None:
        if not self._is_wanted:
            raise CancelledError
        self._findings = {"progress": f"Judging move {done + 1} of {total}" if done < total else "Done"}
