"""One run of `play --browser`: the games that follow one another."""

import threading
from pathlib import Path

from sellsword.agents.base import BaseAgent
from sellsword.engine.state import State
from sellsword.support.checks import InputError, integer, seed_or_random
from sellsword.support.files import as_path, exists, first_free
from sellsword_training.play.hints import default_agent
from sellsword_training.play.next_step import NextStep
from sellsword_training.play.session import HUMAN, Session
from sellsword_training.play.web.form import Form, options_in, seed_in
from sellsword_training.play.web.live import LiveGame, StaleError
from sellsword_training.play.web.offers import Offers


class Lobby:
    def __init__(
        self,
        next_step: NextStep,
        session: Session,
        adviser: BaseAgent | None,
        save: Path | None = None,
        is_resumed: bool = False,
        is_seeded: bool = False,
    ) -> None:
        """`session` is the game that the command's flags describe, and it fills in the form."""
        self.spec, self.options = session.game.spec, session.game.options
        self.offers = offers = Offers(self.spec)
        self.default = offers.add(default_agent(self.spec))
        seated = map(session.agents.get, range(session.game.num_players))
        seats = tuple(offers.add(agent) if agent else HUMAN for agent in seated)
        self.form = Form(seats=seats, hints=offers.add(adviser) if adviser else None)  # As last sent.
        self.allows_hints = adviser is not None

        # The seed gives away every hand, so it is kept from the page.
        self.seed: int | None = session.game.record()["seed"] if is_seeded else None
        self.live: LiveGame | None = None
        self.earlier: dict[str, LiveGame] = {}  # The games that were finished before it, for their reviews.
        self._next_step, self._save, self._lock = next_step, save and as_path(save), threading.Lock()
        self._resumed = session if is_resumed else None
        session.file.check(save)

    def open(self) -> None:
        if self._resumed:
            self._take_up(self._resumed, self._save)

    def close(self) -> Path | None:
        """Stop the game, and return the file that it is saved in."""
        with self._lock:
            if self.live is None:
                return None
            self.live.close()
            return self.live.session.leave()

    def current(self, game: str | None) -> LiveGame:
        if self.live is None or self.live.id != game:
            raise StaleError("Another game has begun since this page was opened, so nothing was done.")
        return self.live

    def any_game(self, game: str | None) -> LiveGame:
        return self.earlier.get(game or "") or self.current(game)

    def begin(self, after: str | None, form: Form | None) -> None:
        """`after` is the game that the page knows of, so that a double click begins only one.

        Without a form, the last one gets a new deal.
        """
        with self._lock:
            if self.live:
                self.current(after)
            form = form or self.form
            if HUMAN not in form.seats:
                raise InputError("A person must take at least one seat.")
            if form.hints is not None and not self.allows_hints:
                raise InputError("Hints are turned off.")
            agents = {seat: self.offers.agent(name) for seat, name in enumerate(form.seats) if name != HUMAN}
            if form.hints is not None:
                self.offers.agent(form.hints)
            seed = seed_or_random(self.seed if form.seed is None else seed_in(form))
            game = State.deal(self.spec, options_in(form, self.spec, self.options, seed), seed)
            self.form = form.model_copy(update={"seed": None})
            self._take_up(Session(game, agents), self._free_file())
            self.seed = None

    def retry(self, after: str | None, game: str | None, index: int) -> None:
        with self._lock:
            self.current(after)
            session = self.any_game(game).session
            if not session.game.is_over:
                raise InputError("A game can be tried again only once it is over.")
            index = integer(index, "at", 0, len(session.game.history) - 1)
            self._take_up(session.retry(index), self._free_file())

    def next_step(self, live: LiveGame) -> str:
        return self._next_step.after(live.session, live.adviser)

    def _take_up(self, session: Session, file: Path | None) -> None:
        live = LiveGame(session, None if self.form.hints is None else self.offers.agent(self.form.hints))
        session.save(file)  # A game that can't be saved doesn't begin.
        if last := self.live:
            last.close()
            last.session.leave()
            if last.session.game.is_over:
                self.earlier[last.id] = last
        print(f"Saving in {session.file}. {self.next_step(live)}", flush=True)
        live.start()
        self.live = live

    def _free_file(self) -> Path | None:
        """The first game takes the name that was asked for, and later ones add a number to it."""
        if self._save is None or not exists(self._save):
            return self._save
        return first_free(str(self._save.with_suffix("")), self._save.suffix)
