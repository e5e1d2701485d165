"""pandas, which is imported only when a table is asked for."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from sellsword.kernel.options import Options
from sellsword_training.extras import needing_extra

if TYPE_CHECKING:
    from pandas import DataFrame as DataFrame
else:
    DataFrame = Any


def pandas() -> Any:
    with needing_extra("tables", "a DataFrame"):
        import pandas

    return pandas


def with_bounds(name: str, value: float | None, bounds: tuple[float, float] | None) -> dict[str, float]:
    """A figure and its interval as three columns. What is not known is NaN."""
    figures = zip((name, f"{name}_low", f"{name}_high"), (value, *(bounds or (None, None))), strict=True)
    return {column: float("nan") if figure is None else figure for column, figure in figures}


def beside(ours: Mapping[str, Any], games_own: Mapping[str, Any]) -> dict[str, Any]:
    """The columns of both. One that a game has named like one of ours gets `own_` in front."""
    return {**ours, **{f"own_{name}" if name in ours else name: one for name, one in games_own.items()}}


def options_as_columns(options: Options) -> dict[str, Any]:
    """Every option has a value, since pandas leaves a row without one out of its groups."""
    return {
        name: "default" if value is None else json.dumps(value) if isinstance(value, dict | list) else value
        for name, value in options.complete().items()
    }
