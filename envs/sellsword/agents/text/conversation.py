"""The calls that one decision takes."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from sellsword.agents.base import Once, Usage
from sellsword.agents.text.replies import read_move
from sellsword.display.menu import Menu
from sellsword.engine.state import Turn
from sellsword.support.checks import InputError, quote

Messages = list[dict[str, str]]
Complete = Callable[[Messages], str | None]

HOW_TO_ANSWER = "End your reply with a line of the form `Move: NAME`, where NAME is one of your legal moves."


@dataclass
class Conversation:
    turn: Turn
    complete: Complete
    once: Once
    messages: Messages = field(default_factory=list)  # Up to the last reply.
    usage: Usage = Usage()  # noqa: RUF009
    paid: int = 0  # The calls whose replies were not kept from before a stop.
    action: int | None = None
    problem: str = ""  # Why the last reply gave no action.
    error: BaseException | None = None

    def hold(self, messages: Messages, retries: int, stop: threading.Event) -> None:
        """Ask until a reply has a legal move. No call is begun after a `stop`, as each may cost money."""
        menu = Menu(self.turn.spec, self.turn.legal_actions())
        for retry in range(1 + retries):
            if stop.is_set():
                return
            reply = self.once(self._call)([dict(message) for message in messages])
            self.messages = [*messages, {"role": "assistant", "content": reply}]
            self.usage = Usage(1 + retry, retry)
            try:
                self.action = read_move(reply, menu, self.turn.view())
                return
            except InputError as error:
                self.problem = str(error)
            messages = [
                *messages,
                # Some endpoints refuse an empty message.
                {"role": "assistant", "content": reply if reply.strip() else "(no reply)"},
                {"role": "user", "content": f"{self.problem}\n{HOW_TO_ANSWER}"},
            ]
        self.usage = self.usage._replace(failures=1)

    def _call(self, messages: Messages) -> str:
        reply = self.complete(messages)
        if not isinstance(reply, str | None):  # Some clients give None for a refusal.
            raise InputError(f"complete must return the reply as a str, not {quote(reply)}")
        self.paid += 1
        return reply or ""
