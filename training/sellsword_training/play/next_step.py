"""The command that goes on with a saved game, just as it was being played."""

from collections.abc import Sequence

from sellsword.agents.base import BaseAgent
from sellsword.agents.loading import load_recorded
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError
from sellsword.support.importing import Reference
from sellsword.support.shell import command_line
from sellsword_training.play.hints import default_agent
from sellsword_training.play.session import Session


class NextStep:
    def __init__(self, game: str, flags: Sequence[object], named: Sequence[tuple[str, BaseAgent]]) -> None:
        """All is as the user typed it, as only that finds a game or an agent of their own."""
        self._game, self._flags, self._named = game, flags, named

    def after(self, session: Session, adviser: BaseAgent | None) -> str:
        spec = session.game.spec
        game = Reference.parse(self._game)._replace(name=spec.id)
        if session.game.is_over:
            own_game = ["--game", game] if game.source else []
            return f"To watch it: {command_line('sellsword', 'replay', session.file, *own_game)}"
        words: list[object] = ["sellsword", "play", game, "--resume", session.file]
        agents = session.agents.values()
        if not all(_opens_from_a_record(agent, spec) for agent in agents):
            for agent in agents:
                words += ["--with" if spec.cooperative else "--against", self._name_of(agent)]
        if adviser is None or adviser.identity() != default_agent(spec).identity():
            words += ["--hints", self._name_of(adviser) if adviser else "none"]
        return f"To go on: {command_line(*words, *self._flags)}"

    def _name_of(self, agent: BaseAgent) -> str:
        return next((name for name, one in self._named if one.identity() == agent.identity()), agent.name)


def _opens_from_a_record(agent: BaseAgent, spec: GameSpec) -> bool:
    try:
        load_recorded(agent.identity().player(), spec)
    except InputError:
        return False
    return True
