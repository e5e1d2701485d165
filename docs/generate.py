"""Rewrite what comes from the code: the reference's rules, tables and API, and the keywords that editors complete.

python -m docs.generate [--check]
"""

import itertools
import json
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

import typer
from pydantic.fields import FieldInfo

from docs import api
from sellsword import rules_text
from sellsword.engine.registry import newest_games
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import Model
from sellsword.support.importing import is_ours
from sellsword_training.cli import app
from sellsword_training.recipes.recipe import Recipe

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "docs" / "reference"


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    header = list(header)
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [header, ["---"] * len(header), *rows])


def settings(model: type[Model]) -> str:
    def default(value: object) -> str:
        return f"`{json.dumps(value)}`" if isinstance(value, str | int | float | tuple | dict) else ""

    fields = model.model_fields.items()
    rows = ((f"`{name}`", default(field.default), field.description) for name, field in fields)
    return table(("Name", "Default", "Meaning"), rows)


def commands() -> str:
    """What `--help` says of each."""
    group, sections = typer.main.get_command(app), []
    for name, command in group.commands.items():
        context = command.context_class(command, info_name=f"sellsword {name}")
        records = [record for parameter in command.params if (record := parameter.get_help_record(context))]
        rows = [(f"`{flag}`", " ".join(meaning.split()).replace("|", "\\|")) for flag, meaning in records]
        usage = " ".join(["sellsword", name, *command.collect_usage_pieces(context)])
        sections.append(f"## `{name}`\n\n{command.help}\n\n```text\n{usage}\n```\n")
        sections += [table(("Argument", "Meaning"), rows)] if rows else []
    return "\n".join(sections)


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


def keywords(name: str, what: str, groups: dict[str, dict[str, FieldInfo]], more: Iterable[str] = ()) -> str:
    """A module with a `TypedDict` of the fields, whose docstring lists them under each group's heading.

    Their types are open, since a count may be written 1e6, an agent has many forms, and a sweep takes lists.
    """
    lines, keys = [], dict.fromkeys([*(key for fields in groups.values() for key in fields), *more])
    for heading, fields in groups.items():
        lines += ["", heading]
        for key, field in fields.items():
            meaning = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", field.description or "")
            default = "" if field.is_required() else f"={field.default!r}"
            lines += textwrap.wrap(f"- {key}{default}: {meaning}", 104, subsequent_indent="  ")
    docstring = textwrap.indent("\n".join(lines[1:]), "    ").lstrip()
    return (
        f'"""{what}, for editors and `help`. `python -m docs.generate` writes this file."""\n\n'
        "from typing import Any\n\nfrom typing_extensions import TypedDict\n\n\n"
        f"class {name}(TypedDict, total=False, extra_items=Any):  # type: ignore[call-arg]\n"
        f'    """{docstring}\n    """\n\n' + "".join(f"    {key}: Any\n" for key in keys)
    )


def modules() -> dict[Path, str]:
    games = {
        f"The options of {name}:": spec.options.model_fields
        for name, spec in newest_games().items()
        if is_ours(spec.module)
    }
    settings = {
        "The game's options may be given too. The settings, with their defaults:": Recipe.model_fields
    }
    options = [key for fields in games.values() for key in fields]
    return {
        ROOT / "envs/sellsword/support/option_names.py": keywords("GameOptions", "The games' options", games),
        ROOT / "training/sellsword_training/recipes/setting_names.py": keywords(
            "Settings", "A recipe's settings", settings, options
        ),
    }


def pages() -> dict[Path, str]:
    """Each page as it should be. A table stands between `<!-- NAME -->` and `<!-- end -->`."""
    tables = {"settings": {"settings": settings(Recipe)}, "commands": {"commands": commands()}}
    for name, spec in newest_games().items():
        tables[name] = {
            "rules": rules_text(spec) + "\n",
            "options": settings(spec.options),
            "actions": actions(spec),
            "observation": observation(spec),
        }
    rewritten = modules() | {REFERENCE / f"{name}.md": api.page(own) for name, own in api.PAGES.items()}
    for page in (REFERENCE / f"{name}.md" for name in tables if (REFERENCE / f"{name}.md").exists()):
        own = tables[page.stem]
        rewritten[page] = re.sub(
            r"<!-- (\w+) -->\n.*?<!-- end -->",
            lambda match, own=own: f"<!-- {match[1]} -->\n{own[match[1]]}<!-- end -->",
            page.read_text("utf-8"),
            flags=re.DOTALL,
        )
    return rewritten


if __name__ == "__main__":
    stale = {
        page: text for page, text in pages().items() if not page.exists() or page.read_text("utf-8") != text
    }
    if stale and "--check" in sys.argv:
        sys.exit(f"{', '.join(page.name for page in stale)} must be generated again: python -m docs.generate")
    for page, text in stale.items():
        page.write_text(text, "utf-8")
