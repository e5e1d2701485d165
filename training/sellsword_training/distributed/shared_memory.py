"""The frequent exchanges of one machine's workers, through memory that they share.

Gloo passes every message around a ring of sockets. With eight workers that took longer than their learning did.
"""

from __future__ import annotations

import mmap
import pickle
import socket
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, distributed

from sellsword_training.distributed.group import Group
from sellsword_training.distributed.watchdog import WorkerError
from sellsword_training.distributed.workers import T

_SLOT_BYTES = 2**26  # Only the pages that are used take memory. A larger message goes through gloo.
_FEW = 4096  # Each worker adds up so few numbers itself.


def memory_size(workers: int) -> int:
    return 2 * workers * _SLOT_BYTES


class LocalGroup(Group):
    """`memory` is a file of `memory_size` bytes. The first worker has a link to each other one, and they one to it."""

    def __init__(
        self,
        store: distributed.Store,
        ranks: tuple[int, int],
        give_up: Callable[[WorkerError], None],
        memory: int,
        links: Sequence[socket.socket],
    ) -> None:
        super().__init__(store, ranks, ranks, give_up)
        shared = torch.frombuffer(mmap.mmap(memory, memory_size(self.size)), dtype=torch.uint8)
        # They take turns, so that a worker can write its next message while another still reads the last.
        self._banks, self._links = [*shared.view(2, self.size, _SLOT_BYTES)], links

    def gather(self, value: T) -> list[T]:
        content = pickle.dumps(value)
        fits = len(content) + 8 <= _SLOT_BYTES
        message = bytearray((len(content) * fits).to_bytes(8, "little") + content * fits)
        slots = self._post(torch.frombuffer(message, dtype=torch.uint8)).numpy()
        lengths = [int.from_bytes(slot[:8], "little") for slot in slots]
        if not all(lengths):
            return super().gather(value)
        return [pickle.loads(slot[8 : 8 + length]) for slot, length in zip(slots, lengths, strict=True)]

    def add_up(self, tensor: Tensor) -> None:
        if not _fit([tensor]):
            return super().add_up(tensor)
        own = tensor.view(-1)
        everyone = self._post(own)[:, : len(own)]
        if len(own) <= _FEW:
            own.copy_(everyone.sum(dim=0))
            return None
        parts = own.tensor_split(self.size)
        sums = self._post(everyone.tensor_split(self.size, dim=1)[self.rank].sum(dim=0))
        for part, total in zip(parts, sums, strict=True):
            part.copy_(total[: len(part)])
        return None

    def hand_out(self, tensors: Sequence[Tensor], owners: Sequence[int]) -> None:
        if not _fit(tensors):
            return super().hand_out(tensors, owners)
        flat = [one.detach().view(-1).view(torch.uint8) for one in tensors]
        own = [one for one, owner in zip(flat, owners, strict=True) if owner == self.rank]
        slots, read = self._post(torch.cat([torch.empty(0, dtype=torch.uint8), *own])), [0] * self.size
        for one, owner in zip(flat, owners, strict=True):
            if owner != self.rank:
                one.copy_(slots[owner, read[owner] : read[owner] + len(one)])
                read[owner] += len(one)
        return None

    def _post(self, message: Tensor) -> Tensor:
        """Write this worker's message, and wait for the others'. Returns a row for each, which begins with it."""
        self._banks.reverse()
        slots: Tensor = self._banks[0].view(message.dtype)
        slots[self.rank, : len(message)] = message
        with self._exchanging():
            for call in (_wait, _signal) if self.is_first else (_signal, _wait):
                for link in self._links:
                    call(link)
        return slots


def _fit(tensors: Sequence[Tensor]) -> bool:
    are_plain = all(one.is_cpu and one.is_contiguous() for one in tensors)
    return are_plain and sum(one.nbytes for one in tensors) <= _SLOT_BYTES


def _signal(link: socket.socket) -> None:
    link.sendall(b".")


def _wait(link: socket.socket) -> None:
    if not link.recv(1):
        raise ConnectionResetError
