"""The legal moves as a numbered list, and which of them some words mean. People and language models share it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from sellsword.kernel.spec import Facts, GameSpec
from sellsword.support.checks import InputError, quote, unknown

_DECORATION = re.compile(r"""[*_`"'#<>()\[\]{}\\$\U0001f300-\U0001faff]|[.,;:!](?!\w)|(?=\+\d)""")
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
# By a word in a sign's Unicode name, or else by its category. A question mark stays: it puts a move in doubt.
_BY_NAME = {"QUESTION": "?", "COLON": ":", "RATIO": ":", "MINUS": "-", "BULLET": "-", "QUOTATION": '"'}
_BY_CATEGORY = {"Pd": "-", "Ps": "(", "Pe": ")", "Po": " ", "Cf": ""}


def plain(words: str) -> str:
    """The words with ASCII's punctuation in place of Unicode's other forms."""

    def in_ascii(found: re.Match[str]) -> str:
        named = (_BY_NAME[word] for word in unicodedata.name(found[0], "").split() if word in _BY_NAME)
        return next(named, _BY_CATEGORY.get(unicodedata.category(found[0]), found[0]))

    return _NOT_ASCII.sub(in_ascii, unicodedata.normalize("NFKC", words))


def bare(words: str) -> str:
    """The words in lower case, without quotes, Markdown, emoji or punctuation."""
    return " ".join(_DECORATION.sub(" ", plain(words).casefold()).split())


class Menu:
    def __init__(self, spec: GameSpec, legal: Iterable[int]) -> None:
        self.spec = spec
        self.moves = {str(number): spec.actions[action] for number, action in enumerate(legal, 1)}

    def entries(self, view: Facts | None) -> Iterator[tuple[str, str, str]]:
        """Each move's number and name, and the game's note on it, if any."""
        for number, name in self.moves.items():
            yield number, name, self.spec.annotate(view, name) if view and self.spec.annotate else ""

    def fitting(self, words: str) -> list[str]:
        """The legal moves with that number or name, or else with that start or end: `drummer` for `play drummer`."""
        names, wanted = list(self.moves.values()), bare(words)
        if wanted in self.moves:
            return [self.moves[wanted]]
        if words.strip() in names:
            return [words.strip()]
        if not wanted or wanted.isdecimal():
            return []
        if wanted in map(bare, self.spec.actions):  # An illegal move's name is not short for another move.
            return [name for name in names if bare(name) == wanted]
        return [
            name for name in names if bare(name).endswith(f" {wanted}") or bare(name).startswith(f"{wanted} ")
        ]

    def match(self, words: str, others: Iterable[str] = ()) -> int:
        """The one action that fits. The error suggests the legal moves, and the `others` that the caller knows."""
        if len(fitting := self.fitting(words)) == 1:
            return self.spec.actions.index(fitting[0])
        wanted, legal = bare(words), list(self.moves.values())
        if wanted.isdecimal():
            raise InputError(f"There is no move {quote(wanted)}: choose from 1 to {len(legal)}.")
        if wanted in map(bare, self.spec.actions) and not fitting:
            raise InputError(f"{quote(wanted)} is not legal now. Legal: {', '.join(legal)}")
        raise unknown("move", words.strip(), [*legal, *others])
