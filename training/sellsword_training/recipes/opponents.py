"""What an entry of `opponents` means: any agent, or the run's own snapshots, alone or in a pool."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

from sellsword.agents.base import BaseAgent
from sellsword.agents.loading import Pool, load_agent
from sellsword.agents.names import File, Members, parse
from sellsword.agents.pool import PoolAgent
from sellsword.kernel.spec import GameSpec

SNAPSHOTS = "snapshots"


@dataclass(frozen=True)
class _Snapshots(BaseAgent):
    name = SNAPSHOTS
    built_in = True

    def act(self, *_: Any) -> NoReturn:
        raise AssertionError("a snapshot takes its place before a game begins")


OWN_PAST = _Snapshots()


def load_opponent(
    opponent: Any, spec: GameSpec, load: Callable[[Any, GameSpec], BaseAgent] = load_agent
) -> BaseAgent:
    """`load` loads each part but `snapshots`, for which `OWN_PAST` stands."""
    name = parse(opponent, spec) if isinstance(opponent, str) else opponent
    if isinstance(name, Pool | Members):
        return PoolAgent([load_opponent(member, spec, load) for member in name.members], name.weights)
    return OWN_PAST if isinstance(name, File) and name.path == SNAPSHOTS else load(name, spec)
