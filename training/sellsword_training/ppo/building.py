"""Making the network that a plan asks for, seeded and on its device."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import torch
from torch import nn

from sellsword.agents.networks.agent import NetworkAgent
from sellsword.agents.networks.onnx.agent import OnnxAgent
from sellsword.support.arrays import agree
from sellsword.support.checks import InputError, quote
from sellsword_training.distributed.workers import ALONE, Workers
from sellsword_training.ppo.frozen import sample_inputs, weights_of
from sellsword_training.ppo.network import ActorCritic
from sellsword_training.ppo.own_network import make_own_network
from sellsword_training.ppo.plan import Plan
from sellsword_training.ppo.policy import load_weights
from sellsword_training.ppo.threads import torch_threads
from sellsword_training.recipes.recipe import Recipe

_ROUNDING = 1e-3


def build_network(plan: Plan, threads: int, device: torch.device) -> nn.Module:
    recipe = plan.recipe
    with seeded_torch(recipe.seed, device), torch_threads(threads):
        if plan.network:
            network = make_own_network(plan.network, recipe)
        else:
            network = ActorCritic(recipe.shape, recipe.precision)
            if recipe.value_only:
                network.freeze_policy()
    if plan.start:
        copy_weights(plan.start, network)
        _check_same_code(plan.start, network, recipe)
    return network.to(device)


def copy_weights(agent: NetworkAgent, network: nn.Module) -> None:
    if agent.network and isinstance(network, ActorCritic):
        network.take_weights(agent.network)
    else:
        unsaved = dict(network.named_buffers()).keys() - network.state_dict().keys()
        saved = {
            name: values for name, values in weights_of(cast(OnnxAgent, agent)).items() if name not in unsaved
        }
        load_weights(network.state_dict(), saved)


def _check_same_code(start: NetworkAgent, network: nn.Module, recipe: Recipe) -> None:
    """Old weights fit edited code as long as the shapes do. Other options are a change that is meant."""
    settings = recipe.plain()
    if recipe.network and all(
        start.config.get(key) == settings[key] for key in ("network_options", "history")
    ):
        inputs = sample_inputs(recipe, 13)
        with torch.no_grad():
            logits, values = network(*map(torch.from_numpy, inputs))[:2]
        if not agree((logits.numpy(), values.flatten().numpy()), start.forward(*inputs), _ROUNDING):
            raise InputError(
                f"network {recipe.network} plays otherwise than {start.name} with the same weights, so its code has "
                "changed. Put the change behind one of its network_options, and give that option"
            )


@contextmanager
def seeded_torch(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch's generators on the CPU and on the device, and afterwards put back the caller's."""
    backend = torch.get_device_module(device)
    indices = range(backend.device_count() if hasattr(backend, "get_rng_state") else 0)
    with torch.random.fork_rng(indices, device_type=device.type):
        (torch.default_generator if device.type == "cpu" else torch).manual_seed(seed)
        yield


def find_device(name: str, workers: Workers = ALONE) -> torch.device:
    """The workers of a machine take its GPUs in turn."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name.startswith("cuda:") and workers.local_size > 1:
        raise InputError(
            'for several workers write device = "cuda", and choose GPUs with CUDA_VISIBLE_DEVICES'
        )
    if name == "cuda" and workers.size > 1 and (gpus := torch.cuda.device_count()):
        torch.cuda.set_device(name := f"cuda:{workers.local_rank % gpus}")
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except Exception as error:  # torch raises five kinds, depending on the backend.
        problem = "is full" if isinstance(error, torch.OutOfMemoryError) else "is not available here"
        raise InputError(f'device {quote(name)} {problem}: use "auto" or "cpu"') from error
    return device
