"""`TextAgent`: a language model at the table."""

import json
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from sellsword.agents.protocol import NamedAgent, name_of
from sellsword.agents.replies import read_move
from sellsword.engine.menu import Menu
from sellsword.engine.prompts import rules_text
from sellsword.engine.turn import Turn
from sellsword.support.checks import InputError, choice, integer, quote
from sellsword.support.files import PathLike, as_path, check_replaceable
from sellsword.support.source_hash import source_hash

Messages = list[dict[str, str]]

TRANSCRIPT_FORMAT = 1

_TRANSCRIPT_OPENING = rb'(\xef\xbb\xbf)?\{"kind": "transcript", '
_HOW_TO_ANSWER = "End your reply with a line of the form `Move: NAME`, where NAME is one of your legal moves."


class Usage(NamedTuple):
    calls: int = 0  # Retries included.
    retries: int = 0
    failures: int = 0  # Decisions for which no reply gave a legal move.


class _Exchange(NamedTuple):
    messages: Messages
    action: int | None
    problem: str = ""

    @property
    def usage(self) -> Usage:
        calls = sum(message["role"] == "assistant" for message in self.messages)
        return Usage(calls, max(calls - 1, 0), int(self.action is None))


class TextAgent(NamedAgent):
    """Plays by `complete(messages) -> str`, which gets chat messages, each with a `role` and its `content`.

    - `retries`: how often it asks again, with the reason, if a reply has no legal move.
    - `on_failure`: after that, `"raise"` an error or play a `"random"` move.
    - `concurrency`: how many calls, for different tables, may run at once. Above 1, they come from threads.
    - `transcript`: a file that gets a line of JSON for each decision.
    """

    def __init__(
        self,
        complete: Callable[[Messages], str | None],
        retries: int = 2,
        on_failure: str = "raise",
        concurrency: int = 1,
        *,
        name: str | None = None,
        transcript: PathLike | None = None,
    ) -> None:
        if not callable(complete):
            raise InputError(f"TextAgent takes a function complete(messages) -> str, not {quote(complete)}")
        self.complete = complete
        self.retries = integer(retries, "retries", 0, 100)
        self.on_failure = choice(on_failure, "on_failure", ("raise", "random"))
        self.concurrency = integer(concurrency, "concurrency", 1, 1024)
        self.name = name or f"text:{name_of(getattr(complete, 'func', complete))}"
        self.usage = Usage()  # Since it was made.
        if transcript is not None:
            check_replaceable(transcript, "a transcript", _TRANSCRIPT_OPENING)
        self.transcript = None if transcript is None else as_path(transcript).absolute()
        self._rules: dict[object, str] = {}

    def act(self, turn: Turn, rng: np.random.Generator | None = None) -> int:
        [(action, _)] = self.act_together([turn], [np.random.default_rng(rng)])
        return action

    def act_together(
        self, turns: Sequence[Turn], rngs: Sequence[np.random.Generator]
    ) -> Generator[tuple[int, Usage], None, None]:
        """Each turn's action and what it took, in order. `concurrency` changes neither."""
        with _mapping(min(self.concurrency, len(turns))) as map_over:
            for turn, rng, exchange in zip(turns, rngs, map_over(self._ask, turns), strict=True):
                self.usage = Usage(*map(sum, zip(self.usage, exchange.usage, strict=True)))
                self._write_down(turn, exchange)
                if exchange.action is None and self.on_failure == "raise":
                    raise InputError(
                        f"no reply of {self.name} had a legal move. The last was "
                        f"{quote(exchange.messages[-1]['content'])}: {exchange.problem}"
                    )
                action = rng.choice(turn.legal_actions()) if exchange.action is None else exchange.action
                yield int(action), exchange.usage

    def messages(self, turn: Turn) -> Messages:
        """The prompt. A subclass may word it otherwise."""
        if (table := (turn.spec, turn.options)) not in self._rules:
            self._rules[table] = rules_text(turn.spec, **turn.options.plain())
        return [
            {"role": "system", "content": f"You are playing a card game.\n\n{self._rules[table]}"},
            {"role": "user", "content": f"{turn.describe()}\n\n{_HOW_TO_ANSWER}"},
        ]

    def identity(self) -> dict[str, Any]:
        source = source_hash(self.complete)
        return {"name": self.name, **({"source_sha256": source} if source else {})}

    def _ask(self, turn: Turn) -> _Exchange:
        if not (legal := turn.legal_actions()):
            raise InputError(f"seat {turn.seat} is not to act")
        if len(legal) == 1:
            return _Exchange([], legal[0])
        messages, problem = self.messages(turn), ""
        for attempt in range(1 + self.retries):
            if attempt:
                messages.append({"role": "user", "content": f"{problem}\n{_HOW_TO_ANSWER}"})
            reply = self.complete([dict(message) for message in messages])
            if not isinstance(reply, str | None):  # Some clients give None for a refusal.
                raise InputError(f"complete must return the reply as a str, not {quote(reply)}")
            messages.append({"role": "assistant", "content": reply or ""})
            try:
                return _Exchange(messages, read_move(reply or "", Menu(turn.spec, legal)))
            except InputError as error:
                problem = str(error)
        return _Exchange(messages, None, problem)

    def _write_down(self, turn: Turn, exchange: _Exchange) -> None:
        if self.transcript and exchange.messages:
            line = {
                "kind": "transcript",
                "format": TRANSCRIPT_FORMAT,
                "agent": self.name,
                "game": turn.spec.id,
                "seat": turn.seat,
                "step": len(turn.history),
                "messages": exchange.messages,
                "move": None if exchange.action is None else turn.action_name(exchange.action),
            }
            self.transcript.parent.mkdir(parents=True, exist_ok=True)
            with self.transcript.open("a", encoding="utf-8") as file:
                file.write(json.dumps(line) + "\n")


@contextmanager
def _mapping(threads: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """After an error or Ctrl-C, no further call is begun: each may cost money."""
    if threads <= 1:
        yield map
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield pool.map
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
