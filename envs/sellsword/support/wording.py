"""Phrases that the games' pictures and narration share."""

from collections.abc import Iterable, Mapping
from typing import Any


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def joined(words: Iterable[object]) -> str:
    *first, last = map(str, words)
    return f"{', '.join(first)} and {last}" if first else last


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
