import re
from statistics import fmean

import pytest

from sellsword.agents.names import pinned
from sellsword.engine.registry import registered_game
from sellsword_training import evaluate, report, score_suite
from sellsword_training.cli import main
from sellsword_training.evaluation.results import read_result
from sellsword_training.evaluation.suite import load_suite, suite_names
from tests.evaluation.helpers import shorten_suites
from tests.helpers import ROOT


@pytest.mark.parametrize("suite", suite_names())
def test_every_agent_of_a_suite_has_its_version_and_every_task_its_own_deals(suite):
    tasks = load_suite(suite).tasks.values()
    assert len({task.seed for task in tasks}) == len(tasks)
    for task in tasks:
        if others := task.against or task.teammates:
            assert pinned(others, registered_game(task.game, task.version)) == others


def test_v1_plays_the_games_that_it_was_released_with_and_gives_an_overall_score(
    monkeypatch, capsys, tmp_path
):
    shorten_suites(monkeypatch)
    assert main(["suite", "heuristic-v0", "--suite", "sellsword-v1", "--json"]) == 0
    (tmp_path / "result.json").write_text(capsys.readouterr().out)
    result = read_result(tmp_path / "result.json")
    steps = [round(task.means["steps"] * task.games) for task in result.tasks.values()]
    assert steps == [213, 857, 626, 362, 1357, 200, 302, 426, 888, 340]
    assert result.mean_win_rate == fmean(task.win_rate for task in result.tasks.values())
    assert result.mean_win_rate_ci[0] < result.mean_win_rate < result.mean_win_rate_ci[1]
    page = report([tmp_path / "result.json"], tmp_path / "page.html").read_text("utf-8")
    overall = "{:.1%} ({:.1%} to {:.1%})".format(result.mean_win_rate, *result.mean_win_rate_ci)
    assert re.search(f"overall score.*{re.escape(overall)}", page, re.DOTALL)


def test_an_agent_for_one_game_gets_no_overall_score(checkpoint, monkeypatch):
    shorten_suites(monkeypatch)
    assert score_suite(checkpoint).tables()[0].rows[-1][0] == "mean of 4 tasks only"


def test_results_of_format_1_show_what_they_have():
    files = ROOT / "tests" / "releases" / "1d9a1a1" / "files"
    suite, played = (read_result(files / f"{kind}-result.json") for kind in ("suite", "tournament"))
    assert (suite.format, suite.mean_win_rate_ci, played.differences) == (1, None, ())
    assert suite.tables()[0].rows[-1][2] == f"{suite.mean_win_rate:.1%}" and len(played.tables()) == 3


def test_a_mean_over_only_some_games_says_so():
    """Only a won game of Samurai Spirit has a score."""
    result = evaluate("samurai_spirit", "heuristic", games=40)
    scores = [row["score"] for row in result.rows if row["win"]]
    assert 0 < len(scores) < 40 and result.means["score"] == pytest.approx(fmean(scores))
    assert result.games_in_means == {"steps": 40, "rounds_survived": 40, "score": len(scores)}
    rows = dict(result.tables()[0].rows)
    assert (
        rows["mean score"] == f"{fmean(scores):.2f}, only over the games that have one: {len(scores)} of 40"
    )
    assert rows["mean steps"] == f"{result.means['steps']:.2f}"
    older = read_result(ROOT / "tests/releases/dfc0f67/files/results/samurai_spirit-eval.json")
    assert older.format == 2 and dict(older.tables()[0].rows)["mean score"].endswith("games that have one")
