"""Running other processes, and confining those that start Ray."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TIMEOUT = 1200

LOOPBACK_ONLY = ["unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def run(*words, cwd=ROOT, status=0, **variables):
    """The command's output and errors. Nothing that it started outlives it."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(
            list(map(str, words)),
            cwd=cwd,
            env={**inherited, "OMP_NUM_THREADS": "1", **variables},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        with suppress(subprocess.TimeoutExpired):
            process.wait(TIMEOUT)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        output.seek(0)
        text = output.read()
    assert process.returncode == status, text[-20_000:]
    return text


def python_on_loopback(*words):
    """Ray asks cloud metadata addresses and a public DNS address as it starts, so it gets no network but `lo`."""
    if not (shutil.which("unshare") and shutil.which("ip")):
        pytest.skip("Ray runs only in a loopback-only network namespace, which takes `unshare` and `ip`")
    trial = subprocess.run([*LOOPBACK_ONLY, "true"], capture_output=True, text=True)
    if trial.returncode:
        pytest.skip(
            f"Ray runs only in a loopback-only network namespace, and none can be made: {trial.stderr}"
        )
    # Not pytest's folder, whose path is too long for Ray's sockets.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        return run(
            *LOOPBACK_ONLY,
            sys.executable,
            *words,
            HOME=home,
            RAY_TMPDIR=home,
            RAY_USAGE_STATS_ENABLED="0",
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        )
