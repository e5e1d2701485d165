"""A torch device for machines without a GPU. It computes on the CPU, but won't mix its tensors with the CPU's.

Importing this registers it for good, so it needs a process of its own.
"""

import torch
from torch.utils._python_dispatch import return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.backend_registration import _DummyBackendModule, _setup_privateuseone_for_python_backend

DEVICE = "standin"


class Backend(_DummyBackendModule):
    """Its generator is just the last seed."""

    seed = "the caller's"

    def manual_seed_all(self, seed):
        self.seed = seed

    def get_rng_state(self, device):
        return self.seed

    def set_rng_state(self, state, device):
        self.seed = state


class DeviceTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, on_cpu):
        tensor = cls._make_wrapper_subclass(
            cls,
            on_cpu.shape,
            on_cpu.stride(),
            on_cpu.storage_offset(),
            dtype=on_cpu.dtype,
            device=f"{DEVICE}:0",
        )
        tensor.on_cpu = on_cpu
        return tensor

    def numpy(self, *, force=False):
        if not force:
            raise TypeError("copy the tensor to the CPU first")
        return self.on_cpu.numpy(force=True).copy()

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        if operation is torch.ops.aten.copy_.default:
            return copy_into(args[1], args[0])
        kwargs = dict(kwargs or {})
        target = kwargs.pop("device", None)
        for one in tree_leaves((args, kwargs)):
            if isinstance(one, torch.Tensor) and one.ndim and not isinstance(one, cls):
                raise RuntimeError(f"{operation} got tensors on two devices")
        result = operation(*tree_map_only(cls, unwrapped, args), **tree_map_only(cls, unwrapped, kwargs))
        if target and target.type == "cpu":
            return result
        result = tree_map_only(torch.Tensor, cls, result)
        return return_and_correct_aliasing(operation, args, kwargs, result) if type(result) is cls else result


def unwrapped(tensor):
    return getattr(tensor, "on_cpu", tensor)


def copy_into(source, target, non_blocking=False):
    unwrapped(target).copy_(unwrapped(source))
    return target


def allocating(make):
    return lambda *shape, dtype=None, **_: DeviceTensor(make(*shape, dtype=dtype))


_setup_privateuseone_for_python_backend(DEVICE, backend_module=(BACKEND := Backend()))
torch.autograd.set_multithreading_enabled(False)
KERNELS = torch.library.Library("aten", "IMPL")
KERNELS.impl("empty.memory_format", allocating(torch.empty), "PrivateUse1")
KERNELS.impl("empty_strided", allocating(torch.empty_strided), "PrivateUse1")
KERNELS.impl("_copy_from", copy_into, "PrivateUse1")
