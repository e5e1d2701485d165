"""A table as plain data, to store it or to set it up by hand."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Annotated, Any, ClassVar

from pydantic import Field

from sellsword.kernel.bits import as_bits, listed
from sellsword.kernel.table import NONE, Status
from sellsword.support.checks import InputError, Model, Seed, between, one_of

FORMAT = 1

Seat = Annotated[int, between(0, 62)]


def names_of(members: Iterable[Any]) -> tuple[str, ...]:
    """What people call the members of an enum."""
    return tuple(member.name.lower().replace("_", " ") for member in members)


def name_or_none(names: Sequence[str], number: int) -> str | None:
    return None if number == NONE else names[number]


def number_or_none(names: Sequence[str], name: str | None) -> int:
    return NONE if name is None else names.index(name)


STATUSES = names_of(Status)


class Position(Model):
    """The fields that all games share. A game subclasses this, and extends `read` and `write`."""

    format: Annotated[int, between(1, FORMAT)] = FORMAT
    game: str
    version: Annotated[int, between(0, 10**6)] | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    rng: Seed = 0
    steps: Annotated[int, between(0, 10**9)] = 0
    status: Annotated[str, one_of("status", STATUSES)] = "running"
    winners: tuple[Seat, ...] = ()
    seat: Seat = 0

    per_seat: ClassVar[tuple[str, ...]] = ()  # Fields that are left out, or have an entry for each seat.

    @classmethod
    def read(cls, table: Any) -> dict[str, Any]:
        return {
            "rng": int(table.rng),
            "steps": int(table.steps),
            "status": STATUSES[table.status],
            "winners": listed(table.winners),
            "seat": int(table.seat),
        }

    @classmethod
    def in_order(cls, fields: Mapping[str, Any]) -> dict[str, Any]:
        return {name: fields[name] for name in cls.model_fields if name in fields}

    def write(self, table: Any) -> None:
        """Fill a blank table that has its options, or raise `InputError`."""
        require_seats(table, self.seat, *self.winners)
        for name in self.per_seat:
            require_one_each(table, name, getattr(self, name))
        require(self.status != "running" or self.steps < table.max_steps, "steps must be below max_steps")
        require(
            self.status in ("finished", "forfeited") or not self.winners, "only an ended game has winners"
        )
        table.rng, table.steps, table.seat = self.rng, self.steps, self.seat
        table.status, table.winners = STATUSES.index(self.status), as_bits(self.winners)


def require(holds: object, problem: str) -> None:
    if not holds:
        raise InputError(f"position: {problem}")


def require_seats(table: Any, *seats: int | None) -> None:
    for seat in seats:
        require(seat is None or seat < table.num_players, f"no seat {seat} at a table of {table.num_players}")


def require_one_each(table: Any, name: str, entries: Sized) -> None:
    problem = f"{name} has {len(entries)} entries, and num_players is {table.num_players}"
    require(len(entries) in (0, table.num_players), problem)
