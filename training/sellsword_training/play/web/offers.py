"""The agents that the form offers, from the weakest to the strongest, each with a line about it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sellsword.agents.base import BaseAgent
from sellsword.agents.loading import load_agent
from sellsword.agents.versions import built_in_agents
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, unknown
from sellsword_training.play.session import HUMAN
from sellsword_training.storage.run_folder import RUNS, RunFolder

_LEVELS = {
    "random": ("Beginner", "Plays any legal move."),
    "heuristic": ("Casual", "Follows a few rules of thumb."),
    "search": ("Skilled", "Tries each move in imagined games."),
    "population": ("Varied", "One of six trained players, each with its own habits."),
    "ppo": ("Expert", "Has learnt from millions of games."),
    "ppo+lookahead": ("Master", "The expert, thinking ahead. It takes a moment."),
}


class Offer(NamedTuple):
    agent: BaseAgent
    label: str
    line: str


class Offers(dict[str, Offer]):
    """By the name that the form sends. All are loaded at the start, so a request can only choose among them."""

    def __init__(self, spec: GameSpec) -> None:
        for name, (level, line) in _LEVELS.items():
            if name.partition("+")[0] in built_in_agents(spec):
                agent = load_agent(name, spec)
                self[agent.name] = Offer(agent, f"{level} ({agent.name})", line)
        for agent in _newest_run(spec):
            self.add(agent, "Your newest run")

    def add(self, agent: BaseAgent, origin: str = "From your command") -> str:
        """Offer an agent, and return its name in the form. Two agents of a user's may call themselves alike."""
        name = agent.name
        while name in (HUMAN, "") or (name in self and self[name].agent.identity() != agent.identity()):
            name += "'"
        self.setdefault(name, Offer(agent, name, f"{origin}: {name}"))
        return name

    def agent(self, name: str) -> BaseAgent:
        if name not in self:
            raise unknown("agent", name, self)
        return self[name].agent


def _newest_run(spec: GameSpec) -> Iterator[BaseAgent]:
    files = filter(Path.is_file, (run.agent_file() for run in RunFolder.under(RUNS)))
    for file in sorted(files, key=lambda file: -file.stat().st_mtime):
        with suppress(InputError):  # It plays another game.
            yield load_agent(file.parent, spec)
            break
