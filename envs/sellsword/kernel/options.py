"""What a caller may choose about a game before it is dealt."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import Field, field_validator, model_validator

from sellsword.support.checks import InputError, Model, between, integer, is_list, list_depth, whole


class Options(Model):
    """What a caller may choose about a game. A game subclasses this to set `seats`, and to add its own."""

    seats: ClassVar[range] = range(2, 5)
    # Options that are seldom changed. A game's own `configure` writes them, and files name only those that are.
    dials: ClassVar[tuple[str, ...]] = ()
    # Options that list a different name for each seat, or are None. The browser's form asks for them by the seats.
    by_seat: ClassVar[tuple[str, ...]] = ()

    num_players: int = Field(4, validate_default=True, description="how many seats")
    max_steps: Annotated[int, between(1, 10**9)] = Field(
        2000, description="decisions after which the game is truncated"
    )

    @model_validator(mode="before")
    @classmethod
    def _reset_dials(cls, data: Any) -> Any:
        """TOML has no None."""
        if not isinstance(data, dict):
            return data
        return {
            name: value for name, value in data.items() if name not in cls.dials or str(value) != "default"
        }

    @field_validator("num_players", mode="before")
    @classmethod
    def _fit_the_table(cls, num_players: object) -> int:
        return integer(whole(num_players), "", cls.seats[0], cls.seats[-1])

    def __hash__(self) -> int:
        return hash(tuple(value for value in vars(self).values() if isinstance(value, int | float | str)))

    def configure(self, table: Any) -> None:
        """Write the options into a blank table. Numbers and flags, but no dials, go to the fields of their names."""
        for name, value in self:
            if isinstance(value, int | float) and name not in self.dials:
                if name not in table.dtype.names:
                    raise InputError(f"the option {name} needs a field of that name in the game's table")
                table[name] = value

    def plain(self) -> dict[str, Any]:
        """The options as files hold them: without the dials that are at their defaults."""
        fields = type(self).model_fields
        untouched = {name for name in self.dials if getattr(self, name) == fields[name].default}
        return self.model_dump(mode="json", exclude=untouched)

    def complete(self) -> dict[str, Any]:
        """All the options as plain data, the dials included."""
        return self.model_dump(mode="json")

    @classmethod
    def spread(cls, options: Mapping[str, Any], tables: int) -> list[dict[str, Any]]:
        """One set of options, or one per table if any option has a value for each."""
        varying = {name: values for name, values in options.items() if cls._varies(name, values)}
        for name, values in varying.items():
            if len(values) != tables:
                raise InputError(f"{name} has {len(values)} values, for {tables} tables")
        return [
            {**options, **{name: values[table] for name, values in varying.items()}}
            for table in range(tables if varying else 1)
        ]

    @classmethod
    def _varies(cls, name: str, value: Any) -> bool:
        if name not in cls.model_fields or not is_list(value):
            return False
        depth = list_depth(cls.model_fields[name].annotation)
        return _depth(value) > depth or (depth == 1 and any(item is None for item in value))


def _depth(value: Any) -> int:
    return 1 + max(map(_depth, value), default=0) if is_list(value) else 0
