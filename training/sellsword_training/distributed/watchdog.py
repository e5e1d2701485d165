"""Telling a worker that hangs from one that is only slow."""

import threading
from collections.abc import Callable, Sequence

from torch import distributed

TICK = 1.0  # Seconds. Time is counted in ticks, so the hours for which a whole job is suspended don't count.


class WorkerError(OSError):
    """A worker has died, or hangs."""


class Watchdog(threading.Thread):
    """Publishes this worker's pulse, and while it waits in an exchange, takes that of the `watched`."""

    def __init__(
        self,
        store: "distributed.Store",
        rank: int,
        watched: Sequence[int],
        give_up: Callable[[WorkerError], None],
    ) -> None:
        super().__init__(daemon=True)
        self.pulse, self.is_waiting = 0, False
        self.is_excused = True  # Its pulse then says only that its process runs.
        self.timeout = 40.0
        self.ended = threading.Event()
        self._store, self._rank, self._watched, self._give_up = store, rank, watched, give_up
        self._publish()

    def run(self) -> None:
        pulses, silent = dict.fromkeys(self._watched, b""), dict.fromkeys(self._watched, 0.0)
        try:
            while not self.ended.wait(TICK):
                self.pulse += self.is_waiting or self.is_excused
                self._publish()
                for other in self._watched:
                    before, pulses[other] = pulses[other], self._store.get(f"pulse/{other}")
                    silent[other] = silent[other] + TICK if self.is_waiting and pulses[other] == before else 0
                    if silent[other] >= self.timeout:
                        raise WorkerError(
                            f"worker {other} hangs: the others have waited {self.timeout:g} seconds for its "
                            "next step. If one step can take that long, raise worker_timeout"
                        )
        except WorkerError as error:
            self._give_up(error)
        except RuntimeError as error:
            if not self.ended.is_set():
                self._give_up(WorkerError(f"worker {self._rank} has lost the first machine ({error})"))

    def _publish(self) -> None:
        self._store.set(f"pulse/{self._rank}", str(self.pulse))
