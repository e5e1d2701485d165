"""`TextAgent`: a language model at the table."""

from __future__ import annotations

import copy
import json
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Any, Self, cast

import numpy as np

from sellsword.agents.adapted import with_blank_memory
from sellsword.agents.base import Answer, BaseAgent, Once, Usage, every_time, name_of
from sellsword.agents.identity import Identity
from sellsword.agents.text.conversation import HOW_TO_ANSWER, Complete, Conversation, Messages
from sellsword.engine.registry import rules_text
from sellsword.engine.state import Turn
from sellsword.support.checks import InputError, choice, integer, quote
from sellsword.support.code_hash import code_hash
from sellsword.support.files import PathLike, append_line, as_path, check_replaceable
from sellsword.support.hashing import digest_of, sha256_of_text, source_hash

TRANSCRIPT_FORMAT = 1

_TRANSCRIPT_OPENING = rb'(\xef\xbb\xbf)?\{"kind": "transcript", '


class TextAgent(BaseAgent):
    """Plays by `complete(messages) -> str`, which gets chat messages, each with a `role` and its `content`.

    - `retries`: how often it asks again, with the reason, if a reply has no legal move.
    - `on_failure`: after that, `"raise"` an error or play a `"random"` move.
    - `concurrency`: how many calls, for different tables, may run at once. Above 1, they come from threads.
    - `transcript`: a file that gets a line of JSON for each decision.
    """

    makes_calls = True
    # While `answer` waits for a subclass's `act`: the model, the turn's `Once`, and the conversations so far.
    _asked: tuple[Complete, Once, list[Conversation]] | None = None

    def __init__(
        self,
        complete: Complete,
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
        self.acts_together = type(self).act is TextAgent.act and not self.has_memory()
        if self.concurrency > 1 and not self.acts_together:
            raise InputError(
                "a TextAgent with its own act() or with reset() is asked move by move: it has no concurrency"
            )
        self.name = str(name or f"text:{name_of(getattr(complete, 'func', complete))}")
        if transcript is not None:
            check_replaceable(transcript, "a transcript", _TRANSCRIPT_OPENING)
        self.transcript = None if transcript is None else as_path(transcript).absolute()
        self._totals = np.zeros(len(Usage._fields), np.int64)
        self._rules: dict[object, str] = {}
        code = [complete, *([] if type(self) is TextAgent else [self.messages])]
        sources = "".join(filter(None, map(source_hash, code)))
        self._code = code_hash((complete, type(self)))
        self._source = sha256_of_text(sources) if sources else None

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A subclass with a memory is copied for each seat. The copies share the model and the count."""
        memo.update({id(shared): shared for shared in (self.complete, self._totals, self._rules)})
        twin = memo[id(self)] = copy.copy(self)
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    @property
    def usage(self) -> Usage:
        """Its calls, retries and failures since it was made."""
        return Usage(*self._totals.tolist())

    def act(self, turn: Turn, rng: np.random.Generator | None = None) -> int:
        """Ask the model for one move."""
        complete, once, talks = self._asked or (self.complete, every_time, [])
        talks.append(talk := Conversation(turn, complete, once))
        [answer] = self._answer_all([talk], [np.random.default_rng(rng)])
        if answer.error:
            raise answer.error
        return cast(int, answer.action)

    def answer(
        self, turns: Sequence[Turn], rngs: Sequence[np.random.Generator], onces: Sequence[Once]
    ) -> list[Answer]:
        complete, talks = self.complete, list[Conversation]()
        if self.acts_together:
            return self._answer_all(
                [Conversation(turn, complete, once) for turn, once in zip(turns, onces, strict=True)], rngs
            )
        [turn], [rng], [once] = turns, rngs, onces
        self._asked, self.complete = (complete, once, talks), once(complete)  # It may call `complete` itself.
        try:
            action = self.act(turn, rng)
        finally:
            self._asked, self.complete = None, complete
        return [Answer(action, Usage(*map(sum, zip(*(talk.usage for talk in talks), strict=True))))]

    def for_new_game(self) -> Self:
        return with_blank_memory(self) if self.has_memory() else self

    def messages(self, turn: Turn) -> Messages:
        """The prompt. A subclass may word it otherwise."""
        if (table := (turn.spec, turn.options)) not in self._rules:
            self._rules[table] = rules_text(turn.spec, **turn.options.plain())
        return [
            {"role": "system", "content": f"You are playing a card game.\n\n{self._rules[table]}"},
            {"role": "user", "content": f"{turn.describe()}\n\n{HOW_TO_ANSWER}"},
        ]

    def identity(self) -> Identity:
        """It can't be asked in vain, so its name counts too, with the code of `complete` and of a subclass."""
        digest = digest_of([self.name, self._code, self._source, self.retries, self.on_failure])
        return Identity(self.name, digest, (id(self),), source_sha256=self._source)

    def _answer_all(self, talks: list[Conversation], rngs: Sequence[np.random.Generator]) -> list[Answer]:
        """An error waits for the calls that are under way, so that their replies are kept. Ctrl-C does not."""
        stop, unsettled, threads = threading.Event(), talks[::-1], min(self.concurrency, len(talks))

        def settle(left: int) -> None:
            while len(unsettled) > left:
                self._settle(stop, unsettled.pop())

        with ThreadPool(1) as writer:  # Ctrl-C comes to the main thread, where it could cut a line off.
            try:
                with ExitStack() as stack:  # Python would wait for the threads of an executor when it exits.
                    each = stack.enter_context(ThreadPool(threads)).imap if threads > 1 else map
                    for answered, _ in enumerate(each(partial(self._ask, stop), talks), 1):
                        writer.apply(settle, [len(talks) - answered])
            finally:
                stop.set()
                writer.apply(settle, [0])
        answers = []
        for talk, rng in zip(talks, rngs, strict=True):
            if not isinstance(talk.error, Exception | None):
                raise talk.error
            answers.append(Answer(talk.action, talk.usage, talk.error))
            if talk.usage.failures and self.on_failure == "random":
                answers[-1].action = int(rng.choice(talk.turn.legal_actions()))
        return answers

    def _ask(self, stop: threading.Event, talk: Conversation) -> None:
        try:
            if not (legal := talk.turn.legal_actions()):
                raise InputError(f"seat {talk.turn.seat} is not to act")
            if len(legal) == 1:
                talk.action = legal[0]
            elif not stop.is_set():
                talk.hold(self.messages(talk.turn), self.retries, stop)
            if talk.usage.failures and self.on_failure == "raise":
                last = quote(talk.messages[-1]["content"])
                raise InputError(
                    f"no reply of {self.name} had a legal move. The last was {last}: {talk.problem}"
                )
        except BaseException as error:
            stop.set()
            talk.error = error

    def _settle(self, stop: threading.Event, talk: Conversation) -> None:
        """Count a conversation and write it down, unless that was done before a stop."""
        self._totals += np.minimum(talk.usage, talk.paid)
        if self.transcript and talk.messages:
            line = {
                "kind": "transcript",
                "format": TRANSCRIPT_FORMAT,
                "agent": self.name,
                "game": talk.turn.spec.id,
                "seat": talk.turn.seat,
                "step": len(talk.turn.history),
                "messages": talk.messages,
                "move": None if talk.action is None else talk.turn.action_name(talk.action),
            }
            try:
                talk.once(partial(append_line, self.transcript))(json.dumps(line))
            except OSError as error:
                stop.set()
                talk.error = talk.error or error
