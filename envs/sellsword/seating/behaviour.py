"""Knowing a user's agent by what it does. Its weights, closures and files are out of sight, but its moves are not."""

import random
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import numpy as np

from sellsword.agents.adapted import original_of
from sellsword.agents.base import BaseAgent, BatchAgent
from sellsword.engine.batch import Batch
from sellsword.engine.state import State
from sellsword.seating.asking import AgentError
from sellsword.seating.line_up import LineUp
from sellsword.support.code_hash import code_hash
from sellsword.support.hashing import digest_of

_GAMES = 32
_GAMES_ONE_AT_A_TIME = 2  # For an agent that is asked move by move, and may be slow.
_MOST_MOVES = 128


def lasting_digest(agent: BaseAgent, start: Callable[[int], State], by_file: bool = True) -> tuple[str, bool]:
    """A hash by which another process knows the agent, and whether it covers all that the agent does.

    A user's agent plays every seat of the games `start(0)`, `start(1)` and so on, twice.
    One that is paid by the call, or that plays otherwise the second time, can't be known so.
    The hash of its source file stands in for its moves, or without `by_file`, of the numbers that its code reads.
    """
    own = [part for part in agent.parts() if not part.built_in]
    moves = [None if part.makes_calls else _repeatable_moves(part, start) for part in own]
    known = [played or _stand_in(part, by_file) for part, played in zip(own, moves, strict=True)]
    digest = agent.identity().digest
    return digest_of([digest, known]) if own else digest, None not in moves


def _stand_in(agent: BaseAgent, by_file: bool) -> str | None:
    if by_file or agent.makes_calls:
        return agent.identity().source_sha256
    return code_hash(original_of(agent), with_numbers=True)


def _repeatable_moves(agent: BaseAgent, start: Callable[[int], State]) -> list[list[int]] | None:
    """A failure that comes again at the same move is part of its behaviour. Any other is raised."""
    starts = [*map(start, range(_GAMES if isinstance(agent, BatchAgent) else _GAMES_ONE_AT_A_TIME))]
    (first, failure), (second, failure_again) = _trial(agent, starts), _trial(agent, starts)
    if first == second:
        return first
    if error := failure or failure_again:
        raise error
    return None


def _trial(agent: BaseAgent, starts: Sequence[State]) -> tuple[list[list[int]], AgentError | None]:
    batch = Batch(starts[0].spec, len(starts), seed=0, **starts[0].options.plain())
    batch.start_from(dict(enumerate(starts)))
    line_up, actions, moves = LineUp(batch, [agent]), np.zeros(len(batch), np.int64), list[list[int]]()
    line_up.draw_from(np.random.default_rng(0))
    line_up.seat(np.arange(len(batch)), line_up.index_of(agent))
    try:
        with _seeded_global_generators():
            while len(moves) < _MOST_MOVES and len(rows := line_up.choose(actions)):
                moves.append(actions[rows].tolist())
                line_up.step(actions, rows)
    except AgentError as error:
        return moves, error
    return moves, None


@contextmanager
def _seeded_global_generators() -> Iterator[None]:
    """Many policies sample from these, and not from their `rng`. Afterwards they are as they were."""
    with ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            undo.enter_context(torch.random.fork_rng(devices=[]))
            torch.default_generator.manual_seed(0)
        yield
