"""Finding the move in what a chat model wrote. A reply is only ever searched, and never run."""

import re
from collections.abc import Iterator

from sellsword.engine.menu import Menu, bare
from sellsword.support.checks import InputError

_LABEL = re.compile(
    r"""\b(?:move|answer|action|choice)[*_`"' ]{0,4}(?::|=|\bis\b(?=\W{0,4}\d|:))"""
    r"|<(?:move|answer|action)>|\\boxed",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"^[ \t]*(?:```\w*\s*?$|- )|</\w+>|\\text", re.MULTILINE)
_SENTENCE_END = re.compile(r"\n|(?<=[.!?])\s")
_REASON = re.compile(r"[;(]|(?<=\D[.!])\s|\s(?:because|since|[-–—])\s")  # What follows a move to explain it.
_EMPHASIS = re.compile(r"""\*\*[^*\n]+\*\*|`[^`\n]+`|["“][^"“”\n]+["”]""")
_NUMBERED = re.compile(r"(?:move |option |number )?(\d+)(?: (.+))?")
_REJECTION = r"(?P<rejection>(?:not|[a-z]+n t|cannot|never|instead of|rather than|avoid) (?:\w+ ){0,2}?)?"


def read_move(reply: str, menu: Menu) -> int:
    """The action that a reply settles on. If there is none, the error tells the model why."""
    text = reply.rpartition("</think>")[2].partition("<think>")[0]
    *reasoning, answer = _LABEL.split(text)
    lines = [line for line in _MARKUP.sub("", answer).splitlines() if bare(line)]
    if not lines:
        raise InputError("The reply has no answer.")
    readings = _labelled(lines, menu) if reasoning else _unlabelled(lines, menu)
    named = next(filter(None, readings), [lines[0] if reasoning else lines[-1]])
    if len(named) > 1:
        raise InputError(f"The reply names more than one move: {', '.join(named)}.")
    return menu.match(named[0])


def _labelled(lines: list[str], menu: Menu) -> Iterator[list[str]]:
    """After the last `Move:` or `Answer:`. These are the places to look, the surest first."""
    yield _as_a_whole(lines[0], menu)
    yield _as_a_whole(lines[-1], menu)
    for clause in _REASON.split(lines[0]):
        yield _as_a_whole(clause, menu) or _in_words(clause, menu)


def _unlabelled(lines: list[str], menu: Menu) -> Iterator[list[str]]:
    listed = [line for line in lines if _NUMBERED.fullmatch(bare(line)) and _as_a_whole(line, menu)]
    if len(listed) > 1:  # It repeats the list of moves, which is no choice.
        lines = [line for line in lines if line not in listed]
    for line in (*lines[-1:], *lines[:1]):
        yield _as_a_whole(line, menu)
    for sentence in reversed(_SENTENCE_END.split("\n".join(lines))):
        for clause in _REASON.split(sentence):
            yield _in_words(clause, menu)
    yield listed


def _as_a_whole(line: str, menu: Menu) -> list[str]:
    """The moves that a line means, legal or not. In `3. play drummer`, the number and the name both count."""
    if fitting := menu.fitting(line):
        return fitting
    if numbered := _NUMBERED.fullmatch(bare(line)):
        number, words = numbered.groups("")
        listed, named = menu.moves.get(number, number), menu.fitting(words)
        if not words or named:
            return [listed] if not words or listed in named else [listed, *named]
    return [line] if bare(line) in map(bare, menu.spec.actions) else []


def _in_words(sentence: str, menu: Menu) -> list[str]:
    """The moves that a sentence names and doesn't reject. Those in bold or in quotes outweigh the others."""
    stressed = [name for words in _EMPHASIS.findall(sentence) for name in _as_a_whole(words, menu)]
    names = {_without_articles(name): name for name in menu.spec.actions if bare(name)}
    any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    mentions = re.finditer(rf"(?<!\S){_REJECTION}(?P<name>{any_name})(?!\S)", _without_articles(sentence))
    return list(dict.fromkeys(stressed or [names[one["name"]] for one in mentions if not one["rejection"]]))


def _without_articles(words: str) -> str:
    return re.sub(r"\b(?:the|my) ", "", bare(words))
