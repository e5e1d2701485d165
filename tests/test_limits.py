"""The cores and memory that a process may use, on made-up cgroup trees."""

import os

import pytest

from sellsword.support import machine

JOB = "slurm/uid_7/job_1"
VERSION_2 = f"0::/{JOB}/step_0\n"
VERSION_1 = f"5:memory:/{JOB}/step_0\n3:cpu,cpuacct:/{JOB}\n1:name=systemd:/other\n0::/other\n"


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    def make(membership, files):
        for file, text in {**files, **({"membership": membership} if membership else {})}.items():
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).write_text(text)

    monkeypatch.setattr(machine, "CGROUP", tmp_path)
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(8), raising=False)
    monkeypatch.setattr(os, "sysconf", {"SC_PAGE_SIZE": 10, "SC_PHYS_PAGES": 100}.get, raising=False)
    return make


def quota(folder, microseconds):
    return {f"{folder}/cpu.cfs_quota_us": f"{microseconds}\n", f"{folder}/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        (None, {}, 8),
        (None, {"cpu.max": "max 100000\n"}, 8),
        (None, {"cpu.max": "250000 100000\n"}, 2),
        ("0::/\n", {"cpu.max": "50000 100000\n"}, 1),
        (VERSION_2, {f"{JOB}/cpu.max": "300000 100000", f"{JOB}/step_0/cpu.max": "max 100000"}, 3),
        (VERSION_2, {"cpu.max": "400000 100000", f"{JOB}/step_0/cpu.max": "200000 100000"}, 2),
        (VERSION_2, {"slurm/uid_7/job_2/cpu.max": "100000 100000"}, 8),
        (None, quota("cpu", -1), 8),
        (VERSION_1, quota("cpu", 300000), 3),  # Docker mounts the container's own group at the top.
        (VERSION_1, quota("cpu", -1) | quota(f"cpu/{JOB}", 400000), 4),
    ],
)
def test_the_cores_are_those_of_the_tightest_quota_above_the_process(membership, files, cores, cgroups):
    cgroups(membership, files)
    assert machine.available_cores() == cores


@pytest.mark.parametrize(
    ("membership", "files", "limit"),
    [
        (None, {}, 1000),
        ("0::/\n", {"memory.max": "700\n"}, 700),
        (VERSION_2, {f"{JOB}/memory.max": "500\n", f"{JOB}/step_0/memory.max": "max\n"}, 500),
        (VERSION_2, {"slurm/memory.max": "300\n", f"{JOB}/memory.max": "500\n"}, 300),
        (VERSION_1, {"memory/memory.limit_in_bytes": "9223372036854771712\n"}, 1000),
        (VERSION_1, {f"memory/{JOB}/memory.limit_in_bytes": "400\n"}, 400),
        (VERSION_1, {"memory/other/memory.limit_in_bytes": "400\n"}, 1000),
    ],
)
def test_so_is_the_memory(membership, files, limit, cgroups):
    cgroups(membership, files)
    assert machine.memory_limit() == limit
