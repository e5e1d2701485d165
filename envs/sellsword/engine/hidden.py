"""What the seat to act can't see: the other seats' observations. Only training may look."""

import numpy as np

from sellsword.engine import flow
from sellsword.engine.threads import share_rows
from sellsword.kernel.spec import GameSpec
from sellsword.kernel.table import clockwise
from sellsword.support.arrays import Array


def others_observations(spec: GameSpec, tables: Array, columns: Array, threads: int = 1) -> Array:
    """Those `columns` of the other seats' observations, by table and then clockwise. Absent seats are zero."""
    observed = np.zeros((len(tables), spec.max_players - 1, len(columns)), np.float32)

    def observe(rows: Array) -> None:
        spec.compiled(observe_others)(rows, tables, columns, np.empty(1, spec.layout.dtype), observed)

    share_rows(observe, threads, np.arange(len(tables)))
    return observed


def observe_others(rows: Array, tables: Array, columns: Array, scratch: Array, observed: Array) -> None:
    whole = scratch[0]
    for row in rows:
        table = tables[row]
        for places in range(1, table.num_players):
            flow.fill_observation(table, clockwise(table, table.seat, places), whole)
            for index, column in enumerate(columns):
                observed[row, places - 1, index] = whole.vector[column]
