"""Printing results."""

import json
import textwrap
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sellsword_training.tabulating.tables import Tabulated, TextTable


def show(result: "Tabulated", as_json: bool) -> None:
    if as_json:
        print(json.dumps(result.model_dump(mode="json"), indent=1))  # ASCII, which no code page can spoil.
    else:
        show_tables(result.tables())


def show_tables(tables: "list[TextTable]") -> None:
    from rich.console import Console

    from sellsword_training.tabulating.layout import UNWRAPPED

    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    width = console.width if console.is_terminal else UNWRAPPED
    for number, table in enumerate(tables):
        title = textwrap.fill(table.title, width, break_long_words=False, break_on_hyphens=False)
        console.print("\n" * bool(number) + title, style="bold")
        print(*table.lines(width), sep="\n")
