import csv
import re
import shutil

import pytest

from sellsword import InputError
from sellsword_training import evaluate, report, score_suite, tournament, train
from sellsword_training.evaluation import suite
from sellsword_training.evaluation.results import read_result
from tests.helpers import TINY

HOSTILE = "=1+<img src=x onerror=alert(1)> $x$ 模型"


def test_rivals_get_a_payoff_matrix_and_ratings_anchored_on_random():
    result = tournament("condottiere", ["heuristic"], games=60, num_players=3)
    assert [agent.name for agent in result.agents] == ["random", "heuristic-v0"]
    assert result.matrix[0][0] is None
    assert (
        result.matrix[1][0].win_rate
        == evaluate("condottiere", "heuristic", "random", games=60, num_players=3).win_rate
    )
    assert result.ratings[0].rating == 0 < result.ratings[1].rating_ci[0]


def test_a_team_gets_the_cross_play_matrix():
    result = tournament("samurai_spirit", ["heuristic", "random"], games=60, num_players=2)
    rates = [[cell.win_rate for cell in row] for row in result.matrix]
    assert rates[0][0] > rates[0][1] >= rates[1][1] and not result.ratings


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    return [
        train("condottiere-quick", folder / f"{HOSTILE} {seed}", quiet=True, seed=seed, **TINY)
        for seed in (0, 1)
    ]


def test_a_run_folder_enters_its_snapshots(runs):
    names = [agent.name for agent in tournament("condottiere", [runs[0].folder], games=4, snapshots=2).agents]
    assert [name.rpartition("/")[2].removesuffix(".safetensors") for name in names] == [
        *("random", "step-000000000512", "step-000000001024", "agent")
    ]


def test_the_page_stands_alone_and_users_names_stay_text(runs, tmp_path, monkeypatch):
    monkeypatch.chdir(runs[0].folder.parent)
    played = tournament("condottiere", [runs[0].folder.name], games=4, snapshots=0, num_players=2)
    (tmp_path / "tournament.json").write_text(played.model_dump_json(), "utf-8")
    assert read_result(tmp_path / "tournament.json") == played

    page = report(
        [".", tmp_path / "tournament.json"], tmp_path / "page.html", tmp_path / "scores.csv"
    ).read_text("utf-8")
    assert "<img" not in page and "&lt;img" in page
    assert not re.search(r"""(src|href)=["'](?!#)""", page)
    assert (page.count("<svg"), page.count("border-top: 3px"), page.count('class="heat"')) == (2, 2, 2)
    assert "Ratings" in page

    header, *rows = csv.reader((tmp_path / "scores.csv").read_text("utf-8").splitlines())
    assert len(header) == 3 and all(row[0].startswith("'=1+") for row in rows)
    assert [list(map(float, row[1:])) for row in rows] == [
        [one.win_rate for one in run.evaluations] for run in runs
    ]


def test_a_report_finds_the_runs_of_a_sweep_inside_a_folder(runs, tmp_path):
    shutil.copytree(runs[0].folder, tmp_path / "runs" / "plain")
    shutil.copytree(runs[1].folder, tmp_path / "runs" / "study" / "seed=1")
    report([tmp_path / "runs"], tmp_path / "page.html", tmp_path / "scores.csv")
    assert "seed=1" in (tmp_path / "scores.csv").read_text("utf-8")


def test_a_score_matrix_with_a_gap_is_refused_and_nothing_is_written(runs, tmp_path):
    (tmp_path / "other.json").write_text(evaluate("samurai_spirit", "random", games=4).model_dump_json())
    with pytest.raises(InputError, match="gap"):
        report([runs[0].folder, tmp_path / "other.json"], tmp_path / "page.html", tmp_path / "scores.csv")
    assert [file.name for file in tmp_path.iterdir()] == ["other.json"]


def test_the_suite_names_only_frozen_agents():
    tasks = suite.load_suite("sellsword-v0").tasks.values()
    assert len(tasks) == 8 and {task.game for task in tasks} == {"condottiere", "samurai_spirit"}
    assert all("-v0" in other for task in tasks for other in (task.against, task.teammates) if other)


def test_a_checkpoint_is_scored_on_its_own_games_tasks(name, checkpoint, monkeypatch):
    whole = suite.load_suite("sellsword-v0")
    short = {task: one.model_copy(update={"games": 2}) for task, one in whole.tasks.items()}
    monkeypatch.setattr(suite, "load_suite", lambda _: whole.model_copy(update={"tasks": short}))
    alone, with_fallback = score_suite(checkpoint), score_suite([checkpoint, "heuristic"])
    assert {task.game for task in alone.tasks.values()} == {name} and len(alone.skipped) == 4
    assert len(with_fallback.tasks) == 8 and alone.tasks.items() <= with_fallback.tasks.items()
