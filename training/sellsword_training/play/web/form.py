"""The form that starts a game: which of a game's options it offers, and what comes back from it."""

from collections.abc import Iterator, Mapping
from types import NoneType
from typing import Any, NamedTuple, get_args

import numpy as np

from sellsword.kernel.options import Options
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import (
    MAX_SEED,
    InputError,
    Model,
    list_depth,
    names_in,
    quote,
    takes_a_number,
    whole,
)
from sellsword.support.wording import sentence


class Form(Model):
    seats: tuple[str, ...]  # `human`, or an agent of the lobby's.
    hints: str | None = None
    # As they were typed. One that is by seat has a name for each, or "" to leave it to chance.
    options: dict[str, str | bool | tuple[str, ...]] = {}  # noqa: RUF012 (pydantic copies it)
    seed: str | int | None = None


class Field(NamedTuple):
    name: str
    kind: str  # `flag`, `number`, `name`, `names`, `by seat`, or `fixed`.
    value: Any
    default: Any
    may_be_empty: bool
    names: list[str]
    description: str


def fields_of(options: Options, typed: Mapping[str, Any]) -> Iterator[Field]:
    """Free text could name a file, so an option of that kind stays as the command has it."""
    values = options.complete() | dict(typed)
    for name, field in type(options).model_fields.items():
        value, names = getattr(options, name), names_in(field.rebuild_annotation())
        if isinstance(value, bool):
            kind = "flag"
        elif isinstance(value, dict):
            kind = "fixed"
        elif takes_a_number(field.annotation):
            kind = "number"
        elif name in options.by_seat:
            kind = "by seat"
        else:
            kind = {0: "name", 1: "names"}.get(list_depth(field.annotation), "fixed") if names else "fixed"
        if name != "num_players":  # The seats say that.
            may_be_empty, description = NoneType in get_args(field.annotation), field.description or ""
            yield Field(
                name, kind, values[name], field.default, may_be_empty, names, description.replace("`", "")
            )


def seed_in(form: Form) -> int | None:
    seed = whole(form.seed)
    if seed is None or (isinstance(seed, int) and 0 <= seed <= MAX_SEED):
        return seed
    limit = f"up to {MAX_SEED:,}" if isinstance(seed, int) and seed > 0 else "from 0 up"
    raise InputError(f"Seed: must be a whole number {limit}, not {quote(form.seed)}.")


def options_in(form: Form, spec: GameSpec, commanded: Options, seed: int) -> Options:
    """What a form doesn't name is as the command has it. `seed` settles what is left to chance."""
    fields = {field.name: field for field in fields_of(commanded, {}) if field.kind != "fixed"}
    options = commanded.plain() | {"num_players": len(form.seats)}
    for name, value in form.options.items():
        if name not in fields:
            raise InputError(f"The form has no option {quote(name)}.")
        if isinstance(value, tuple):
            options[name] = _for_each_seat(fields[name], value, seed)
        elif fields[name].kind in ("names", "by seat") and value:
            options[name] = [part.strip() for part in str(value).split(",")]
        else:
            options[name] = None if value == "" else value
    try:
        return spec.options.parse(options, "")
    except InputError as error:
        words = (
            str(error)
            .replace("an integer", "a whole number")
            .replace("the str ", "")
            .replace("the float ", "")
        )
        raise InputError(sentence(words.replace("_", " ").removesuffix("."))) from None


def _for_each_seat(field: Field, chosen: tuple[str, ...], seed: int) -> list[str] | None:
    for name in filter(None, chosen):
        if chosen.count(name) > 1:
            raise InputError(f"{name.title()} can have only one seat.")
    free = [name for name in field.names if name not in chosen]
    np.random.default_rng(seed).shuffle(free)
    return [name or (free.pop() if free else "") for name in chosen] if any(chosen) else None
