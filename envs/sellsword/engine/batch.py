"""Many tables, stepped together in compiled code."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sellsword.engine import loops
from sellsword.engine.registry import find_game
from sellsword.engine.state import IllegalActionError, State, copy_tables
from sellsword.engine.threads import MAX_THREADS, share_rows
from sellsword.engine.turn import Turns
from sellsword.kernel.options import Options
from sellsword.kernel.spec import GameSpec, Move
from sellsword.support.arrays import Array, booleans, integers
from sellsword.support.checks import MAX_SEED, InputError, integer, is_list, seed_or_random

MAX_TABLES = 1_000_000


class Batch:
    """Many tables of one game, with all their seats. An option may be a list with one value per table.

    The arrays below are **reused** by every step: copy what you keep.

    - `observations`, `masks`, `seats`: for the seat to act at each table.
    - `rewards` (a column for each seat that the game can have), `terminated`, `truncated`: of the last step.
    - `seeds`: the seed of the game now being played at each table.

    A table whose game ends restarts at once. `final_game` reads the ended game until the next step.
    """

    def __init__(
        self, game: str | GameSpec, num_tables: int, seed: int | None = None, threads: int = 1, **options: Any
    ) -> None:
        self.spec = find_game(game)
        self.num_tables = integer(num_tables, "the number of tables", 1, MAX_TABLES)
        self.threads = integer(threads, "threads", 1, MAX_THREADS)
        seed = seed_or_random(seed)
        self._variants: list[Options] = []
        self.set_options(**options)

        size = self.num_tables
        self.observations = np.zeros((size, self.spec.layout.size), np.float32)
        self.masks = np.zeros((size, len(self.spec.actions)), np.int8)
        self.seats = np.zeros(size, np.int64)
        self.rewards = np.zeros((size, self.spec.max_players), np.float32)
        self.terminated = np.zeros(size, np.bool_)
        self.truncated = np.zeros(size, np.bool_)
        self.seeds = np.zeros(size, np.uint64)
        self._tables = np.zeros(size, self.spec.dtype)
        self._finals = np.zeros(size, self.spec.dtype)
        self._all_rows = np.arange(size)
        self.reset(seed)

    def __len__(self) -> int:
        return self.num_tables

    @property
    def num_players(self) -> Array:
        return self._tables["num_players"].copy()

    @property
    def num_legal(self) -> Array:
        return self._tables["offered"].copy()

    def set_options(self, **options: Any) -> None:
        """Choose the options of the games that are dealt from now on."""
        wanted = self.spec.options.spread(options, self.num_tables)
        distinct = {repr(one): one for one in wanted}
        parsed = {key: self.spec.parse_options(one) for key, one in distinct.items()}
        self._know_variants(list(dict.fromkeys([*self._variants, *parsed.values()])))
        numbers = {variant: number for number, variant in enumerate(self._variants)}
        by_key = {key: numbers[variant] for key, variant in parsed.items()}
        self._next_variants = np.resize([by_key[repr(one)] for one in wanted], self.num_tables)

    def reset(self, seeds: int | Sequence[int] | Array | None = None, where: ArrayLike | None = None) -> None:
        """Deal new games. With one seed per table, each is the game that `new_game` deals from its seed."""
        rows = self._rows(where)
        self.seeds[rows] = self._seed_per_table(seeds)[rows]
        self._run(rows, np.full(self.num_tables, loops.DEAL))

    def step(self, actions: ArrayLike, where: ArrayLike | None = None) -> None:
        """Play one action at every table, or at those `where` is true. If one is illegal, none is played."""
        rows = self._rows(where)
        given = integers(actions, "actions", self.num_tables)
        if not (legal := self.are_legal(given)[rows]).all():
            row = rows[legal.argmin()]
            action = integer(given[row], f"table {row}: action", 0, len(self.spec.actions) - 1)
            raise IllegalActionError(f"table {row}: {self.game(row).refusal(action)}")
        self._run(rows, given.astype(np.int64))

    def are_legal(self, actions: ArrayLike) -> Array:
        """Whether each table's action could be played now."""
        legal = np.empty(self.num_tables, np.bool_)
        checked = integers(actions, "actions", self.num_tables).astype(np.int64)
        self.spec.compiled(loops.check_actions)(self._tables, checked, legal)
        return legal

    def forfeit(self, where: ArrayLike) -> None:
        """A step that ends the games `where` is true, as the worst loss for the seat to act."""
        self._run(self._rows(where), np.full(self.num_tables, loops.FORFEIT))

    def game(self, table: int, history: Sequence[Move] = ()) -> State:
        """A copy of the game being played at a table. A batch keeps no `history`, so pass it if needed."""
        return self._state(self._tables, self._row(table), history)

    def final_game(self, table: int) -> State:
        """A copy of the game that the last step ended at a table."""
        row = self._row(table)
        if not (self.terminated[row] or self.truncated[row]):
            raise InputError(f"the last step ended no game at table {row}")
        return self._state(self._finals, row)

    def observations_of(self, seats: ArrayLike, where: ArrayLike | None = None) -> Array:
        """How `seats`, one per table, see the games in play: a row for each table `where` is true."""
        return self._observe(self._tables, self._rows(where), seats)

    def final_observations(self, seats: ArrayLike) -> Array:
        """How `seats`, one per table, saw the games that the last step ended: a row for each such game."""
        return self._observe(self._finals, np.flatnonzero(self.terminated | self.truncated), seats)

    def progress(self, final: bool = False) -> Array:
        """The game's measure of progress at each table. `final` reads the games that just ended instead."""
        progress = np.zeros(self.num_tables, np.float32)
        rows = np.flatnonzero(self.terminated | self.truncated) if final else self._all_rows
        self.spec.compiled(loops.measure_progress)(rows, self._finals if final else self._tables, progress)
        return progress

    def stages(self) -> Array:
        """The stage that the game at each table has reached, such as its round."""
        stages = np.zeros(self.num_tables, np.int64)
        self.spec.compiled(loops.read_stages)(self._all_rows, self._tables, stages)
        return stages

    def turns(self, where: ArrayLike | None = None) -> Turns:
        """What a built-in agent acts on. It holds until the next step."""
        return Turns(self.spec, self._tables, self._rows(where), self.observations, self.masks)

    def state_dict(self) -> tuple[dict[str, Array], list[dict[str, Any]]]:
        """The games in progress as plain arrays by field, and the options that they play."""
        fields = {name: np.ascontiguousarray(self._tables[name]) for name in self.spec.fields}
        arrays = {**fields, "batch.seeds": self.seeds.copy(), "batch.next_variants": self._next_variants}
        return arrays, [variant.plain() for variant in self._variants]

    def load_state_dict(self, arrays: Mapping[str, Array], variants: Sequence[Mapping[str, Any]]) -> None:
        """Go on from a `state_dict`. The arrays are trusted: keep them under a checksum."""
        self._know_variants([self.spec.parse_options(variant) for variant in variants])
        self._next_variants = arrays["batch.next_variants"].copy()
        self.seeds[:] = arrays["batch.seeds"]
        for name in self.spec.fields:
            self._tables[name] = arrays[name]
        show = self.spec.compiled(loops.show_tables)
        show(
            self._all_rows, self._tables, self.spec.layout.records(self.observations), self.masks, self.seats
        )

    def _run(self, rows: Array, actions: Array) -> None:
        for of_last_step in (self.rewards, self.terminated, self.truncated):
            of_last_step.fill(0)
        share_rows(
            self.spec.compiled(loops.step_tables),
            self.threads,
            rows,
            actions,
            self._tables,
            self._finals,
            self._blanks,
            self._next_variants,
            self.seeds,
            self.spec.layout.records(self.observations),
            self.masks,
            self.seats,
            self.rewards,
            self.terminated,
            self.truncated,
        )

    def _observe(self, tables: Array, rows: Array, seats: ArrayLike) -> Array:
        viewers = integers(seats, "seats", self.num_tables)[rows].astype(np.int64)
        if ((viewers < 0) | (viewers >= tables["num_players"][rows])).any():
            raise InputError("seats must be from 0 to one less than each table's num_players")
        observations = np.empty((len(rows), self.spec.layout.size), np.float32)
        self.spec.compiled(loops.observe_seats)(rows, tables, viewers, self.spec.layout.records(observations))
        return observations

    def _know_variants(self, variants: list[Options]) -> None:
        self._variants = variants
        self._blanks = np.zeros(len(variants), self.spec.dtype)
        for number, variant in enumerate(variants):
            self._blanks[number] = self.spec.blank(variant)[0]
        self._blanks["variant"] = np.arange(len(variants))

    def _seed_per_table(self, seeds: Any) -> Array:
        if is_list(seeds):
            each = np.array([integer(seed, "a seed", 0, MAX_SEED) for seed in seeds], np.uint64)
            return integers(each, "seeds", self.num_tables)
        return np.random.SeedSequence(seed_or_random(seeds)).generate_state(self.num_tables, np.uint64)

    def _rows(self, where: ArrayLike | None) -> Array:
        if where is None:
            return self._all_rows
        return np.flatnonzero(booleans(where, "where", self.num_tables))

    def _row(self, table: object) -> int:
        return integer(table, "table", 0, self.num_tables - 1)

    def _state(self, tables: Array, row: int, history: Sequence[Move] = ()) -> State:
        options = self._variants[tables["variant"][row]]
        return State(self.spec, options, copy_tables(tables[row : row + 1]), None, history)
