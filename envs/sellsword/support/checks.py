"""Checks on what users hand in. Compiled code checks no bounds, so every value passes through here first."""

import difflib
import reprlib
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from types import UnionType
from typing import Annotated, Any, ClassVar, Self, TypeGuard, Union, cast, get_args, get_origin

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetCoreSchemaHandler,
    ValidationError,
    model_validator,
)

MAX_SEED = 2**64 - 1

_MOST_NAMES_LISTED = 64  # Enough for all the settings of a recipe.
_QUOTER = reprlib.Repr()
_QUOTER.maxstring = _QUOTER.maxother = 100


class InputError(ValueError):
    """Something that the caller handed in is wrong. Nothing was changed."""


def quote(value: object) -> str:
    """`value` for an error message: short, and on one line."""
    return " ".join(_QUOTER.repr(value).split())


def unknown(what: str, name: object, valid: Collection[str]) -> InputError:
    close = difflib.get_close_matches(name.lower()[:100], valid, n=1) if isinstance(name, str) else []
    hint = f" Did you mean {close[0]!r}?" if close else ""
    names = list(valid)
    listing = ", ".join(names[:_MOST_NAMES_LISTED]) + (", ..." if len(names) > _MOST_NAMES_LISTED else "")
    return InputError(f"unknown {what} {quote(name)}.{hint} Valid: {listing}")


def choice(value: object, what: str, valid: Collection[str], **aliases: str) -> str:
    """One of `valid`, given in any letter case."""
    if isinstance(value, str):
        name = value.strip().lower()
        if name in valid or name in aliases:
            return aliases.get(name, name)
    raise unknown(what, value, valid)


def integer(value: object, what: str, low: int, high: int) -> int:
    if type(value) is int and low <= value <= high:  # Nearly always, and on every step.
        return value
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        found = f"the {type(value).__name__} {quote(value)}"
        raise InputError(f"{what} must be an integer from {low:,} to {high:,}, not {found}".lstrip())
    if not low <= value <= high:
        raise InputError(f"{what} must be from {low:,} to {high:,}, not {quote(int(value))}".lstrip())
    return int(value)


def fraction(value: object, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float | np.number) or not 0 <= value <= 1:
        raise InputError(f"{what} must be a number from 0 to 1, not {quote(value)}")
    return float(value)


def is_list(value: object) -> TypeGuard[Sequence[Any]]:
    """Any sequence counts, such as a configuration library's, but not text."""
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence) and not isinstance(value, str | bytes | bytearray)


def as_list(value: Any) -> list[Any]:
    """One value, where a list may stand, is a list of one."""
    return list(value) if is_list(value) else [value]


def list_depth(annotation: object) -> int:
    """How deep the lists of a type go: 0 for `int`, and 1 for `list[int] | None`."""
    kind = get_origin(annotation) or annotation
    if isinstance(kind, type) and issubclass(kind, Mapping | str | bytes):
        return 0
    inside = max(map(list_depth, get_args(annotation)), default=0)
    return inside + (isinstance(kind, type) and issubclass(kind, Collection))


def takes_a_list(annotation: object) -> bool:
    return list_depth(annotation) > 0


def takes_a_number(annotation: object) -> bool:
    """Whether a type is a number, such as `float`, or `Annotated[int, ...] | None`."""
    is_simple = get_origin(annotation) in (Annotated, Union, UnionType)
    return annotation in (int, float) or (is_simple and any(map(takes_a_number, get_args(annotation))))


def any_seed(seed: object) -> int:
    """A whole number from 0 up, of any size."""
    is_huge = isinstance(seed, int) and seed > MAX_SEED
    return cast(int, seed) if is_huge else integer(seed, "seed", 0, MAX_SEED)


def deal_seed(seed: object) -> int:
    """A deal's seed has 64 bits. A larger one is hashed down to that."""
    number = any_seed(seed)
    return (
        number if number <= MAX_SEED else int(np.random.SeedSequence(number).generate_state(1, np.uint64)[0])
    )


def seed_or_random(seed: object) -> int:
    return int(np.random.default_rng().integers(2**63)) if seed is None else deal_seed(seed)


def whole(value: object) -> object:
    """A count as an int, if it is one. People write 1000000, 1e6 or 1_000_000, and sometimes in quotes."""
    number = value
    if isinstance(value, str):
        with suppress(ValueError):
            number = float(value)
            number = int(value)
    if isinstance(number, float) and number.is_integer() and abs(number) <= 2**53:  # Beyond, digits are lost.
        return int(number)
    return number


def between(low: int, high: int) -> BeforeValidator:
    """Annotates a model's field as a whole number in a range."""
    return BeforeValidator(lambda value: integer(whole(value), "", low, high))


def one_of(what: str, valid: Collection[str], **aliases: str) -> BeforeValidator:
    """Annotates a model's field as a name."""
    return BeforeValidator(partial(choice, what=what, valid=valid, **aliases))


def names_in(annotation: object) -> list[str]:
    """The names that a type allows, by `one_of` or as a `Literal`. Those of a list's items count too."""
    if isinstance(annotation, BeforeValidator):
        return list(getattr(annotation.func, "keywords", {}).get("valid", ()))
    if isinstance(annotation, str):
        return [annotation]
    return [name for part in get_args(annotation) for name in names_in(part)]


Seed = Annotated[int, between(0, MAX_SEED)]


def check_format(data: object, what: str, newest: int) -> None:
    """Refuse a newer file by its version, before any field of it can confuse the reader."""
    version = data.get("format") if isinstance(data, Mapping) else None
    if isinstance(version, int | float) and version > newest:
        raise InputError(
            f"{what} has format {version}, and this Sellsword reads up to {newest}: upgrade Sellsword"
        )


def plain_containers(data: Any) -> Any:
    """The data with lists and dicts in the place of other containers, such as a configuration library's."""
    if isinstance(data, Mapping):
        return {key: plain_containers(value) for key, value in data.items()}
    return [*map(plain_containers, data)] if is_list(data) and not isinstance(data, range) else data


def _failing_fast(schema: Any) -> Any:
    """Only the first error is told. One for each entry of a long, wrong list would take gigabytes."""
    if isinstance(schema, dict) and schema.get("type") in ("list", "tuple"):
        schema["fail_fast"] = True
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        _failing_fast(part)
    return schema


class Model(BaseModel):
    """Plain data from a user, checked on the way in."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    newest_format: ClassVar[int] = 0  # If the data is stored, with a `format` field.

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, Mapping) else ():
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return data

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> Any:
        return _failing_fast(handler(source))

    @classmethod
    def parse(cls, data: object, what: str) -> Self:
        if cls.newest_format:
            check_format(data, what, cls.newest_format)
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            if first["type"] == "value_error":
                problem = str(first["ctx"]["error"])
            elif first["type"] == "missing":
                problem = "is missing"
            else:
                problem = f"{first['msg'].replace('Input should', 'must')}, not {quote(first['input'])}"
            place = ".".join(str(part) for part in first["loc"])
            raise InputError(": ".join(filter(None, [what, place, problem]))) from None
