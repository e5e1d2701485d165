"""The conversation with the people who play in a terminal."""

import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path

from rich.columns import Columns
from rich.console import Console
from rich.text import Text

from sellsword.adapters.parts.rendering import Screen
from sellsword.agents.base import BaseAgent
from sellsword.display.help import help_for
from sellsword.display.menu import Menu
from sellsword.support.checks import InputError, unknown
from sellsword_training.play.hints import ask, topics_in
from sellsword_training.play.next_step import NextStep
from sellsword_training.play.session import Session

COMMANDS = {
    "hint": "what an agent would do",
    "help": "this list; `help TOPIC` explains a card, a power or a move",
    "table": "show the table and the moves again",
    "save": "save and play on; `save FILE` chooses the file",
    "quit": "save and stop",
}

_DOUBLE_PRESS = 0.5  # Seconds.


def _handed_over(seat: int) -> str:
    """What the next person types. An Enter that comes at once is the last one's, pressed twice."""
    while True:
        asked = time.monotonic()
        line = input(f"Pass the keyboard to seat {seat}, then press Enter. ").strip().lower()
        if line == "quit" or not sys.stdin.isatty() or time.monotonic() - asked > _DOUBLE_PRESS:
            return line


class Terminal:
    def __init__(self, session: Session, adviser: BaseAgent | None, window: bool = False) -> None:
        self.session, self.game, self.adviser = session, session.game, adviser
        self.console = Console(markup=False, emoji=False, highlight=False)
        self.commands = {
            word: meaning for word, meaning in COMMANDS.items() if adviser is not None or word != "hint"
        }
        self.screen = Screen(self.game.spec) if window else None
        if window and not self.game.spec.draw:
            warnings.warn(f"{self.game.spec.title} has no pictures, so there is no window", stacklevel=2)
        self.viewer = session.humans[0]  # Whose side of the table is on show.
        self.is_on_show = False
        self.rivals = session.rivals  # They each hear the news in their own turn.
        self.unread: dict[int, list[str]] = {seat: [] for seat in self.rivals}

    def run(self, next_step: NextStep) -> None:
        """Play until the game ends or the people leave. The game is saved, whatever stops it."""
        seats = " ".join(f"Seat {seat}: {name}." for seat, name in enumerate(self.session.names()))
        self.console.print(f"{self.game.spec.title}. {seats}", style="bold")
        self.console.print(f"Type a move's number or name, or one of: {', '.join(self.commands)}.")
        try:
            with suppress(EOFError, KeyboardInterrupt):
                self._play()
        finally:
            self._save_and_leave(next_step)

    def _play(self) -> None:
        while (seat := self.game.current_seat) is not None:
            asked = time.monotonic()
            action = self.session.agents_action() if seat in self.session.agents else self._ask_person(seat)
            if action is None:
                return
            seconds = time.monotonic() - asked
            for rival in self.rivals:
                self.unread[rival] += self.game.narrate(action, rival)
            if not self.rivals:
                self._tell(self.game.narrate(action, self.viewer))
            self.session.play(action, seconds)
        self._tell(self.unread.get(self.viewer, []))
        self._show_table()

    def _ask_person(self, seat: int) -> int | None:
        """The person's action, or None to quit."""
        if self.rivals and (seat != self.viewer or not self.is_on_show):
            if self.is_on_show:
                self.console.clear()
            if _handed_over(seat) == "quit":
                return None
        self.viewer, self.is_on_show = seat, True
        if self.rivals:
            self._tell(self.unread[seat])
            self.unread[seat] = []
        self._show_table()
        while True:
            line = input(f"Seat {seat}> ").strip()
            word, _, rest = line.partition(" ")
            try:
                match word.lower():
                    case "quit" | "exit" | "q":
                        return None
                    case "hint":
                        self._hint()
                    case "help" | "?":
                        self._help(" ".join(rest.lower().split()))
                    case "table" | "":
                        self._show_table()
                    case "save":
                        file = self.session.save(Path(rest.strip()) if rest else None)
                        self.console.print(f"Saved in {file}.")
                    case _:
                        return self._menu().match(line, self.commands)
            except (InputError, OSError) as error:
                self.console.print(f"{error}", style="red")

    def _menu(self) -> Menu:
        return Menu(self.game.spec, self.game.legal_actions())

    def _tell(self, news: list[str]) -> None:
        if news:
            self.console.print("\n".join(news), style="cyan")

    def _show_table(self) -> None:
        game = self.game
        self.console.rule(style="dim")
        self.console.print(game.describe(self.viewer))
        if self.screen:
            self.screen.show(game, self.viewer)
        entries = [
            Text.assemble((f"{number:>3}. ", "bold"), name, (f" - {note}" if note else "", "dim"))
            for number, name, note in self._menu().entries(game.view(self.viewer))
        ]
        self.console.print()
        self.console.print(Columns(entries, column_first=True, padding=(0, 2)))

    def _hint(self) -> None:
        if self.adviser is None:
            raise InputError("Hints are turned off.")
        self.session.note_hint()
        hint = ask(self.adviser, self.game.turn())
        self.console.print(f"{hint.agent} would play:")
        for number, name in sorted(self._menu().moves.items(), key=lambda move: -hint.probabilities[move[1]]):
            if (probability := hint.probabilities[name]) >= 0.005:
                self.console.print(f"{probability:>6.0%}  {number}. {name}")
        if hint.value is not None:
            self.console.print(
                f"It expects a reward of {hint.value:+.2f}. A win pays +1, and its training may have paid extras."
            )

    def _help(self, words: str) -> None:
        glossary = help_for(self.game.spec, self.game.options).glossary
        if not words:
            self.console.print("A move: its number, its name, or its first or last words.")
            self.console.print(
                "\n".join(f"{command:>7}  {meaning}" for command, meaning in self.commands.items())
            )
            self.console.print(f"Topics: {', '.join(glossary) or 'none'}")
            return
        if not glossary:
            raise InputError(f"{self.game.spec.title} has no help topics.")
        words = self._menu().moves.get(words, words)
        if not (topics := topics_in(words, glossary)):
            raise unknown("topic", words, glossary)
        self.console.print("\n".join(f"{topic.title()}: {glossary[topic]}" for topic in topics))

    def _save_and_leave(self, next_step: NextStep) -> None:
        file = self.session.leave()
        self.console.print(
            f"\nSaved in {file}.\n{next_step.after(self.session, self.adviser)}", soft_wrap=True
        )
        if self.screen:
            self.screen.close()
