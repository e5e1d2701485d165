"""Imagined tables, which a seat can't tell from the real one. They advance as one batch."""

from collections.abc import Sequence
from typing import Self, cast

import numpy as np

from sellsword.engine import flow
from sellsword.engine.history import as_seen
from sellsword.engine.turns import Turns
from sellsword.kernel.chance import scramble
from sellsword.kernel.jit.compiler import rule
from sellsword.kernel.record import record_dtype
from sellsword.kernel.spec import GameSpec
from sellsword.kernel.table import NONE, Table, is_over
from sellsword.support.arrays import Array

# The `viewer` imagines the world, and the `payoff` is its own. `choices` counts the legal actions: 0 at the end.
_FACTS = record_dtype(
    [
        *((name, np.int64) for name in ("viewer", "seat", "num_players", "choices", "stage")),
        *((name, np.float64) for name in ("progress", "payoff")),
    ]
)


class Worlds:
    """`log` has the last moves of each world, as codes. It has no columns if no network reads them."""

    def __init__(self, spec: GameSpec, tables: Array, rows: Array, seeds: Array, log: Array) -> None:
        """A world for each of `rows`, with all that the seat to act can't see dealt anew from its seed."""
        self.spec, self._log = spec, log
        self._tables, self.facts = np.empty(len(rows), spec.dtype), np.empty(len(rows), _FACTS)
        spec.compiled(imagine_worlds)(rows, tables, seeds, self._tables, self.facts)

    @classmethod
    def of(cls, batches: Sequence[Turns], history: int) -> Self:
        """A world for each turn. Nothing else here sees the true tables."""
        spec, tables, logs = batches[0].spec, [], []
        for turns in batches:
            own, facts = np.empty(len(turns), spec.dtype), np.empty(len(turns), _FACTS)
            turns.run(imagine_worlds, np.zeros(len(turns), np.uint64), own, facts)
            tables.append(own.tobytes())
            logs.append(
                as_codes(spec, turns.history(history), facts) if history else np.zeros((len(own), 0), int)
            )
        joined, log = np.frombuffer(bytearray().join(tables), spec.dtype), np.concatenate(logs)
        return cls(spec, joined, np.arange(len(log)), np.zeros(len(log), np.uint64), log)

    def __len__(self) -> int:
        return len(self.facts)

    def dealt_anew(self, rows: Array, seeds: Array) -> "Worlds":
        return Worlds(self.spec, self._tables, rows, seeds, self._log[rows])

    def play(self, rows: Array, actions: Array) -> None:
        """A legal action at each of `rows`."""
        if self._log.size:
            codes = self.facts["seat"][rows] * len(self.spec.actions) + actions
            self._log[rows] = np.column_stack([self._log[rows, 1:], codes])
        self.spec.compiled(play_in_worlds)(rows, self._tables, actions, self.facts)

    def rewind(self, moves: Array) -> Array:
        """Take back some of each world's last `moves`, which are codes. Returns how many."""
        undone = np.empty(len(self), np.int64)
        seats, actions = np.divmod(moves, len(self.spec.actions))
        firsts = (moves == NONE).sum(axis=1)
        self.spec.compiled(rewind_worlds)(self._tables, seats, actions, firsts, self.facts, undone)
        columns = np.arange(-self._log.shape[1], 0) + moves.shape[1] - undone[:, None]
        self._log = np.where(columns < 0, NONE, np.take_along_axis(moves, columns.clip(0), axis=1))
        return undone

    def offers(self, rows: Array, seats: Array, actions: Array) -> Array:
        """Whether each of `seats` is to act at its row, and may take that action."""
        offered: Array = (self.facts["seat"][rows] == seats) & (
            self._tables["is_offered"][rows, actions] != 0
        )
        return offered

    def show(self, rows: Array) -> tuple[Array, Array, Array | None]:
        """The observations, masks and histories of the seats that are to act at `rows`."""
        spec = self.spec
        observations = np.empty((len(rows), spec.layout.size), np.float32)
        masks = np.empty((len(rows), len(spec.actions)), np.int8)
        spec.compiled(show_worlds)(rows, self._tables, spec.layout.records(observations), masks)
        if not self._log.size:
            return observations, masks, None
        facts = self.facts[rows]
        return observations, masks, as_seen(spec, self._log[rows], facts["seat"], facts["num_players"])


def scrambled(seeds: Array) -> Array:
    """A seed that seems unrelated, for each of `seeds`."""
    return cast(Array, scramble(cast(np.uint64, seeds)))


def as_uniform(seeds: Array) -> Array:
    """A number from 0 to below 1, for each of `seeds`."""
    return cast(Array, (seeds >> np.uint64(11)) / 2**53)


def as_codes(spec: GameSpec, history: Array, facts: Array) -> Array:
    """The histories of the worlds' viewers, with seats counted from seat 0."""
    places, actions = history[..., 0], history[..., 1]
    seats = (facts["viewer"][:, None] + places) % facts["num_players"][:, None]
    return np.where(actions == NONE, NONE, seats * len(spec.actions) + actions)


def imagine_worlds(rows: Array, tables: Array, seeds: Array, worlds: Array, facts: Array) -> None:
    for index, row in enumerate(rows):
        if index and row == rows[index - 1] and seeds[index] == seeds[index - 1]:
            worlds[index] = worlds[index - 1]
        else:
            worlds[index] = tables[row]
            flow.deal_hidden_anew(worlds[index], tables[row].seat, seeds[index])
        facts[index].viewer = tables[row].seat
        _note(worlds[index], facts, index)


def play_in_worlds(rows: Array, worlds: Array, actions: Array, facts: Array) -> None:
    for index, row in enumerate(rows):
        flow.advance(worlds[row], actions[index])
        _note(worlds[row], facts, row)


def rewind_worlds(
    worlds: Array, seats: Array, actions: Array, firsts: Array, facts: Array, undone: Array
) -> None:
    for row, first in enumerate(firsts):
        undone[row] = flow.take_back(worlds[row], seats[row, first:], actions[row, first:])
        _note(worlds[row], facts, row)


def show_worlds(rows: Array, worlds: Array, observations: Array, masks: Array) -> None:
    for index, row in enumerate(rows):
        flow.fill_observation(worlds[row], worlds[row].seat, observations[index])
        flow.fill_mask(worlds[row], masks[index])


@rule
def _note(world: Table, facts: Array, row: int) -> None:
    own = facts[row]
    own.seat, own.num_players, own.choices = world.seat, world.num_players, world.offered
    own.stage, own.progress = flow.stage(world), flow.progress(world)
    own.payoff = flow.payoff(world, own.viewer) if is_over(world) else 0.0
