import os
import signal

# Tests run side by side, so each keeps to one core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Tests name the CPU as their device, but the pinned releases' programs can't be edited.
os.environ["CUDA_VISIBLE_DEVICES"] = ""

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import sellsword
from tests.helpers import GAMES, write_random_checkpoint

# A background job starts with Ctrl-C ignored, and would hand that on to the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=GAMES)
def name(request):
    """Each game's name in turn."""
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def checkpoint(name, tmp_path):
    return write_random_checkpoint(tmp_path / "agent.safetensors", sellsword.new_game(name).spec)
