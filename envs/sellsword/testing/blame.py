"""Which line of a game's own code an error comes from."""

import linecache
import re
import traceback
from pathlib import Path

from sellsword.kernel.spec import GameSpec

Line = tuple[str, int]  # A file, and a number in it.

_IN_NUMBAS_WORDS = re.compile(r'(?:File "|Raised from )(.+?)(?:", line | \()(\d+)')


def at(line: Line | None) -> str:
    """The words that name a line and its function, and show it."""
    if line is None:
        return ""
    file, number = line
    source = linecache.getlines(file)[:number]
    rules = re.findall(r"^\s*def (\w+)", "".join(source), re.MULTILINE) or ["the game"]
    return f'\n  File "{file}", line {number}, in {rules[-1]}\n    {"".join(source[-1:]).strip()}'


def explain(error: Exception, spec: GameSpec) -> str | None:
    """An error in a few lines, with the game's line that caused it. None if no such line did."""
    functions = [value.__code__ for value in vars(spec).values() if hasattr(value, "__code__")]
    folders = {Path(code.co_filename).resolve().parent for code in functions}

    def is_own(file: str) -> bool:
        return Path(file).resolve().parent in folders

    text = str(error)
    if type(error).__module__.startswith("numba."):  # It tells of every call on the way, the innermost first.
        for found in _IN_NUMBAS_WORDS.finditer(text):
            if is_own(found[1]):
                cause = re.split(r"Failed in .*\n", text[: found.start()])[-1].strip().partition("\n")[0]
                cause = re.sub(r"\x1b\[\d+m|(?<=Record)\(.*\d;(True|False)\)", "", cause)
                advice = " Mark it with @rule." if "<class 'function'>" in cause else ""
                return f"Numba can't compile it: {cause}{advice}{at((found[1], int(found[2])))}"
    for frame, number in reversed([*traceback.walk_tb(error.__traceback__)]):
        if is_own(frame.f_code.co_filename):
            return f"{text or type(error).__name__}{at((frame.f_code.co_filename, number))}"
    is_a_wrong_call = any(text.startswith(f"{code.co_qualname}()") for code in functions)
    return text if is_a_wrong_call else None
