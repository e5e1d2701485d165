"""One run on two machines, which are network namespaces that a veth pair joins to each other and to nothing else."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

import sellsword_training
from sellsword import InputError
from sellsword_training.runs.cores import count_workers
from tests.helpers import TINY, as_flags, recipe_of
from tests.training.runs import weights

# It runs in the first namespace, and makes the second. Each machine has a folder of its own.
TWO_MACHINES = """
set -e
unshare -n sleep 1000 >/dev/null 2>&1 & second=$!
trap 'kill $second' EXIT
until [ "$(readlink /proc/$second/ns/net)" != "$(readlink /proc/$$/ns/net)" ]; do sleep 0.01; done
ip link add cable type veth peer name cable netns $second
ip address add 10.0.0.1/24 dev cable; ip link set cable up; ip link set lo up
nsenter -t $second -n sh -c 'ip address add 10.0.0.2/24 dev cable; ip link set cable up; ip link set lo up'
export GLOO_SOCKET_IFNAME=cable
set -- --nnodes 2 --nproc-per-node 1 --master-addr 10.0.0.1 --master-port 29500 "$@"
(cd second; exec nsenter -t $second -n "$PYTHON" -m torch.distributed.run --node-rank 1 "$@" >../second.log 2>&1) &
other=$!
set +e
(cd first; exec "$PYTHON" -m torch.distributed.run --node-rank 0 "$@" >../first.log 2>&1); status=$?
wait $other; echo $status $?
"""
SETTINGS = {**TINY, "opponent_share": 0.9, "save_seconds": 0, "worker_timeout": 5}
HANGING = """
import os, time
import sellsword_training

class Hanging(sellsword_training.SelfPlayPPO):
    def loss(self, minibatch):
        if os.environ.get("HANGS") and self.workers.rank and self.steps > 1500:
            time.sleep(10_000)
        return super().loss(minibatch)
"""


def on_two_machines(folder, *words, **variables):
    """Each machine's exit code, and what it printed."""
    if not all(map(shutil.which, ("unshare", "nsenter", "ip"))):
        pytest.skip("two network namespaces take unshare, nsenter and ip")
    trial = subprocess.run(
        ["unshare", "-n", "ip", "link", "add", "type", "veth"], capture_output=True, text=True
    )
    if trial.returncode:
        pytest.skip(f"no network namespace with a veth pair can be made here: {trial.stderr}")
    with subprocess.Popen(
        ["unshare", "-n", "sh", "-c", TWO_MACHINES, "sh", "-m", "sellsword_training.cli", "train", *words],
        cwd=folder,
        env={**os.environ, "PYTHON": sys.executable, **variables},
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            codes = [*map(int, process.communicate(timeout=600)[0].split())]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    return codes, [(folder / f"{name}.log").read_text() for name in ("first", "second")]


@pytest.mark.slow
def test_a_run_spans_two_machines_and_resumes_after_one_hangs(tmp_path):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
    (tmp_path / "first" / "mine.py").write_text(HANGING)
    words = ["condottiere-quick", "--out=run", "--start-or-resume", "--set=algorithm=mine.py:Hanging"]
    codes, said = on_two_machines(tmp_path, *words, *as_flags(SETTINGS), HANGS="1")
    assert all(codes) and "worker 1 hangs" in said[0], said

    codes, said = on_two_machines(tmp_path, *words, *as_flags(SETTINGS))
    assert codes == [0, 0] and "with 2 workers" in said[0] and "Trained" not in said[1], said
    assert " 0 steps: wins" not in said[0]
    assert not any((tmp_path / "second").iterdir())
    local = sellsword_training.train(
        "condottiere-quick", tmp_path / "local", quiet=True, workers=2, **SETTINGS
    )
    assert weights(tmp_path / "first" / "run") == weights(local)


@pytest.mark.slow
def test_the_other_machine_hears_that_the_plan_is_refused(tmp_path):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
    codes, said = on_two_machines(tmp_path, "condottiere-quick", "--set=workers=3")
    assert all(codes) and "the recipe has workers = 3" in said[0], said
    assert "sellsword: error" in said[1], said


def test_what_torchrun_cannot_share_is_refused(tmp_path, monkeypatch):
    for name, value in {"RANK": 0, "WORLD_SIZE": 4, "LOCAL_RANK": 0, "LOCAL_WORLD_SIZE": 4}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "test")
    with pytest.raises(InputError, match="started 4 processes, and the recipe has workers = 2"):
        count_workers(recipe_of("condottiere-quick", workers=2), 0, False)
    with pytest.raises(InputError, match="enough for 3"):
        count_workers(recipe_of("condottiere-quick", tables=3), 0, False)
    with pytest.raises(InputError, match="a sweep can't be started"):
        sellsword_training.sweep("condottiere-quick", tmp_path, seed=[0, 1])
    with pytest.raises(InputError, match="exploit can't be started"):
        sellsword_training.exploit("condottiere", "heuristic")
    assert not any(tmp_path.iterdir())
