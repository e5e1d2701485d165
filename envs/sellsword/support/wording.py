"""Phrases that the games' pictures, narration and rules share."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def joined(words: Iterable[object]) -> str:
    *first, last = map(str, words)
    return f"{', '.join(first)} and {last}" if first else last


def said_of(who: str, words: str) -> str:
    """`words` in the form that fits `who`: "pass<es>" or "<has|have>" loses its first form after "you"."""
    form = r"\2" if who.lower() == "you" else r"\1"
    return f"{who} " + re.sub(r"<(\w*)\|?(\w*)>", form, words)


def sentence(words: str) -> str:
    return f"{capitalised(words)}."


def capitalised(words: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return words[:1].upper() + words[1:]


def shortened(name: str, most: int = 80) -> str:
    return name if len(name) <= most else f"{name[: most // 2 - 2]}...{name[1 - most // 2 :]}"


def as_utf8(name: str) -> str:
    """A file's name may have bytes that no text has. They become escapes."""
    return name.encode(errors="backslashreplace").decode()


def verdict(result: Mapping[str, Any], cooperative: bool) -> str:
    """How a game ended, without a full stop."""
    winners = result["winners"]
    if result["truncated"]:
        return f"The game is cut off after {counted(result['steps'], 'decision')}"
    if cooperative:
        outcome = "The team wins" if winners else "The team loses"
    elif len(winners) > 1:
        outcome = f"Seats {joined(winners)} win the game"
    else:
        outcome = f"Seat {winners[0]} wins the game" if winners else "Nobody wins"
    return f"{outcome} by a forfeit" if result["forfeited"] else outcome


def filled_in(template: Path, **facts: Any) -> str:
    """A Jinja template of plain text."""
    import jinja2  # Few programs need it, and it is slow to import.

    source = template.read_text("utf-8")
    return str(jinja2.Template(source, trim_blocks=True, undefined=jinja2.StrictUndefined).render(facts))
