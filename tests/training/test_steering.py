"""Schedules, `on_evaluation`, `keep_best`, and a job that is queued again."""

import math
import os
import subprocess
import sys
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace

import numpy as np
import pytest

import sellsword
import sellsword_training
from sellsword import InputError
from sellsword_training import SelfPlayPPO
from sellsword_training.cli import main
from sellsword_training.runs import stopping
from tests.helpers import ROOT, TINY, as_flags
from tests.training import runs
from tests.training.runs import MODEL, QUIET, contents, read_log, read_state, weights

RECIPE = {"game": "condottiere", **TINY, "eval_every": 256}


def train(out, **changes):
    return sellsword_training.train(RECIPE, out, quiet=True, **changes)


@pytest.mark.parametrize(
    ("schedule", "shares"),
    [
        ("linear", [1, 0.75, 0.5, 0.25]),
        ("constant", [1, 1, 1, 1]),
        ("cosine", [1, 0.5 + math.sqrt(2) / 4, 0.5, 0.5 - math.sqrt(2) / 4]),
    ],
)
def test_the_learning_rate_follows_the_schedule(tmp_path, schedule, shares):
    run = runs.train(tmp_path, schedule=schedule, learning_rate=0.01)
    assert list(run.progress["train/learning_rate"]) == pytest.approx([0.01 * share for share in shares])


def test_a_longer_run_says_its_rate_and_keeps_its_teacher_ended(tmp_path, capsys):
    runs.train(tmp_path, teacher="heuristic", teacher_until=0.5, learning_rate=0.01)
    for total_steps, rate in [(4096, "0.0075"), (8192, "0.005")]:
        log = sellsword_training.train(tmp_path, resume=True, total_steps=total_steps).progress
        assert f"goes on at a learning rate of {rate}, where it had 0." in capsys.readouterr().err
    assert list(log["steps"][log["train/teacher_loss"].notna()]) == [256, 512]
    assert log["train/learning_rate"][4] == pytest.approx(0.0075)


def test_a_teachers_weight_never_rises():
    model, seen = SelfPlayPPO({"game": "condottiere", **MODEL}, teacher="heuristic", teacher_until=1), []
    model.after_update = lambda: seen.append(model._teacher_weight) or len(seen) != 2
    model.learn(1024)
    model.learn(3584)
    model.learn(40_000, callback=lambda *_: len(seen) < 18)
    assert seen == sorted(seen, reverse=True) and seen[2] == pytest.approx(0.15) and seen[-1] == 0


def test_on_evaluation_gets_the_logs_results_and_may_stop_the_run(tmp_path):
    given = {}

    def steer(steps, results):
        given[steps] = [result.win_rate for result in results]
        return np.False_ if steps == 512 else None

    run = train(tmp_path / "parts", on_evaluation=steer)
    assert (run.steps, run.is_finished, len(run.evaluations)) == (512, False, 2)
    logged = run.progress.set_index("steps").filter(like="win_rate/")
    assert given == {steps: list(row) for steps, row in logged.iterrows()} and len(given) == 3
    assert weights(train(tmp_path / "parts", resume=True)) == weights(train(tmp_path / "whole"))
    assert train(tmp_path / "none", on_evaluation=lambda *_: False).steps == 0


def test_an_error_in_on_evaluation_is_raised_after_a_save(tmp_path):
    with pytest.raises(ZeroDivisionError):
        train(tmp_path, on_evaluation=lambda steps, _: 1 / (steps - 768))
    assert read_state(tmp_path)[1]["steps"] == read_log(tmp_path)[-1]["steps"] == 768


def test_keep_best_keeps_the_best_across_a_stop(tmp_path):
    scores = {}

    def note(steps, results):
        scores[steps] = fmean(result.win_rate for result in results)

    whole = train(tmp_path / "whole", keep_best=True, eval_games=40, on_evaluation=note)
    best = sellsword.load_agent(f"{whole.folder}/best")
    assert best.steps == max(scores, key=scores.get) and 0 < best.steps < whole.steps
    train(
        tmp_path / "parts", keep_best=True, eval_games=40, on_evaluation=lambda steps, _: steps < best.steps
    )
    parts = sellsword_training.train(tmp_path / "parts", resume=True, quiet=True)
    assert weights(parts.folder / "best") == weights(whole.folder / "best")
    assert list(sellsword_training.load_runs(tmp_path)) == ["parts", "whole"]
    table = sellsword_training.tournament("condottiere", [whole.folder / "best", "heuristic"], games=4)
    assert len(table.agents) == 3


