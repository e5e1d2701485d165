"""The cores and memory that this process may use: the machine's, within the limits of a container or a job."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

CGROUP = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def available_cores() -> int:
    """The number of cores that the process's affinity and quotas allow."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = _limits("cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    return min([cores, *(max(1, quota // period) for quota, period in quotas if quota > 0)])


def memory_limit() -> float:
    """The bytes of memory that the process may have, or infinity if the system doesn't tell."""
    whole = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else math.inf
    return min([whole, *(limit for (limit,) in _limits("memory", ["memory.max"], ["memory.limit_in_bytes"]))])


def _limits(controller: str, version_2: list[str], version_1: list[str]) -> Iterator[list[int]]:
    """The numbers in those files, for the process's cgroup and for each one above it."""
    paths: dict[str, str] = {}  # By controller, which is "" in version 2.
    with suppress(OSError):
        for line in os.fsdecode(MEMBERSHIP.read_bytes()).splitlines():
            _, controllers, path = line.split(":", 2)
            paths |= dict.fromkeys(controllers.split(","), path.lstrip("/"))
    for mount, files in (("", version_2), (controller, version_1)):
        own = Path(paths.get(mount, ""))
        for group in (own, *own.parents):
            with suppress(OSError, ValueError):  # There is no such file, or it says "max".
                text = " ".join((CGROUP / mount / group / file).read_text() for file in files)
                yield [*map(int, text.split())]
