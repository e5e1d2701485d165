"""Laying a table out as lines of text."""

from collections.abc import Sequence

UNWRAPPED = 10_000  # The width to print at when no terminal sets one.
_GAP = 2


def lines_of(rows: Sequence[Sequence[str]], width: int) -> list[str]:
    """A table as text. Columns that don't fit go below, with the first one again, as it names the rows."""
    from rich.cells import cell_len

    lines = _grid(rows, width)
    if all(cell_len(line) <= width for line in lines) or len(rows[0]) == 1:
        return lines
    if len(rows[0]) == 2:  # Each name gets a line of its own.
        return [
            line
            for name, cell in rows
            for row in ([name], ["", cell])
            for line in _grid([row], width)
            if line
        ]
    half = (len(rows[0]) + 1) // 2
    left, right = [row[:half] for row in rows], [[row[0], *row[half:]] for row in rows]
    return [*lines_of(left, width), "", *lines_of(right, width)]


def _grid(rows: Sequence[Sequence[str]], width: int) -> list[str]:
    """Rich's table, as lines. It breaks no word and no row's name, so it may be wider than `width`."""
    from rich.console import Console
    from rich.table import Table

    console = Console(markup=False, emoji=False, highlight=False, width=UNWRAPPED)
    sizes = [console.measure("\n".join(column)) for column in zip(*rows, strict=True)]
    sizes[:1] = [size.with_minimum(size.maximum) for size in sizes[:1]]
    spare = max(width - sum(_GAP + size.minimum for size in sizes), 0)
    wanted = max(sum(size.span for size in sizes), spare, 1)
    grid = Table.grid(padding=(0, 0, 0, _GAP), collapse_padding=False, pad_edge=True)
    for size in sizes:
        grid.add_column(width=size.minimum + size.span * spare // wanted)
    for row in rows:
        grid.add_row(*row)
    return ["".join(part.text for part in line).rstrip() for line in console.render_lines(grid, pad=False)]
