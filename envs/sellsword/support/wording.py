"""Phrases that the games' pictures, narration and rules share."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def joined(words: Iterable[object]) -> str:
    *first, last = map(str, words)
    return f"{', '.join(first)} and {last}" if first else last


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
