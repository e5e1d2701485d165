"""Reading a chat model's move: the last line is a labelled move, or the whole reply is one move or one JSON object.

A wrong guess would spoil a score unseen, while asking again only costs a call. A reply is never run.
"""

import json
import re
from contextlib import suppress

from sellsword.display.menu import Menu, bare, plain
from sellsword.kernel.spec import Facts
from sellsword.support.checks import InputError, quote

_LABEL = re.compile(r"(my )?(final )?(move|answer|action|choice)")
_THOUGHTS_BEGIN, _THOUGHTS_END = (re.compile(rf"[<\[]{slash}think(?:ing)?[>\]]", re.I) for slash in ("", "/"))
_LAYOUT = re.compile(r"```\w*|[-*_=`$ ]*")  # A fence, a rule or a blank line.
_BULLET = re.compile(r"^(?:[-+*]|\d+[.)]) ")


def read_move(reply: str, menu: Menu, view: Facts | None = None) -> int:
    """The action that a reply gives, or an error that tells the model why there is none.

    With the seat's `view`, a move may be copied from the list together with the game's note on it.
    """
    words = _answer_in(reply)
    wanted = bare(words)
    first, _, rest = wanted.partition(" ")
    for number, name, note in menu.entries(view):
        is_copied = note and wanted in (bare(f"{name} {note}"), bare(f"{number} {name} {note}"))
        if is_copied or (first == number and (rest == bare(name) or menu.fitting(rest) == [name])):
            return menu.spec.actions.index(name)
    if menu.moves.get(wanted, wanted) != wanted and wanted in menu.moves.values():
        raise InputError(f"{wanted} is one move's number and another's name. Give both, as in the list.")
    return menu.match(words)


def _answer_in(reply: str) -> str:
    text = _THOUGHTS_END.split(reply)[-1]
    lines = [line for line in map(str.strip, text.splitlines()) if not _LAYOUT.fullmatch(plain(line))]
    if not lines or _THOUGHTS_BEGIN.search(text):
        raise InputError("The reply has no answer.")
    if plain(lines[0]).lstrip("`").startswith("{"):
        return _answer_in_json(" ".join(lines).strip("`"))
    *earlier, last = map(plain, lines)
    is_one_of_a_list = _BULLET.match(last) and any(map(_after_label, earlier))
    if (words := _after_label(last)) and not is_one_of_a_list:
        return words
    if earlier:
        raise InputError(f"The last line is not your move: {quote(last)}")
    return last.removeprefix("- ")


def _after_label(line: str) -> str:
    label, _, words = _BULLET.sub("", line).partition(":")
    return words if _LABEL.fullmatch(bare(label)) and not {"{", "}"} & set(line) else ""


def _answer_in_json(text: str) -> str:
    for form in (text, plain(text).replace("'", '"')):
        with suppress(ValueError, RecursionError):
            pairs = json.loads(form, object_pairs_hook=tuple)  # A dict would hide a repeated key.
            moves = [value for key, value in pairs if _LABEL.fullmatch(bare(key))]
            if len(moves) == 1 and type(moves[0]) in (str, int):
                return str(moves[0])
    raise InputError('The reply is not one JSON object with one "move".')
