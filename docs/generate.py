"""Rewrite the rules and tables in these pages that come from the code: python -m docs.generate"""

import itertools
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from sellsword import rules_text
from sellsword.engine.registry import newest_games
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import Model
from sellsword_training.recipes.recipe import Recipe

FOLDER = Path(__file__).parent


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    header = list(header)
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [header, ["---"] * len(header), *rows])


def settings(model: type[Model]) -> str:
    def default(value: object) -> str:
        return f"`{json.dumps(value)}`" if isinstance(value, str | int | float | tuple | dict) else ""

    fields = model.model_fields.items()
    rows = ((f"`{name}`", default(field.default), field.description) for name, field in fields)
    return table(("Name", "Default", "Meaning"), rows)


def actions(spec: GameSpec) -> str:
    def rows() -> Iterator[tuple[str, str]]:
        for _, run in itertools.groupby(enumerate(spec.actions), key=lambda pair: pair[1].split()[0]):
            numbers, names = zip(*run, strict=True)
            span = f"{numbers[0]} to {numbers[-1]}" if len(numbers) > 1 else str(numbers[0])
            yield span, ", ".join(f"`{name}`" for name in names)

    return table(("Numbers", "Actions"), rows())


def observation(spec: GameSpec) -> str:
    layout = spec.layout
    rows = (
        (layout.slices[name].start, f"`{name}`", " × ".join(map(str, piece.shape)) or 1, piece.meaning)
        for name, piece in layout.pieces.items()
    )
    return f"It has {layout.size} numbers.\n\n" + table(("Start", "Piece", "Shape", "Meaning"), rows)


def pages() -> dict[Path, str]:
    """Each page as it should be. A table stands between `<!-- NAME -->` and `<!-- end -->`."""
    tables = {"training": {"settings": settings(Recipe)}}
    for name, spec in newest_games().items():
        tables[name] = {
            "rules": rules_text(spec) + "\n",
            "options": settings(spec.options),
            "actions": actions(spec),
            "observation": observation(spec),
        }
    rewritten = {}
    for page in (FOLDER / f"{name}.md" for name in tables if (FOLDER / f"{name}.md").exists()):
        own = tables[page.stem]
        rewritten[page] = re.sub(
            r"<!-- (\w+) -->\n.*?<!-- end -->",
            lambda match, own=own: f"<!-- {match[1]} -->\n{own[match[1]]}<!-- end -->",
            page.read_text("utf-8"),
            flags=re.DOTALL,
        )
    return rewritten


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8")
