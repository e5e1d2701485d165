"""Making a user's own network, and trying it for the usual slips."""

import inspect

import torch
from torch import Tensor, nn

from sellsword.support.arrays import Array, agree, are_probabilities
from sellsword.support.checks import InputError, quote
from sellsword_training.ppo.frozen import sample_inputs
from sellsword_training.recipes.recipe import MAX_PARAMETERS, Recipe

_ROWS = 3
_ROUNDING = 1e-4


def make_own_network(kind: type[nn.Module], recipe: Recipe) -> nn.Module:
    what = f"network {recipe.network}"
    try:
        inspect.signature(kind).bind(recipe.spec, **recipe.network_options)
    except TypeError as error:
        raise InputError(f"{what} must take the game's spec, and then the network_options: {error}") from None
    network = kind(recipe.spec, **recipe.network_options).cpu().eval()
    _check(network, recipe, what)
    return network


@torch.no_grad()
def _check(network: nn.Module, recipe: Recipe, what: str) -> None:
    inputs = [torch.from_numpy(one) for one in sample_inputs(recipe, 2 * _ROWS - 1)]
    try:
        inspect.signature(network.forward).bind(*inputs)
    except TypeError as error:
        takes = "observations and history" if recipe.history else "only observations, unless you set history"
        raise InputError(f"the forward of {what} must take {takes}: {error}") from None
    if any(one.requires_grad and one.dtype.itemsize < 4 for one in network.parameters()):
        raise InputError(f"{what} has weights in half precision: make them float32")

    def outputs(first_row: int) -> list[Array]:
        returned = network(*(one[first_row : first_row + _ROWS].clone() for one in inputs))
        listed = returned if isinstance(returned, tuple | list) else [returned]
        tensors = [one for one in listed if isinstance(one, Tensor)]
        shapes, wanted = [tuple(one.shape) for one in tensors], (_ROWS, len(recipe.spec.actions))
        if shapes[:2] not in ([wanted, (_ROWS,)], [wanted, (_ROWS, 1)]):
            raise InputError(
                f"for {_ROWS} observations, {what} must return logits of shape {wanted} and values of shape "
                f"({_ROWS},), not {' and '.join(map(str, shapes)) or quote(returned)}"
            )
        for one in tensors[:2]:
            if one.dtype != torch.float32:
                raise InputError(
                    f"{what} returns {one.dtype}: its precision must be float32, without autocast"
                )
            if not one.isfinite().all():
                raise InputError(
                    f"{what} returns NaN or infinity. At a game's start, a history is all padding"
                )
        return [one.numpy(force=True).copy() for one in tensors[:2]]

    if are_probabilities(outputs(0)[0]):
        raise InputError(f"{what} returns probabilities, and must return logits: leave out the softmax")
    if not 0 < (size := sum(one.numel() for one in network.parameters())) <= MAX_PARAMETERS:
        raise InputError(f"{what} has {size:,} weights, and must have from 1 to {MAX_PARAMETERS:,}")
    zeros = [one for one in network.parameters() if one.requires_grad and not one.any()]
    for weights in zeros:  # A layer that begins at zero would hide those before it.
        weights.uniform_(0, 0.1)
    last = [one[-1] for one in outputs(0)]
    first = [one[0] for one in outputs(_ROWS - 1)]  # Of the same input.
    for weights in zeros:
        weights.zero_()
    if not agree(last, first, _ROUNDING):
        raise InputError(
            f"{what} gives a row other outputs in another batch, so its moves would depend on other tables. "
            "Attention and recurrent layers need batch_first=True, and nothing may be random in eval mode"
        )
