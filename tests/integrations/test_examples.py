"""Each framework's example learns."""

import re
import sys

import pytest

from tests.integrations.commands import python_on_loopback, run


def assert_beats_random(output):
    print(*re.findall(r"Against .*", output), sep="\n")
    lowest = re.search(r"Against random: [\d.]+% \(([\d.]+)% to", output)
    assert float(lowest[1]) > 50, output


@pytest.mark.parametrize("framework", ["sb3", "tianshou", "torchrl", "open_spiel"])
def test_an_example_beats_random(framework):
    assert_beats_random(run(sys.executable, f"examples/train_{framework}.py"))


def test_the_rllib_example_beats_random():
    assert_beats_random(python_on_loopback("-m", "tests.integrations.loopback", "examples/train_rllib.py"))


def test_a_policy_cloned_from_a_minari_data_set_beats_random(tmp_path):
    assert_beats_random(run(sys.executable, "examples/minari_cloning.py", MINARI_DATASETS_PATH=str(tmp_path)))
    assert list(tmp_path.rglob("*.hdf5"))


def test_a_mappo_team_wins_more_than_a_random_one():
    output = run(sys.executable, "examples/train_mappo.py")
    print(*re.findall(r".* team wins .*", output), sep="\n")
    (_, untrained), (trained, _) = re.findall(r"team wins [\d.]+% \(([\d.]+)% to ([\d.]+)%", output)
    assert float(trained) > float(untrained) + 10, output
