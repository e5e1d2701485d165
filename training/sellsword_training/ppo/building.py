"""Making the network that a plan asks for, seeded and checked."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from sellsword.agents.networks.agent import CheckpointAgent
from sellsword.agents.networks.onnx.agent import OnnxAgent
from sellsword.support.checks import InputError, quote
from sellsword_training.ppo.frozen import sample_inputs, weights_of
from sellsword_training.ppo.network import ActorCritic
from sellsword_training.ppo.plan import Plan
from sellsword_training.ppo.policy import load_weights
from sellsword_training.ppo.threads import torch_threads
from sellsword_training.recipes.recipe import MAX_PARAMETERS, Recipe


def build_network(plan: Plan, threads: int) -> nn.Module:
    with seeded_torch(plan.recipe.seed, torch.device("cpu")), torch_threads(threads):
        network = _own_network(plan.network, plan.recipe) if plan.network else ActorCritic(plan.recipe)
    if isinstance(plan.start, CheckpointAgent) and isinstance(network, ActorCritic):
        network.take_weights(plan.start.network)
    elif isinstance(plan.start, OnnxAgent):
        unsaved = dict(network.named_buffers()).keys() - network.state_dict().keys()
        saved = {name: values for name, values in weights_of(plan.start).items() if name not in unsaved}
        load_weights(network.state_dict(), saved)
    return network


@contextmanager
def seeded_torch(seed: int, device: torch.device) -> Iterator[None]:
    """The caller's global generators are afterwards as they were."""
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        yield


def find_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except Exception as error:  # torch raises five kinds, depending on the backend.
        raise InputError(f'device {quote(name)} is not available here: use "auto" or "cpu"') from error
    return device


def _own_network(kind: type[nn.Module], recipe: Recipe) -> nn.Module:
    what, inputs = f"network {recipe.network}", [torch.from_numpy(one) for one in sample_inputs(recipe, 3)]
    try:
        inspect.signature(kind).bind(recipe.spec, **recipe.network_options)
    except TypeError as error:
        raise InputError(f"{what} must take the game's spec, and then the network_options: {error}") from None
    network = kind(recipe.spec, **recipe.network_options).eval()
    try:
        inspect.signature(network.forward).bind(*inputs)
    except TypeError as error:
        takes = "observations and history" if recipe.history else "only observations, unless you set history"
        raise InputError(f"the forward of {what} must take {takes}: {error}") from None
    with torch.no_grad():
        outputs = network(*inputs)
    given = [
        one
        for one in (outputs if isinstance(outputs, tuple | list) else [outputs])
        if isinstance(one, Tensor)
    ]
    shapes, actions = [tuple(one.shape) for one in given], len(recipe.spec.actions)
    if shapes[:2] not in ([(3, actions), (3,)], [(3, actions), (3, 1)]):
        raise InputError(
            f"for 3 observations, {what} must return logits of shape (3, {actions}) and values of shape (3,), "
            f"not {' and '.join(map(str, shapes)) or quote(outputs)}"
        )
    if not all(one.isfinite().all() for one in given[:2]):
        raise InputError(f"{what} returns NaN or infinity. At a game's start, a history is all padding")
    if not 0 < (size := sum(one.numel() for one in network.parameters())) <= MAX_PARAMETERS:
        raise InputError(f"{what} has {size:,} weights, and must have from 1 to {MAX_PARAMETERS:,}")
    return network
