"""Finding the move in what a chat model wrote. A reply is only ever searched, and never run.

A wrong guess would spoil a score unseen, while asking again only costs a call. So in doubt there is no move.
"""

import re

from sellsword.display.menu import Menu, bare
from sellsword.support.checks import InputError

# It starts a line or a sentence, or is a key in JSON. "Alternative move:" is none.
_LABEL = re.compile(
    r"(?:^|[.!?{]|,(?=\s{0,99}\"))[^\w\n]{0,20}(?:(?:so|my|the|final|best|chosen) )*"
    r"""(?:move|answer|action|choice)[*_`"' ]{0,4}(?:[:=]|is:)"""
    r"|<(?:move|answer|action)>|\\boxed",
    re.IGNORECASE | re.MULTILINE,
)
_MARKUP = re.compile(r"^[ \t]*```\w*\s*?$|</\w+>|\\text", re.MULTILINE)
_LIST_ITEM = re.compile(r"[ \t]*(?:[-*•]|\d+[.)]) ")
_CLAUSE_END = re.compile(r"[\n,;:]|[.!?](?!\w)|\sbut\s", re.IGNORECASE)
_HEDGE = re.compile(  # The rest of its clause is no choice.
    r"\b(?:not|cannot|\w+n['’]t|never|instead of|rather than|avoid|could|might|may|if|unless|later|because|since"
    r"|opponents?|rivals?|they)\b|\(|\s[-–—]\s",
    re.IGNORECASE,
)
_STRESSED = re.compile(
    r"""\*\*[^*\n]+\*\*|`[^`\n]+`|["“][^"“”\n]+["”]|(?:(?<=option )|(?<=answer is )|(?<=move is ))\d+""",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(?:move |option |number )?(\d+)(?: (.+))?")


def read_move(reply: str, menu: Menu) -> int:
    """The action that a reply settles on. If there is none, the error tells the model why."""
    text = reply.rpartition("</think>")[2].partition("<think>")[0]
    *reasoning, answer = _LABEL.split(text)
    lines = [line for line in _MARKUP.sub("", answer).splitlines() if bare(line)]
    if not lines:
        raise InputError("The reply has no answer.")
    # A list of several moves repeats or weighs them, and chooses none.
    listed = [line for line in lines if _LIST_ITEM.match(line) and _named_in(line, menu)]
    listed = listed if len(listed) > 1 else []
    lines = [line for line in lines if line not in listed] or [""]
    if reasoning:
        first_clause = _CLAUSE_END.split(lines[0].lstrip(": "))[0]
        named = _as_a_whole(lines[0], menu) or _named_in(first_clause, menu) or _as_a_whole(lines[-1], menu)
    else:
        named = (
            _as_a_whole(lines[-1], menu) or _as_a_whole(lines[0], menu) or _in_words("\n".join(lines), menu)
        )
    if len(named := named or listed) > 1:
        raise InputError(f"The reply names more than one move: {', '.join(named[:5])}.")
    return menu.match(named[0] if named else lines[0 if reasoning else -1])


def _named_in(line: str, menu: Menu) -> list[str]:
    return _as_a_whole(line, menu) or _in_words(line, menu)


def _as_a_whole(line: str, menu: Menu) -> list[str]:
    """The moves that a line means, legal or not. In `3. play drummer (a note)`, the number and the name count."""
    line = line.strip().removeprefix("- ")
    if fitting := menu.fitting(line):
        return fitting
    if numbered := _NUMBERED.fullmatch(bare(_HEDGE.split(line)[0])):
        number, words = numbered.groups("")
        listed, named = menu.moves.get(number, number), menu.fitting(words)
        if not words or named:
            return [listed] if not words or listed in named else [listed, *named]
    return [line] if bare(line) in map(bare, menu.spec.actions) else []


def _in_words(text: str, menu: Menu) -> list[str]:
    """The moves that it names without a hedge. One that is in bold or in quotes may be a number or a short form."""
    names = {_without_articles(name): name for name in menu.spec.actions if bare(name)}
    any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    named: list[str] = []
    for clause in (_HEDGE.split(clause)[0] for clause in _CLAUSE_END.split(text)):
        in_full = [
            names[name] for name in re.findall(rf"(?<!\S)(?:{any_name})(?!\S)", _without_articles(clause))
        ]
        named += in_full or [name for words in _STRESSED.findall(clause) for name in _as_a_whole(words, menu)]
    return list(dict.fromkeys(named))


def _without_articles(words: str) -> str:
    return re.sub(r"\b(?:the|a|my) ", "", bare(words))
