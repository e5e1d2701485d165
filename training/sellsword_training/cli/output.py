"""Printing results."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sellsword_training.evaluation.results import Result
    from sellsword_training.reports.tables import TextTable

_UNWRAPPED = 10_000  # The width to print at when no terminal sets one.
_GAP = 2


def show(result: "Result", as_json: bool) -> None:
    from sellsword_training.reports.tables import tables_of

    if as_json:
        print(json.dumps(result.model_dump(mode="json"), indent=1))  # ASCII, which no code page can spoil.
    else:
        show_tables(tables_of(result))


def show_tables(tables: "list[TextTable]") -> None:
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    width = console.width if console.is_terminal else _UNWRAPPED
    for number, table in enumerate(tables):
        console.print("\n" * bool(number) + "\n".join(_wrapped(table.title, width)), style="bold")
        print(*_lines_of([table.columns, *table.rows] if table.columns else table.rows, width), sep="\n")


def _lines_of(rows: Sequence[Sequence[str]], width: int) -> Iterator[str]:
    """Rich's tables would break an agent's name wherever a column ends. Here, columns that don't fit go below."""
    from rich.cells import cell_len

    def padded(text: str, room: int) -> str:
        return " " * _GAP + text + " " * (room - _GAP - cell_len(text))

    rooms = [
        _GAP + max(cell_len(line) for cell in column for line in cell.split("\n"))
        for column in zip(*rows, strict=True)
    ]
    names_go_above = rooms[0] > width // 2 and sum(rooms) > width
    if names_go_above:
        rooms[0] = _GAP
    for number, block in enumerate(_blocks(rooms, width)):
        yield from [""] * bool(number)
        for name, *cells in ([row[column] for column in block] for row in rows):
            if names_go_above and name:
                yield " " * _GAP + name
            texts = [_wrapped(cell, width - rooms[0] - _GAP) for cell in cells]
            for parts in zip_longest([] if names_go_above else [name], *texts, fillvalue=""):
                yield "".join(map(padded, parts, (rooms[column] for column in block))).rstrip()


def _blocks(rooms: Sequence[int], width: int) -> list[list[int]]:
    """Groups of columns that fit side by side. Each starts with the first column, which names the rows."""
    blocks = [[0]]
    for column in range(1, len(rooms)):
        if len(blocks[-1]) > 1 and sum(rooms[one] for one in blocks[-1]) + rooms[column] > width:
            blocks.append([0])
        blocks[-1].append(column)
    return blocks


def _wrapped(text: str, width: int) -> list[str]:
    wrapper = textwrap.TextWrapper(max(width, 1), break_long_words=False, break_on_hyphens=False)
    return [part for line in text.split("\n") for part in wrapper.wrap(line)]
