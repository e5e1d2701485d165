"""What makes the workers' updates one update: the same as one process would make on all their decisions."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from sellsword.support.checks import InputError
from sellsword_training.distributed.workers import Workers

_ROUNDING = 1e-4  # Machines of different kinds round an optimiser's step differently.


def seed_of_worker(seed: int, workers: Workers, steps: int = 0) -> int:
    """Each worker needs other deals, and so do the games that begin anew after `steps`."""
    if workers.size == 1 and not steps:
        return seed
    stream = np.random.SeedSequence(seed, spawn_key=[workers.rank, steps])
    return int(stream.generate_state(1, np.uint64)[0])


def standardised(advantages: Tensor, weights: Tensor | None, workers: Workers) -> Tensor:
    """The advantages with a mean of 0 and a deviation of 1, over the whole minibatch."""
    if workers.size == 1:  # On the device, since a copy would stall a GPU.
        if weights is None:
            return (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        shares = weights / weights.sum()
        centred, size = advantages - shares @ advantages, len(advantages)
        return centred / ((shares @ centred.square() * size / (size - 1)).sqrt() + 1e-8)
    own = advantages.detach().cpu().double()
    counts = torch.ones_like(own) if weights is None else weights.cpu().double()
    sums = torch.tensor([len(own), counts.sum(), counts @ own, counts @ own**2], dtype=torch.float64)
    workers.add_up(sums)
    rows, count, total, squares = sums.tolist()
    deviation = math.sqrt(max(squares - total**2 / count, 0) / count * rows / (rows - 1))
    return advantages.sub(total / count) / (deviation + 1e-8)


def mean_over_workers(figure: Tensor, share: float, workers: Workers) -> float:
    """The mean over a whole minibatch, from that over this worker's `share` of it."""
    workers.add_up(total := figure.detach().cpu() * share)
    return total.item()


@torch.no_grad()
def add_up_gradients(parameters: Sequence[Tensor], workers: Workers) -> None:
    """All go in one message, with a count of the workers whose loss reached each parameter."""
    if workers.size == 1:
        return
    trained = [one for one in parameters if one.requires_grad]
    gradients = [torch.zeros_like(one) if one.grad is None else one.grad.to_dense() for one in trained]
    reached = gradients[0].new_tensor([one.grad is not None for one in trained])
    workers.add_up(message := torch.cat([*(one.flatten() for one in gradients), reached]))
    *sums, counts = message.split([*(one.numel() for one in trained), len(trained)])
    for weights, total, count in zip(trained, sums, counts.tolist(), strict=True):
        weights.grad = total.view_as(weights).to(weights.dtype) if count else None


@torch.no_grad()
def take_first_weights(policy: nn.Module, workers: Workers, must_agree: bool) -> None:
    """Give all the first worker's weights and buffers. A buffer may have followed a worker's own tables."""
    if workers.size == 1:
        return
    parameters = list(policy.parameters())
    own = nn.utils.parameters_to_vector(parameters)
    saved = policy.state_dict().keys()
    buffers = [one for name, one in policy.named_buffers() if name in saved]
    workers.hand_out([first := own.clone(), *buffers], [0] * (1 + len(buffers)))
    if torch.equal(own, first):
        return
    if must_agree and (own - first).abs().max() > _ROUNDING:
        raise InputError(
            "the workers' weights differ after an update, so your code changes them outside `loss`, or by what "
            "only one worker has seen. Put the change into `loss`, or set workers=1"
        )
    for weights, values in zip(parameters, first.split([one.numel() for one in parameters]), strict=True):
        weights.copy_(values.view_as(weights))
