"""Any framework's graph as a policy. Its inputs and outputs are told apart by shape, and then by name."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from sellsword.agents.networks.onnx.runtime import Graph, Input
from sellsword.engine.history import MAX_HISTORY
from sellsword.kernel.spec import GameSpec
from sellsword.kernel.table import NONE
from sellsword.support.arrays import Array, agree, are_probabilities
from sellsword.support.checks import InputError, integer, quote

METADATA_KEY = "sellsword"

_TRIAL_ROWS = 3
_MOST_FIXED_ROWS = 2**16
_ROUNDING = 0.05  # A quantised graph scales by the whole batch.

# Patterns of an output's name, in lower-case words.
_Q_VALUES = r"\b(q|qs|qf|qvals?|qvalues?|action values?)\b"
_VALUE = r"value|critic|baseline|worth|returns?|utility|\b(v|vf|vals?|vpreds?)\b"
_NO_VALUE = rf"{_Q_VALUES}|entropy|loss|prob|\b(log|logp|std|var|variance|error)\b"
# What an exporter calls an output that nobody has named: a letter, a number, or its last operation.
_UNNAMED = (
    r"( ?\b([a-z]|out|outputs?|result|identity|stateful|partitioned|call|dense|linear|gemm|addmm|mat ?mul|add"
    r"|tanh|view|reshape|flatten|squeeze|select|slice|getitem)\b)*"
)


class GraphNetwork:
    """A graph's logits and values. `history` is the number of moves that it reads, if its shapes don't tell."""

    def __init__(self, graph: Graph, spec: GameSpec, history: int) -> None:
        self.graph, self._actions = graph, len(spec.actions)
        self._inputs = _inputs_by_role(graph, spec)
        self.history = 0
        if moves := self._inputs.get("history"):
            length = moves.shape[-2] or history
            self.history = integer(length, f"{graph.what}: the length of its history", 1, MAX_HISTORY)
        *batch, _ = self._inputs["observations"].shape
        self._is_batched = bool(batch)
        self._fixed_rows = batch[0] if batch else 1
        integer(self._fixed_rows or 1, f"{graph.what}: its batch size", 1, _MOST_FIXED_ROWS)

        observations = np.random.default_rng(0).random((_TRIAL_ROWS, spec.layout.size), np.float32)
        trial = observations, np.full((_TRIAL_ROWS, self.history, 2), NONE) if self.history else None
        self._outputs = self._find_outputs(self._feed(*trial, None), spec)
        self.gives_values = len(self._outputs) > 1
        self._gives_probabilities = self.gives_q_values = False
        logits, _ = self.forward(*trial, None)
        if "logit" not in (name := _words(self._outputs[0])):
            self._gives_probabilities = are_probabilities(logits)
            self.gives_q_values = bool(re.search(_Q_VALUES, name))
        if METADATA_KEY not in graph.metadata:  # The trainer has checked a run's own network.
            self._refuse_slips(*trial)

    def _refuse_slips(self, observations: Array, history: Array | None) -> None:
        history = None if history is None else history[:2]
        first, second = (
            self.forward(rows, history, None)[0] for rows in (observations[:2], observations[1:])
        )
        if are_probabilities(first):
            raise InputError(
                f"{self.graph.what} gives probabilities as {quote(self._outputs[0])}: rename that output, "
                "or leave out the softmax"
            )
        if not agree([first[1]], [second[0]], _ROUNDING):
            raise InputError(
                f"{self.graph.what} gives a row other outputs in another batch, so its moves would depend on "
                "other tables. Export it in eval mode, with batch_first=True in attention and recurrent layers"
            )

    def forward(
        self, observations: Array, history: Array | None, masks: Array | None
    ) -> tuple[Array, Array | None]:
        """The logits and any values. Without `masks`, a graph that takes them is told that every action is legal."""
        feed, rows = self._feed(observations, history, masks), len(observations)
        if not rows:
            nothing = np.zeros((0, self._actions), np.float32)
            return nothing, nothing[:, 0] if self.gives_values else None
        size = self._fixed_rows or rows
        parts = [self._run(feed, start, size) for start in range(0, rows, size)]
        logits, *values = (np.concatenate(each, dtype=np.float32)[:rows] for each in zip(*parts, strict=True))
        if self._gives_probabilities:
            logits = np.log(logits.clip(np.finfo(np.float32).tiny))
        best = (logits if masks is None else np.where(masks, logits, -np.inf)).max(axis=1)
        if not ((logits < np.inf).all() and np.isfinite(best).all() and np.isfinite(values).all()):
            raise InputError(f"{self.graph.what} gives NaN or infinite outputs")
        return logits, values[0][:, 0] if values else None

    def _feed(self, observations: Array, history: Array | None, masks: Array | None) -> dict[str, Array]:
        if masks is None and "masks" in self._inputs:
            masks = np.ones((len(observations), self._actions), np.int8)
        given = {"observations": observations, "history": history, "masks": masks}
        return {one.name: np.ascontiguousarray(given[role], one.dtype) for role, one in self._inputs.items()}

    def _part(self, feed: Mapping[str, Array], start: int, size: int) -> dict[str, Array]:
        """The inputs of one run. A batch of a fixed size is filled up with the last row."""
        if self._fixed_rows is None:
            return dict(feed)
        rows = np.arange(start, start + size) if self._is_batched else start
        return {name: values.take(rows, axis=0, mode="clip") for name, values in feed.items()}

    def _run(self, feed: Mapping[str, Array], start: int, size: int) -> list[Array]:
        results = self.graph.run(self._outputs, self._part(feed, start, size))
        for name, result, width in zip(self._outputs, results, (self._actions, 1), strict=False):
            if not _has_rows(result, size, width):
                raise InputError(f"{self.graph.what} gives {name} of shape {result.shape} for {size} rows")
        return [result.reshape(size, -1) for result in results]

    def _find_outputs(self, trial: Mapping[str, Array], spec: GameSpec) -> list[str]:
        """The name of the logits, and then that of the values, if there are any."""
        graph, rows = self.graph, self._fixed_rows or _TRIAL_ROWS
        results = dict(zip(graph.outputs, graph.run(graph.outputs, self._part(trial, 0, rows)), strict=True))
        wide, narrow = (
            [name for name, result in results.items() if _has_rows(result, rows, width)]
            for width in (self._actions, 1)
        )
        logits = [name for name in wide if "logit" in name.lower()] or wide
        words = {name: _words(name) for name in narrow if not re.search(_NO_VALUE, _words(name))}
        values = [name for name in words if re.search(_VALUE, words[name])]
        if len(words) == 1:
            values = values or [name for name in words if re.fullmatch(_UNNAMED, words[name])]
        if len(logits) != 1 or ("values" in results and "values" not in narrow):
            found = ", ".join(f"{quote(name)} {getattr(one, 'shape', '')}" for name, one in results.items())
            raise InputError(
                f"{graph.what} must give one output of shape ({rows}, {self._actions}) for a batch of {rows} in "
                f"{spec.id}, the logits, and may give a value for each row. It gives {found}"
            )
        return logits + values if len(values) == 1 else logits


def takes_observations_of(graph: Graph, spec: GameSpec) -> bool:
    return any(one.shape[-1:] == (spec.layout.size,) for one in graph.inputs)


def _inputs_by_role(graph: Graph, spec: GameSpec) -> dict[str, Input]:
    roles: dict[str, Input] = {}
    for one in graph.inputs:
        fitting = [role for role in _roles(one, spec) if role not in roles]
        roles[fitting[0] if fitting else "unknown"] = one
    if "observations" not in roles or "unknown" in roles:
        found = ", ".join(f"{quote(one.name)} {one.dtype} {one.shape}" for one in graph.inputs) or "nothing"
        raise InputError(
            f"{graph.what} must take observations of {spec.id}, floats of shape (rows, {spec.layout.size}), and "
            f"may take masks (rows, {len(spec.actions)}) and a history (rows, moves, 2). It takes {found}"
        )
    return roles


def _roles(one: Input, spec: GameSpec) -> list[str]:
    """The roles that an input's type and shape allow."""
    kind, rank, width = one.dtype.kind, len(one.shape), one.shape[-1] if one.shape else 0
    is_row = rank in (1, 2) and kind in "fiub"
    fits = {
        "observations": is_row and kind == "f" and width in (spec.layout.size, None),
        "masks": is_row and width in (len(spec.actions), None),
        "history": rank in (2, 3) and kind in "fi" and width == 2,
    }
    if fits["masks"] and "mask" in one.name.lower():
        return ["masks"]
    return [role for role, fit in fits.items() if fit]


def _words(name: str) -> str:
    """The words of a name, such as `q values` for `Q_values:0` and `qValues`."""
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()


def _has_rows(result: Any, rows: int, width: int) -> bool:
    """Whether it is floats of shape (`rows`, `width`), give or take axes of length 1."""
    is_floats = isinstance(result, np.ndarray) and result.dtype.kind == "f"
    return is_floats and result.squeeze().shape == tuple(length for length in (rows, width) if length != 1)
