"""Each framework's example learns."""

import re
import sys

import pytest

from tests.integrations.commands import python_on_loopback, run


def assert_beats_random(output):
    print(*re.findall(r"Against .*", output), sep="\n")
    lowest = re.search(r"Against random: [\d.]+% \(([\d.]+)% to", output)
    assert float(lowest[1]) > 50, output


@pytest.mark.parametrize("framework", ["sb3", "tianshou", "torchrl"])
def test_an_example_beats_random(framework):
    assert_beats_random(run(sys.executable, f"examples/train_{framework}.py"))


def test_the_rllib_example_beats_random():
    assert_beats_random(python_on_loopback("-m", "tests.integrations.loopback", "examples/train_rllib.py"))
