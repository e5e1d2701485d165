"""Printing results."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sellsword_training.evaluation.formatting import Sheet
    from sellsword_training.evaluation.results import Result

_UNWRAPPED = 10_000  # The width to print at when no terminal sets one.


def show(result: "Result", as_json: bool) -> None:
    from sellsword_training.evaluation.formatting import sheets

    if as_json:
        print(result.model_dump_json(indent=1))
    else:
        show_sheets(sheets(result))


def show_sheets(sheets: "list[Sheet]") -> None:
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else _UNWRAPPED
    for number, sheet in enumerate(sheets):
        headers = sheet.columns or [""] * len(sheet.rows[0])
        columns = (Column(header, overflow="fold") for header in headers)
        table = Table(*columns, box=None, show_header=bool(sheet.columns), padding=(0, 0, 0, 2))
        for row in sheet.rows:
            table.add_row(*row)
        console.print("\n" * bool(number) + sheet.title, style="bold")
        console.print(table)
