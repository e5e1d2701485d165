"""The examples of your own network or algorithm learn, even in a short run."""

import re
import runpy

import pytest
import torch

from tests.helpers import ROOT


@pytest.fixture
def output_of(monkeypatch, capsys):
    def run(example, steps):
        monkeypatch.setattr("sys.argv", [example, "--steps", str(steps), "--games", "100"])
        with torch.random.fork_rng(devices=[]):
            runpy.run_path(str(ROOT / "examples" / example), run_name="__main__")
        return capsys.readouterr().out

    threads = torch.get_num_threads()
    yield run
    torch.set_num_threads(threads)


def lowest_win_rate_against_random(output):
    return float(re.search(r"Against random: [\d.]+% \(([\d.]+)% to", output)[1])


@pytest.mark.slow
@pytest.mark.parametrize("example", ["ppo_from_scratch.py", "dqn_from_scratch.py"])
def test_an_algorithm_on_a_collector_beats_random(example, output_of):
    assert lowest_win_rate_against_random(output_of(example, 150_000)) > 60


@pytest.mark.slow
def test_the_history_example_beats_random_and_guesses_better_with_the_history(output_of):
    output = output_of("history_and_belief.py", 200_000)
    assert lowest_win_rate_against_random(output) > 60
    assert float(re.search(r"The history gains \S+ \((\S+) to", output)[1]) > 0, output
