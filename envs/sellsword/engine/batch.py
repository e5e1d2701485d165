"""Many tables, stepped together in compiled code."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sellsword.engine import loops
from sellsword.engine.registry import find_game
from sellsword.engine.state import State, copy_tables
from sellsword.engine.tables import Tables
from sellsword.engine.threads import MAX_THREADS
from sellsword.kernel.options import Options
from sellsword.kernel.spec import GameSpec, Move
from sellsword.kernel.table import Table
from sellsword.support.arrays import Array, integers
from sellsword.support.checks import InputError, deal_seed, integer, is_list, seed_or_random

MAX_TABLES = 1_000_000


class Batch(Tables):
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
        spec = find_game(game)
        self.num_tables = size = integer(num_tables, "the number of tables", 1, MAX_TABLES)
        self.threads = integer(threads, "threads", 1, MAX_THREADS)
        seed = seed_or_random(seed)
        super().__init__(spec, np.zeros(size, spec.dtype))
        self.seeds = np.zeros(size, np.uint64)
        self.rewards = np.zeros((size, spec.max_players), np.float32)
        self.terminated = np.zeros(size, np.bool_)
        self.truncated = np.zeros(size, np.bool_)
        self._seeds, self._outcome = self.seeds, (self.rewards, self.terminated, self.truncated)
        self._finals = np.zeros(size, spec.dtype)
        self._everywhere = {cause: np.full(size, cause.value) for cause in loops.Cause}
        self._options: dict[str, Any] = {}
        self._variants: list[Options] = []
        self.set_options(**options)
        self.reset(seed)

    def __repr__(self) -> str:
        return f"<Batch: {len(self):,} tables of {self.spec.id}>"

    @property
    def num_players(self) -> Array:
        """The number of seats at each table."""
        return self._tables["num_players"].copy()

    @property
    def num_legal(self) -> Array:
        """The number of legal actions at each table."""
        return self._tables["offered"].copy()

    @property
    def table_bytes(self) -> Array:
        """A row for each game in play, hidden cards included. It is the batch's own memory, and read-only."""
        rows = np.ndarray((len(self), self.spec.dtype.itemsize), np.uint8, self._tables)
        rows.flags.writeable = False
        return rows

    def set_options(self, **options: Any) -> None:
        """Change these options for the games that are dealt from now on. The others stay."""
        with self.lock:
            wanted = self.spec.options.spread(self._options | options, len(self))
            distinct = {repr(one): one for one in wanted}
            parsed = {key: self.spec.parse_options(one) for key, one in distinct.items()}
            numbers = dict(zip(parsed, self._add_variants(list(parsed.values())), strict=True))
            self._next_variants = np.resize([numbers[repr(one)] for one in wanted], len(self))
            self._options |= options

    def reset(self, seeds: int | Sequence[int] | Array | None = None, where: ArrayLike | None = None) -> None:
        """Deal new games. With one seed per table, each is the game that `new_game` deals from its seed."""
        rows = self._rows(where)
        with self.lock:
            self._seeds[rows] = self._seed_per_table(seeds)[rows]
            self._step(rows, np.full(len(self), loops.DEAL))

    def start_from(self, games: Mapping[int, State]) -> None:
        """Put a copy of a running game on each of these tables. The games after it are dealt as usual."""
        rows = [self._row(table) for table in games]
        if any(game.is_over or game.spec.dtype != self.spec.dtype for game in games.values()):
            raise InputError(f"a table can start only from a running game of {self.spec.id}")
        with self.lock:
            variants = self._add_variants([game.options for game in games.values()])
            for row, game, variant in zip(rows, games.values(), variants, strict=True):
                self._tables[row] = game._tables[0]
                self._tables["variant"][row] = variant
            self.show()

    def step(self, actions: ArrayLike, where: ArrayLike | None = None) -> None:
        """Play one action at every table, or at those `where` is true. If one is illegal, none is played."""
        rows, given = self._rows(where), integers(actions, "actions", len(self)).copy()
        with self.lock:
            self.refuse_illegal(given, rows)
            self._step(rows, given.astype(np.int64, copy=False))

    def forfeit(self, where: ArrayLike) -> None:
        """A step that ends the games `where` is true, as the worst loss for the seat to act."""
        self._step(self._rows(where), self._everywhere[loops.Cause.FORFEIT])

    def begin_step(self) -> None:
        for of_last_step in self._outcome:
            of_last_step.fill(0)

    def settle(self, rows: Array, cause: loops.Cause = loops.Cause.RULES) -> None:
        """As part of the last step, end these games and deal the next. A table's first ending is its outcome."""
        self._play(self._all_rows[rows], self._everywhere[cause])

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
        return self._observe(self._finals, self._ended_rows(), seats)

    def final_winners(self) -> Array:
        """A bit for each seat that won the game that the last step ended, at each table where one did."""
        winners: Array = self._finals["winners"][self._ended_rows()]
        return winners

    def final_steps(self) -> Array:
        """The length of each game that the last step ended."""
        steps: Array = self._finals["steps"][self._ended_rows()]
        return steps

    def progress(self, final: bool = False) -> Array:
        """The game's measure of progress at each table. `final` reads the games that just ended instead."""
        progress = np.zeros(len(self), np.float32)
        with self.lock:
            rows, tables = (self._ended_rows(), self._finals) if final else (self._all_rows, self._tables)
            self.spec.compiled(loops.measure_progress)(rows, tables, progress)
        return progress

    def stages(self) -> Array:
        """The stage that the game at each table has reached, such as its round."""
        stages = np.zeros(len(self), np.int64)
        self.turns().run(loops.read_stages, stages)
        return stages

    def state_dict(self) -> tuple[dict[str, Array], list[dict[str, Any]]]:
        """A copy of the games in progress as plain arrays by field, and the options that they play."""
        with self.lock:
            arrays = {name: self._tables[name].copy() for name in self.spec.fields}
            arrays["batch.game"] = np.array(list(self.spec.id.encode()), np.uint8)
            arrays["batch.seeds"] = self._seeds.copy()
            arrays["batch.next_variants"] = self._next_variants.copy()
            return arrays, [variant.plain() for variant in self._variants]

    def load_state_dict(self, arrays: Mapping[str, Array], variants: Sequence[Mapping[str, Any]]) -> None:
        """Go on from a `state_dict`. Its values are trusted: keep them under a checksum.

        A field that the table has gained since then gets its default.
        """
        self._check_fit(arrays, len(variants))
        parsed = [self.spec.parse_options(variant) for variant in variants]
        with self.lock:
            self._know_variants(parsed)
            self._next_variants = arrays["batch.next_variants"].astype(np.int64)
            plain = [variant.complete() for variant in parsed]
            self._options = {name: [plain[one][name] for one in self._next_variants] for name in plain[0]}
            self._seeds[:] = arrays["batch.seeds"]
            self._tables[:] = self._blanks[arrays["variant"]]
            for name in arrays.keys() & self.spec.fields:
                self._tables[name] = arrays[name]
            self.begin_step()
            self.show()

    def _check_fit(self, arrays: Mapping[str, Array], variants: int) -> None:
        game = (
            bytes(arrays["batch.game"]).decode(errors="replace") if "batch.game" in arrays else self.spec.id
        )
        if game != self.spec.id:
            raise InputError(f"the state is of {game}, and this batch plays {self.spec.id}")
        shapes = {name: self._tables[name].shape for name in self.spec.fields}
        shapes |= dict.fromkeys(["batch.seeds", "batch.next_variants"], self._all_rows.shape)
        if missing := {"batch.seeds", "batch.next_variants", *Table.__annotations__} - arrays.keys():
            raise InputError(f"the state lacks {', '.join(sorted(missing))}")
        if (saved := len(arrays["batch.seeds"])) != len(self):
            raise InputError(f"the state has {saved:,} tables, and this batch has {len(self):,}")
        for name in sorted(arrays.keys() - {"batch.game"}):
            if np.shape(arrays[name]) != shapes.get(name):
                raise InputError(
                    f"the state is not of {self.spec.id}, whose table has no such field as its {name}"
                )
        for name in ("variant", "batch.next_variants"):
            if not np.isin(integers(arrays[name], name, len(self)), range(variants)).all():
                raise InputError(
                    f"the state plays more sets of options than the {variants} that came with it"
                )

    def _step(self, rows: Array, actions: Array) -> None:
        with self.lock:
            self.begin_step()
            self._play(rows, actions)

    def _play(self, rows: Array, actions: Array) -> None:
        with self.lock:
            dealing = self._blanks, self._next_variants, self._seeds
            self.run(loops.step_tables, rows, actions, self._finals, *dealing, *self._outcome, shared=True)

    def _observe(self, tables: Array, rows: Array, seats: ArrayLike) -> Array:
        viewers = integers(seats, "seats", len(self))[rows].astype(np.int64)
        observations = np.empty((len(rows), self.spec.layout.size), np.float32)
        with self.lock:
            records = self.spec.layout.records(observations)
            if not self.spec.compiled(loops.observe_seats)(rows, tables, viewers, records):
                raise InputError("seats must be from 0 to one less than each table's num_players")
        return observations

    def _add_variants(self, wanted: Sequence[Options]) -> list[int]:
        """The number of each of these sets of options, among all that the batch has played."""
        self._know_variants(list(dict.fromkeys([*self._variants, *wanted])))
        numbers = {variant: number for number, variant in enumerate(self._variants)}
        return [numbers[variant] for variant in wanted]

    def _know_variants(self, variants: list[Options]) -> None:
        blanks = np.zeros(len(variants), self.spec.dtype)
        for number, variant in enumerate(variants):
            blanks[number] = self.spec.blank(variant)[0]
        blanks["variant"] = np.arange(len(variants))
        self._variants, self._blanks = variants, blanks

    def _seed_per_table(self, seeds: Any) -> Array:
        if is_list(seeds):
            return integers(np.array([deal_seed(seed) for seed in seeds], np.uint64), "seeds", len(self))
        return np.random.SeedSequence(seed_or_random(seeds)).generate_state(len(self), np.uint64)

    def _ended_rows(self) -> Array:
        _, terminated, truncated = self._outcome
        rows: Array = (terminated | truncated).nonzero()[0]
        return rows

    def _row(self, table: object) -> int:
        return integer(table, "table", 0, len(self) - 1)

    def _state(self, tables: Array, row: int, history: Sequence[Move] = ()) -> State:
        with self.lock:
            options = self._variants[tables["variant"][row]]
            return State(self.spec, options, copy_tables(tables[row : row + 1]), None, history)
