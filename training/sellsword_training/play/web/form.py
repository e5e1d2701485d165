"""The form that starts a game: which of a game's options it offers, and what comes back from it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sellsword.kernel.options import Options
from sellsword.support.checks import InputError, Model, Seed, list_depth, names_in, quote, takes_a_number


class Form(Model):
    seats: tuple[str, ...]  # `human`, or an agent of the lobby's.
    hints: str | None = None
    options: dict[str, str | bool] = {}  # noqa: RUF012 (pydantic copies it)
    seed: Seed | None = None


class Field(NamedTuple):
    name: str
    kind: str  # `flag`, `number`, `name`, `names`, or `fixed`.
    value: Any
    names: list[str]
    description: str


def fields_of(options: Options) -> Iterator[Field]:
    """Free text could name a file, so an option of that kind stays as the command has it."""
    values = options.complete()
    for name, field in type(options).model_fields.items():
        value, names = values[name], names_in(field.rebuild_annotation())
        if isinstance(value, bool):
            kind = "flag"
        elif isinstance(value, dict):
            kind = "fixed"
        elif takes_a_number(field.annotation):
            kind = "number"
        else:
            kind = {0: "name", 1: "names"}.get(list_depth(field.annotation), "fixed") if names else "fixed"
        if name != "num_players":  # The seats say that.
            yield Field(name, kind, value, names, (field.description or "").replace("`", ""))


def options_in(form: Form, defaults: Options) -> dict[str, Any]:
    """The options that a form asks for, not yet checked by the game."""
    kinds = {field.name: field.kind for field in fields_of(defaults) if field.kind != "fixed"}
    options = defaults.plain() | {"num_players": len(form.seats)}
    for name, value in form.options.items():
        if name not in kinds:
            raise InputError(f"the form has no option {quote(name)}")
        is_list = kinds[name] == "names"
        options[name] = (
            ([part.strip() for part in str(value).split(",")] if is_list else value) if value != "" else None
        )
    return options
