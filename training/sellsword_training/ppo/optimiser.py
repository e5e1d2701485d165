"""Muon for the hidden layers' weights, and Adam for all else.

Muon (Jordan et al., 2024) orthogonalises the momentum, so rare directions in the input learn as fast as
common ones. `torch.optim.Muon` always does that in bfloat16, which many CPUs multiply very slowly.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from sellsword_training.distributed.workers import ALONE, Workers

_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5
_ADAM_STEP_SIZE = 0.2  # The typical size of Adam's steps, so that one learning rate serves both.


class MuonWithAdam(torch.optim.Adam):
    """Each matrix is orthogonalised by one of the workers. All keep the momentum, so any could take it over."""

    def __init__(
        self,
        parameters: Sequence[Tensor],
        hidden: Sequence[Tensor],
        workers: Workers = ALONE,
        precision: torch.dtype = torch.float32,
    ) -> None:
        super().__init__(parameters, eps=1e-5, fused=True)
        self._precision = precision
        self._hidden, self._workers, self._owners = hidden, workers, shared_out(hidden, workers.size)

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for weights, owner in zip(self._hidden, self._owners, strict=True):
            gradient, weights.grad = weights.grad, None  # Adam skips what has no gradient.
            if gradient is None:
                continue
            state = self.state[weights]
            if not state:  # Adam expects a step count in every state that it loads.
                state.update(step=torch.zeros(()), momentum=torch.zeros_like(weights))
            momentum = state["momentum"].lerp_(gradient, 1 - _MOMENTUM)
            if owner == self._workers.rank:
                size = self.param_groups[0]["lr"] * _ADAM_STEP_SIZE * max(weights.shape) ** 0.5
                weights.sub_(
                    orthogonalised(gradient.lerp(momentum, _MOMENTUM).to(self._precision)), alpha=size
                )
        super().step()
        self._workers.hand_out(self._hidden, self._owners)


def shared_out(matrices: Sequence[Tensor], workers: int) -> list[int]:
    """A worker for each matrix. The costliest go first, each to the worker with the least to do."""
    costs = [min(one.shape) ** 2 * (2 * max(one.shape) + min(one.shape)) for one in matrices]
    loads, owners = [0] * workers, [0] * len(matrices)
    for index in sorted(range(len(costs)), key=costs.__getitem__, reverse=True):
        owners[index] = loads.index(min(loads))
        loads[owners[index]] += costs[index]
    return owners


def orthogonalised(matrix: Tensor) -> Tensor:
    """`matrix` with all its singular values brought near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear
        )
    return matrix
