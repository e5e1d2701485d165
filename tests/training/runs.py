"""What the tests of training share."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import safetensors.numpy

import sellsword_training
from sellsword_training.storage import log, state
from sellsword_training.storage.run_folder import RunFolder
from tests.helpers import TINY

QUIET = {**TINY, "total_steps": 1024, "eval_games": 0, "final_eval_games": 0}
MODEL = {key: value for key, value in TINY.items() if "eval" not in key}  # For one outside a run.


def train(out, game="condottiere", **changes):
    return sellsword_training.train({"game": game, **QUIET, **changes}, out, quiet=True)


def resume(folder, **changes):
    return sellsword_training.train(folder, resume=True, quiet=True, **{"total_steps": 2048, **changes})


def weights(folder):
    tensors = safetensors.numpy.load_file(Path(folder, "agent.safetensors"))
    return {name: values.tobytes() for name, values in tensors.items()}


def read_log(folder):
    return log.read_log(RunFolder(folder).log)


def read_state(folder):
    return state.read_state(RunFolder(folder))


def snapshots_of(folder):
    return RunFolder(folder).snapshots()


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.name != ".lock"}


@contextmanager
def paused(update, *words):
    """The real command, held before that update, in a process group of its own as in a terminal."""
    line = [sys.executable, Path(__file__).with_name("paused.py"), *map(str, (update, *words))]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(line, text=True, start_new_session=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "paused\n", process.stderr.read()
            yield process
        finally:
            process.kill()


def press_ctrl_c(process):
    """What the command then says, once it has ended."""
    os.killpg(process.pid, signal.SIGINT)
    said = process.communicate()[1]
    assert process.returncode == 130 and "Traceback" not in said, said
    return said
