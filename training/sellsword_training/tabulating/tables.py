"""A table of text, and the base of every result that shows itself as such tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sellsword.support.checks import Model
from sellsword.support.wording import as_utf8, shortened
from sellsword_training.tabulating.frames import DataFrame, pandas
from sellsword_training.tabulating.layout import UNWRAPPED, lines_of


@dataclass(frozen=True)
class TextTable:
    title: str
    rows: Sequence[Sequence[str]]
    columns: Sequence[str] = ()
    heat: Sequence[Sequence[float | None]] = ()  # For a matrix: each cell's rate, after the row's name.

    def lines(self, width: int = UNWRAPPED) -> list[str]:
        return lines_of([self.columns, *self.rows] if self.columns else self.rows, width)


class Tabulated(Model):
    """It prints as its command does, shows those tables in a notebook, and gives its figures to pandas."""

    def tables(self) -> list[TextTable]:
        raise NotImplementedError

    def to_frame(self) -> DataFrame:
        """Its figures as a pandas DataFrame. An interval is two columns, whose names end in `_low` and `_high`."""
        return pandas().DataFrame(list(self._frame_rows()))

    def __str__(self) -> str:
        return as_utf8("\n\n".join("\n".join([table.title, *table.lines()]) for table in self.tables()))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {shortened(self._headline(), 160)}>"

    def _repr_html_(self) -> str:
        return as_html(self.tables())

    def _headline(self) -> str:
        raise NotImplementedError

    def _frame_rows(self) -> Iterable[dict[str, Any]]:
        raise NotImplementedError


def as_html(tables: Sequence[TextTable], with_style: bool = True) -> str:
    """Users' text stays text: it is escaped, and a notebook reads no `$` in it as mathematics."""
    return as_utf8(_template().render(tables=tables, with_style=with_style))


@cache
def _template() -> Any:
    import jinja2

    loader = jinja2.PackageLoader(__package__, ".")
    return jinja2.Environment(loader=loader, autoescape=True).get_template("tables.html")