def test_keep_best_replaces_nothing_of_the_users(tmp_path):
    train(tmp_path / "run")
    train(tmp_path / "run" / "best", seed=1)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="which is not this run's"):
        train(tmp_path / "run", resume=True, keep_best=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"keep_best": True, "eval_games": 0}, "keep_best needs evaluations"),
        ({"on_evaluation": print, "baselines": []}, "on_evaluation needs evaluations"),
        ({"on_evaluation": "f"}, "must be a function"),
        ({"schedule": "cosinus"}, "cosine"),
        ({"max_minutes": 0}, "above 0"),
        ({"max_minutes": math.nan}, "above 0"),
        ({"max_minutes": "5"}, "above 0"),
        ({"start_or_resume": True, "resume": True}, "not both"),
    ],
)
def test_steering_that_would_do_nothing_is_refused(tmp_path, changes, words):
    with pytest.raises(InputError, match=words):
        train(tmp_path / "run", **changes)
    assert not any(tmp_path.iterdir())


def test_one_command_starts_stops_in_time_and_goes_on(tmp_path, monkeypatch, capsys):
    """Each update takes a minute of the test's own clock."""
    clock, update = SimpleNamespace(now=4e9), SelfPlayPPO.train

    def slow_update(model):
        clock.now += 60
        update(model)

    monkeypatch.setattr(stopping, "time", SimpleNamespace(time=lambda: clock.now))
    monkeypatch.setattr(SelfPlayPPO, "train", slow_update)
    words = ["train", "condottiere-quick", *as_flags(TINY), "--start-or-resume", "--max-minutes", "4.5"]
    assert main(words) == 2 and "needs --out" in capsys.readouterr().err
    codes = []
    for _ in range(4):
        started = clock.now
        codes.append((main([*words, "--out", str(tmp_path / "a")]), read_log(tmp_path / "a")[-1]["steps"]))
        assert clock.now - started <= 4.5 * 60
        assert (tmp_path / "a" / "eval-1.json").exists() == (codes[-1][0] == 0)
    assert codes == [(75, 768), (75, 1536), (0, 2048), (0, 2048)]
    assert "Stopped at 768 of 2,048 steps" in capsys.readouterr().out
    whole = sellsword_training.train("condottiere-quick", tmp_path / "b", quiet=True, **TINY)
    assert weights(tmp_path / "a") == weights(whole)


@pytest.mark.slow
def test_a_sweep_that_has_no_time_starts_no_run_and_goes_on_later(tmp_path):
    words = [
        "train",
        "condottiere-quick",
        *as_flags(QUIET),
        "--set=seed=0,1",
        "--start-or-resume",
        f"--out={tmp_path}",
    ]
    assert main([*words, "--max-minutes=1e-9"]) == 75
    assert [file.name for file in tmp_path.iterdir()] == ["sweep.json"]
    assert main([*words, "--max-minutes=600"]) == 0
    assert [run.is_finished for run in sellsword_training.load_runs(tmp_path).values()] == [True, True]


@pytest.mark.slow
def test_the_slurm_script_queues_itself_again_until_the_run_has_finished(tmp_path):
    (scontrol := tmp_path / "scontrol").write_text('#!/bin/sh\necho "scontrol $*"\n')
    scontrol.chmod(0o755)
    path = os.pathsep.join(map(str, [tmp_path, Path(sys.executable).parent, os.environ["PATH"]]))
    variables = {**os.environ, "PATH": path, "SLURM_CPUS_PER_TASK": "1", "SLURM_JOB_ID": "42"}
    command = ["bash", ROOT / "examples" / "train.slurm", *as_flags(QUIET | {"tables": 64})]
    first, second = (
        subprocess.check_output([*command, *more], cwd=tmp_path, env=variables, text=True)
        for more in (["--max-minutes=1e-9"], [])
    )
    assert first.endswith("scontrol requeue 42\n")
    assert "Trained 1,024 steps" in second and "scontrol" not in second
