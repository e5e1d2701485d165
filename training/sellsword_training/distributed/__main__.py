"""The program of a local worker other than the first, which starts it."""

import os
import socket
import sys
import threading
import warnings

from torch.distributed import FileStore

from sellsword_training.distributed.group import LostWorkerError
from sellsword_training.distributed.local import READY
from sellsword_training.distributed.shared_memory import LocalGroup
from sellsword_training.distributed.together import serve


def _end_with_the_first() -> None:
    """The first worker holds the other end of the standard input, so that closes even if it is killed."""
    os.read(0, 1)
    os._exit(0)


def main(store_file: str, size: int, rank: int, memory: int, link: int) -> None:
    threading.Thread(target=_end_with_the_first, daemon=True).start()
    warnings.simplefilter("ignore")  # The first worker gives the same warnings.
    store = FileStore(store_file, -1)
    group = LocalGroup(store, (rank, size), lambda _: os._exit(1), memory, [socket.socket(fileno=link)])
    store.add(READY, 1)
    try:
        with group.joined():
            serve(group)
    except LostWorkerError:
        os._exit(0)
    except Exception as error:
        group.report(error)
        sys.stdout.flush()
        os._exit(1)
    group.leave()


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
