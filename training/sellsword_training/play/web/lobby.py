"""One run of `play --browser`: the agents on offer, and the games that follow one another."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sellsword.agents.base import BaseAgent
from sellsword.agents.loading import load_agent
from sellsword.agents.names import pinned
from sellsword.agents.versions import built_in_agents
from sellsword.engine.starts import new_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, integer, unknown
from sellsword.support.files import as_path, exists, first_free
from sellsword_training.play.hints import default_agent
from sellsword_training.play.session import HUMAN, Session
from sellsword_training.play.web.form import Form, options_in
from sellsword_training.play.web.live import LiveGame, StaleError
from sellsword_training.storage.run_folder import RUNS, RunFolder


class Lobby:
    """All agents are loaded as it opens. A request can only choose among them."""

    def __init__(
        self,
        game_name: str,
        session: Session,
        adviser: BaseAgent | None,
        save: Path | None = None,
        is_resumed: bool = False,
        is_seeded: bool = False,
    ) -> None:
        """`session` is the game that the command's flags describe, and it fills in the form."""
        self.game_name, self.spec, self.options = game_name, session.game.spec, session.game.options
        self.agents: dict[str, BaseAgent] = {}
        seats = range(session.game.num_players)
        self.seats = [
            self._offer(session.agents[seat]) if seat in session.agents else HUMAN for seat in seats
        ]
        self.hints = None if adviser is None else self._offer(adviser)
        self.allows_hints = adviser is not None
        self.default = self._offer(default_agent(self.spec))
        for agent in _others_on_offer(self.spec):
            self._offer(agent)

        # The seed gives away every hand, so it is kept from the page.
        self.seed: int | None = session.game.record()["seed"] if is_seeded else None
        self.live: LiveGame | None = None
        self._save, self._lock = save and as_path(save), threading.Lock()
        self._resumed = session if is_resumed else None
        session.check_saving(save)

    def open(self) -> None:
        if self._resumed:
            self._take_up(self._resumed, self._save or self._resumed.file)

    def close(self) -> None:
        with self._lock:
            if self.live:
                self.live.close()

    def current(self, game: str | None) -> LiveGame:
        if self.live is None or self.live.id != game:
            raise StaleError("Another game has begun since, so nothing was done.")
        return self.live

    def begin(self, after: str | None, form: Form | None) -> None:
        """`after` is the game that the page knows of, so that a double click begins only one.

        Without a form, the last game's seats and options get a new deal.
        """
        with self._lock:
            if self.live:
                self.current(after)
            form = form or Form(seats=tuple(self.seats), hints=self.hints)
            if HUMAN not in form.seats:
                raise InputError("A person must take at least one seat.")
            if form.hints is not None and not self.allows_hints:
                raise InputError("Hints are turned off.")
            agents = {seat: self._agent(name) for seat, name in enumerate(form.seats) if name != HUMAN}
            if form.hints is not None:
                self._agent(form.hints)
            seed = self.seed if form.seed is None else form.seed
            game = new_game(self.spec, seed, **options_in(form, self.options))
            self.seats, self.hints, self.options = list(form.seats), form.hints, game.options
            self._take_up(Session(game, agents), self._free_file())
            self.seed = None

    def retry(self, game: str | None, index: int) -> None:
        with self._lock:
            session = self.current(game).session
            if not session.game.is_over:
                raise InputError("A game can be tried again only once it is over.")
            index = integer(index, "at", 0, len(session.game.history) - 1)
            self._take_up(session.retry(index), self._free_file())

    def next_step(self, live: LiveGame) -> str:
        flags = ["--browser", *([] if live.adviser else ["--hints", "none"])]
        return live.session.next_step(self.game_name, *flags)

    def _take_up(self, session: Session, file: Path | None) -> None:
        live = LiveGame(session, None if self.hints is None else self.agents[self.hints])
        session.save(file)  # A game that can't be saved doesn't begin.
        if self.live:
            self.live.close()
        print(f"Saving in {session.file}. {self.next_step(live)}", flush=True)
        live.start()
        self.live = live

    def _free_file(self) -> Path | None:
        """The first game takes the name that was asked for, and later ones add a number to it."""
        if self._save is None or not exists(self._save):
            return self._save
        return first_free(str(self._save.with_suffix("")), self._save.suffix)

    def _agent(self, name: str) -> BaseAgent:
        if name not in self.agents:
            raise unknown("agent", name, self.agents)
        return self.agents[name]

    def _offer(self, agent: BaseAgent) -> str:
        """Offer an agent, and return its name in the form. Two agents of a user's may call themselves alike."""
        name = agent.name
        while name in (HUMAN, "") or self.agents.setdefault(name, agent).identity() != agent.identity():
            name += "'"
        return name


def _others_on_offer(spec: GameSpec) -> Iterator[BaseAgent]:
    """The newest run of this game, and the built-in agents."""
    files = filter(Path.is_file, (run.agent_file() for run in RunFolder.under(RUNS)))
    for file in sorted(files, key=lambda file: -file.stat().st_mtime):
        with suppress(InputError):  # It plays another game.
            yield load_agent(file.parent, spec)
            break
    for name in dict.fromkeys(pinned(name, spec) for name in built_in_agents(spec)):
        yield load_agent(name, spec)
    if "ppo" in built_in_agents(spec):
        yield load_agent("ppo+lookahead", spec)
