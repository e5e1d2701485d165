"""The contract between a game and the kernel."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np

from sellsword.kernel.canvas import Canvas
from sellsword.kernel.chance import random_below
from sellsword.kernel.jit.compiler import Function, compile_loop, install_hooks, rule
from sellsword.kernel.observation import Layout, Observation
from sellsword.kernel.options import Options
from sellsword.kernel.position import Position
from sellsword.kernel.record import layout_of
from sellsword.kernel.reports import FactNames, Report
from sellsword.kernel.table import Table, field_defaults, offer_at, table_dtype
from sellsword.kernel.tokens import SeatTokens
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, choice, integer, unknown

Facts = dict[str, Any]
"""JSON-ready data by name, such as a view."""
TableRule = Callable[[Any], None]
Rewind = Callable[[Any, Any, Any], int]  # Of a table, and the seats and actions of its last moves.
ActionWords = Callable[[Facts, str], str]
Drawing = Callable[[Facts, Sequence[Facts]], Canvas]
HelpTexts = Mapping[str, str] | Callable[[Any], Mapping[str, str]]

MAX_VERSION = 10**6


class Move(NamedTuple):
    """A seat, and the name of the action that it played."""

    seat: int
    action: str


class Highlight(NamedTuple):
    """A big moment, which the browser makes stand out."""

    title: str
    lines: Sequence[str] = ()
    holds_at: str | None = None  # An event, at whose report the table stays until the person goes on.


@rule
def _no_progress(table: Table) -> float:
    return 0.0


@rule
def _one_stage(table: Table) -> int:
    return 0


@rule
def _no_rewind(table: Table, seats: Array, actions: Array) -> int:
    return 0


@rule
def _random_offer(table: Table) -> int:
    return offer_at(table, random_below(table, table.offered))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GameSpec:
    """All that a game supplies. The functions from `set_up` to `stage` are compiled."""

    name: str
    version: int = 0  # Rises with any change in behaviour.
    cooperative: bool = False
    actions: tuple[str, ...]
    secrets: Mapping[str, str] = field(default_factory=dict)  # An action, and what other seats see of it.
    options: type[Options] = Options
    table: type[Table]
    observation: type[Observation]
    seat_tokens: SeatTokens | None = None  # For a network that reads the seats as a ring.

    set_up: TableRule  # Deal a zeroed table that holds its options.
    offer_actions: TableRule  # Call `offer` for each legal action.
    apply: Callable[[Any, int], None]  # Play a legal action. Call `finish` if it ends the game.
    observe: Callable[[Any, int, Any], None]  # Fill a seat's observation.
    resample: Callable[[Any, int], None]  # Deal anew all that a seat can't see, from its view alone.
    rewind: Rewind | None = None  # Take back some last moves, and say how many.
    heuristic: Callable[[Any], int] | None = None  # A sensible action, from what the acting seat can see.
    progress: Callable[[Any], float] | None = None  # How well a team is doing, for shaping and search.
    stage: Callable[[Any], int] | None = None  # Search stops where this changes; training may pay for it.

    position: type[Position] | None = None
    view: Callable[[Any, int], Facts] | None = None  # What a seat knows, as JSON-ready data.
    describe: Callable[[Facts], str] | None = None  # A view as text.
    outcome: Callable[[Any], Facts] | None = None  # What the game adds to a result.

    # For `game_log`.
    opening: Callable[[Any], Facts] | None = None  # What the deal gave the seats, hidden cards included.
    events: Mapping[str, FactNames] = field(default_factory=dict)  # What the facts of each `report` are.

    # For people. These get views and never the table, so they can't show what is hidden.
    draw: Drawing | None = None  # A view; to show all hands, every seat's.
    draw_narrow: Drawing | None = None  # The same, for a narrow window.
    narrate: Callable[[Facts, Move, Facts], list[str]] | None = None  # A move between two views.
    narrate_report: Callable[[Facts, Report], str] | None = None  # The view before it, and one `report`.
    highlights: Callable[[Facts, Move, Sequence[Report]], list[Highlight]] | None = None  # Its big moments.
    phrase: ActionWords | None = None  # A legal action in a player's words.
    annotate: ActionWords | None = None  # A note on a legal action, or "".
    prompt: Callable[[Facts], str] | None = None  # What the seat to act is asked to decide.

    # Each of these may be a function of a table that holds the options, and is not yet dealt.
    rules_text: str | Callable[[Any], str] | None = None  # For a prompt.
    glossary: HelpTexts = field(default_factory=dict)  # Help by topic, in lower case.
    guide: HelpTexts = field(default_factory=dict)  # How to play: paragraphs, by heading.

    module: str = field(default="", init=False)  # The one that registered it.

    def __post_init__(self) -> None:
        integer(self.version, f"{self.name}: version", 0, MAX_VERSION)
        for name in set(self.options.dials) - self.options.model_fields.keys():
            raise unknown(f"option in the dials of {self.name}:", name, self.options.model_fields)
        if self.seat_tokens:
            self.seat_tokens.check(self.layout, self.actions, self.max_players)
        if self.progress and not self.cooperative:
            raise InputError(
                f"{self.name}: progress is one measure for all seats, so it needs cooperative=True"
            )

    def __repr__(self) -> str:
        return f"<GameSpec {self.id}>"

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def id(self) -> str:
        """Its name with its version, such as `condottiere-v0`."""
        return f"{self.name}-v{self.version}"

    @property
    def reference(self) -> str:
        """A name by which another process can find this game, even a user's own."""
        return f"{self.module or self.apply.__module__}:{self.id}"

    @property
    def title(self) -> str:
        """Its name as people write it."""
        return self.name.replace("_", " ").title()

    @property
    def max_players(self) -> int:
        """The most seats that a table can have."""
        return self.options.seats[-1]

    @property
    def others(self) -> str:
        """The word for the other seats."""
        return "teammates" if self.cooperative else "opponents"

    @cached_property
    def moves(self) -> list[list[Move]]:
        """Every possible move, by seat and action number."""
        return [[Move(seat, action) for action in self.actions] for seat in range(self.max_players)]

    @cached_property
    def layout(self) -> Layout:
        """Its observation's `size` and `pieces`. `layout.split(observations)` gives the pieces by name."""
        return Layout(self.observation)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return table_dtype(self.table, len(self.actions), self._marker)

    @property
    def fields(self) -> list[str]:
        return [name for name in self.dtype.names or () if name != self._marker]

    def parse_options(self, options: Mapping[str, Any]) -> Options:
        """The options, checked and with their defaults."""
        return self.options.parse(options, f"{self.name} options")

    def blank(self, options: Options) -> Array:
        """An array of one table, not yet dealt."""
        tables = np.zeros(1, self.dtype)
        tables[0].cooperative = self.cooperative
        for name, default in field_defaults(self.table).items():
            tables[name] = default
        options.configure(tables[0])
        return tables

    def action_number(self, action: object) -> int:
        """The number of an action that is given by number or by name."""
        if type(action) is int and 0 <= action < len(self.actions):  # Nearly always, and on every step.
            return action
        if isinstance(action, str):
            return self._action_numbers[choice(action, "action", self._action_numbers)]
        return integer(action, "action", 0, len(self.actions) - 1)

    def as_seen(self, move: Move, seat: int) -> Move:
        secret = move.seat != seat and move.action in self.secrets
        return Move(move.seat, self.secrets[move.action]) if secret else move

    @cached_property
    def compiled(self) -> Callable[[Function], Function]:
        """A function that gives one of the engine's loops as native code for this game."""
        return cache(partial(compile_loop, marker=self._marker, title=self.title))

    def position_format(self) -> type[Position]:
        if self.position is None:
            raise InputError(f"{self.name} has no position format")
        return self.position

    def drawing(self) -> Drawing:
        if self.draw is None:
            raise InputError(
                f"{self.name} has no pictures, as its GameSpec has no draw. It can be shown as text"
            )
        return self.draw

    def check_version(self, version: int | None, what: str) -> None:
        if version not in (None, self.version):
            raise InputError(f"{what} is for {self.name}-v{version}, not {self.id}")

    @cached_property
    def _action_numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.actions)}

    @cached_property
    def _marker(self) -> str:
        hooks: dict[str, Function] = {
            "set_up": self.set_up,
            "offer_actions": self.offer_actions,
            "apply": self.apply,
            "observe": self.observe,
            "resample": self.resample,
            "rewind": self.rewind or _no_rewind,
            "heuristic": self.heuristic or _random_offer,
            "progress": self.progress or _no_progress,
            "stage": self.stage or _one_stage,
        }
        shapes = table_dtype(self.table, len(self.actions), "marker"), self.layout.dtype
        return install_hooks(self.name, hooks, str(tuple(map(layout_of, shapes))))
