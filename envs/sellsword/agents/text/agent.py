"""`TextAgent`: a language model at the table."""

import copy
import json
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self, cast

import numpy as np

from sellsword.agents.adapted import with_blank_memory
from sellsword.agents.base import Answer, BaseAgent, Usage, name_of
from sellsword.agents.identity import Identity
from sellsword.agents.text.replies import read_move
from sellsword.display.menu import Menu
from sellsword.engine.registry import rules_text
from sellsword.engine.state import Turn
from sellsword.support.checks import InputError, choice, integer, quote
from sellsword.support.files import PathLike, as_path, check_replaceable
from sellsword.support.hashing import code_hash, digest_of, sha256_of_text, source_hash

Messages = list[dict[str, str]]

TRANSCRIPT_FORMAT = 1

_TRANSCRIPT_OPENING = rb'(\xef\xbb\xbf)?\{"kind": "transcript", '
_HOW_TO_ANSWER = "End your reply with a line of the form `Move: NAME`, where NAME is one of your legal moves."


@dataclass
class Conversation(Answer):
    action: int | None = None
    messages: Messages = field(default_factory=list)


class TextAgent(BaseAgent):
    """Plays by `complete(messages) -> str`, which gets chat messages, each with a `role` and its `content`.

    - `retries`: how often it asks again, with the reason, if a reply has no legal move.
    - `on_failure`: after that, `"raise"` an error or play a `"random"` move.
    - `concurrency`: how many calls, for different tables, may run at once. Above 1, they come from threads.
    - `transcript`: a file that gets a line of JSON for each decision.
    """

    makes_calls = True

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
        self._code, self._source = (
            code_hash((complete, type(self))),
            sha256_of_text(sources) if sources else None,
        )

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A subclass with a memory is copied for each seat. The copies share the model and the count."""
        memo.update({id(shared): shared for shared in (self.complete, self._totals, self._rules)})
        twin = memo[id(self)] = copy.copy(self)
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    @property
    def usage(self) -> Usage:
        """Since it was made."""
        return Usage(*self._totals.tolist())

    def act(self, turn: Turn, rng: np.random.Generator | None = None) -> int:
        [answer] = self._answer_all([turn], [np.random.default_rng(rng)])
        if answer.error:
            raise answer.error
        return cast(int, answer.action)

    def answer(self, turns: Sequence[Turn], rngs: Sequence[np.random.Generator]) -> list[Answer]:
        if self.acts_together:
            return self._answer_all(turns, rngs)
        before, [answer] = self._totals.copy(), super().answer(turns, rngs)
        return [Answer(answer.action, Usage(*(self._totals - before).tolist()))]

    def for_new_game(self) -> Self:
        return with_blank_memory(self) if self.has_memory() else self

    def _answer_all(self, turns: Sequence[Turn], rngs: Sequence[np.random.Generator]) -> list[Answer]:
        """One for each turn. After an error or Ctrl-C no further call is begun, as each may cost money."""
        answers, stop, pool = list[Answer](), threading.Event(), ThreadPoolExecutor(self.concurrency)
        asked = (pool.map if self.concurrency > 1 else map)(partial(self._ask, stop), turns)
        try:
            for turn, rng, answer in zip(turns, rngs, asked, strict=True):
                self._totals += answer.usage
                self._write_down(turn, answer)
                if answer.usage.failures and self.on_failure == "random":
                    answer.action = int(rng.choice(turn.legal_actions()))
                answers.append(answer)
        finally:
            stop.set()
            pool.shutdown(wait=False)
        return answers

    def messages(self, turn: Turn) -> Messages:
        """The prompt. A subclass may word it otherwise."""
        if (table := (turn.spec, turn.options)) not in self._rules:
            self._rules[table] = rules_text(turn.spec, **turn.options.plain())
        return [
            {"role": "system", "content": f"You are playing a card game.\n\n{self._rules[table]}"},
            {"role": "user", "content": f"{turn.describe()}\n\n{_HOW_TO_ANSWER}"},
        ]

    def identity(self) -> Identity:
        """It can't be asked in vain, so its name counts too, with the code of `complete` and of a subclass."""
        digest = digest_of([self.name, self._code, self._source, self.retries, self.on_failure])
        return Identity(self.name, digest, (id(self),), source_sha256=self._source)

    def _ask(self, stop: threading.Event, turn: Turn) -> Conversation:
        answer = Conversation()
        try:
            self._converse(turn, answer, stop)
        except Exception as error:
            stop.set()
            answer.error = error
        return answer

    def _converse(self, turn: Turn, answer: Conversation, stop: threading.Event) -> None:
        if not (legal := turn.legal_actions()):
            raise InputError(f"seat {turn.seat} is not to act")
        if len(legal) == 1:
            answer.action = legal[0]
            return
        messages, problem = self.messages(turn), ""
        for retries in range(1 + self.retries):
            if stop.is_set():
                return
            if retries:
                messages = [*answer.messages, {"role": "user", "content": f"{problem}\n{_HOW_TO_ANSWER}"}]
            reply = self.complete([dict(message) for message in messages])
            if not isinstance(reply, str | None):  # Some clients give None for a refusal.
                raise InputError(f"complete must return the reply as a str, not {quote(reply)}")
            answer.messages = [*messages, {"role": "assistant", "content": reply or ""}]
            answer.usage = Usage(1 + retries, retries)
            try:
                answer.action = read_move(reply or "", Menu(turn.spec, legal))
                return
            except InputError as error:
                problem = str(error)
        answer.usage = answer.usage._replace(failures=1)
        if self.on_failure == "raise":
            raise InputError(
                f"no reply of {self.name} had a legal move. The last was {quote(reply)}: {problem}"
            )

    def _write_down(self, turn: Turn, answer: Conversation) -> None:
        if self.transcript and answer.messages:
            line = {
                "kind": "transcript",
                "format": TRANSCRIPT_FORMAT,
                "agent": self.name,
                "game": turn.spec.id,
                "seat": turn.seat,
                "step": len(turn.history),
                "messages": answer.messages,
                "move": None if answer.action is None else turn.action_name(answer.action),
            }
            self.transcript.parent.mkdir(parents=True, exist_ok=True)
            with self.transcript.open("a", encoding="utf-8") as file:
                file.write(json.dumps(line) + "\n")
