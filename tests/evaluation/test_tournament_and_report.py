import csv
import json
import re
import shutil

import numpy as np
import pytest

from sellsword import InputError, new_game
from sellsword_training import evaluate, report, score_suite, tournament, train
from sellsword_training.cli import main
from sellsword_training.evaluation import suite
from sellsword_training.evaluation.results import read_result
from sellsword_training.storage.sweep_folder import SweepFolder
from tests.evaluation.helpers import shorten_suites
from tests.helpers import TINY, first_legal, write_random_checkpoint
from tests.play.games import add_newer_version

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
    lead = result.differences[1][0]
    assert (lead.difference, lead.difference_ci) == (result.ratings[1].rating, result.ratings[1].rating_ci)
    assert result.differences[0][1].difference == -lead.difference and not result.differences[0][0].is_settled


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


@pytest.mark.filterwarnings("error")
def test_a_sweeps_folder_enters_each_of_its_runs_once_all_have_begun(runs, tmp_path, capsys):
    study = tmp_path / "study"
    SweepFolder(study).add({"seed=0": {}, "seed=1": {}}, {})
    shutil.copytree(runs[0].folder, study / "seed=0")
    with pytest.raises(InputError, match=r"sweep .* no agent yet for seed=1:"):
        tournament("condottiere", [study], games=1)
    shutil.copytree(runs[1].folder, study / "seed=1")
    one_by_one = tournament("condottiere", [study / "seed=0", study / "seed=1"], games=1, snapshots=1)
    assert len(one_by_one.agents) == 5
    assert tournament("condottiere", [study], games=1, snapshots=1) == one_by_one
    assert main(["tournament", "condottiere", str(study), "--games=1", "--snapshots=1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == one_by_one.model_dump(mode="json")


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
    assert "Ratings" in page and "rating minus the column" in page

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


@pytest.fixture
def short_suite(monkeypatch):
    shorten_suites(monkeypatch)


def test_a_checkpoint_is_scored_on_its_own_games_tasks(name, checkpoint, short_suite):
    alone, with_fallback = score_suite(checkpoint), score_suite([checkpoint, "heuristic"])
    assert {task.game for task in alone.tasks.values()} == {name} and len(alone.skipped) == 4
    assert len(with_fallback.tasks) == 8 and alone.tasks.items() <= with_fallback.tasks.items()


def test_a_suite_keeps_to_its_versions(name, checkpoint, short_suite, monkeypatch):
    add_newer_version(monkeypatch, name)
    score = score_suite([checkpoint, "random"])
    assert {task.version for task in score.tasks.values()} == {0} and not score.skipped


def test_a_newer_suite_file_is_refused_by_its_format(monkeypatch):
    monkeypatch.setattr(suite, "read_toml", lambda *_: {"format": 2, "new": 1})
    with pytest.raises(InputError, match=r"has format 2.*upgrade"):
        score_suite("random")


def test_tournaments_and_suites_say_greedy_only_if_a_network_played_greedily(name, checkpoint, short_suite):
    with pytest.warns(UserWarning, match="greedy has no effect"):
        assert tournament(name, ["heuristic"], games=1, greedy=True).play == "sampled"
    with pytest.warns(UserWarning, match="greedy has no effect"):
        assert score_suite("random", greedy=True).play == "sampled"
    assert tournament(name, ["random", checkpoint], games=1, greedy=True).play == "greedy"
    assert score_suite(checkpoint, greedy=True).play == "greedy"


def test_each_entry_of_a_tournament_has_its_own_name(name):
    def taken(*given):
        return first_legal(*given)

    taken.__name__ = "random #2"
    result = tournament(name, ["random", "random", taken], games=1, num_players=2)
    assert [agent.name for agent in result.agents] == ["random", "random #3", "random #2"]


@pytest.mark.filterwarnings("ignore:.*ppo")
def test_a_built_in_agent_takes_no_snapshots_from_a_folder_of_its_name(runs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(runs[0].folder, "ppo")
    with pytest.warns(UserWarning, match="snapshots has no effect"):
        built_in = tournament("condottiere", ["ppo"], games=1, snapshots=1)
    assert [agent.name for agent in built_in.agents] == ["random", "ppo-v2"]
    assert len(tournament("condottiere", ["./ppo"], games=1, snapshots=1).agents) == 3


@pytest.mark.parametrize(
    ("agents", "games", "complaint"), [(201, 1, "at most 200"), (4, 10**7, "lower games")]
)
def test_a_tournament_beyond_the_limits_is_refused_at_once(name, agents, games, complaint):
    with pytest.raises(InputError, match=complaint):
        tournament(name, ["random"] * agents, games=games)


@pytest.mark.slow
def test_a_report_passes_over_a_users_own_files(runs, tmp_path):
    run = shutil.copytree(runs[0].folder, tmp_path / "runs" / "mine")
    (tmp_path / "runs" / "config.toml").write_text("not = [a recipe")
    (run / "eval-notes.json").write_text("[]")
    (run / "eval-9.json").write_text("[]")
    page = report([tmp_path / "runs"], tmp_path / "page.html").read_text("utf-8")
    assert "condottiere-v0: win rate against random" in page and page.count("in seat 0") == 2


@pytest.mark.parametrize("scores", ["scores.csv", "scores.npz"])
def test_a_report_replaces_its_own_files_and_no_others(runs, tmp_path, scores):
    page, scores = tmp_path / "page.html", tmp_path / scores
    for _ in range(2):
        report([runs[0].folder], page, scores)
    for file in (scores, page):
        file.write_text("run,loss")
        with pytest.raises(InputError, match=f"{file.name} already exists"):
            report([runs[0].folder], page, scores)
        assert file.read_text() == "run,loss"


def test_rliable_gets_an_array_for_each_algorithm(runs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, run in enumerate(runs):
        shutil.copytree(run.folder, f"study/seed={seed}")
    other = train("condottiere-quick", "file", quiet=True, **{**TINY, "trunk": [4]})
    report(["study", "file"], scores="scores.npz")
    with np.load("scores.npz") as arrays:
        assert {name: array.tolist() for name, array in arrays.items()} == {
            name: [[one.win_rate for one in run.evaluations] for run in own]
            for name, own in (("study", runs), ("file", [other]))
        }


def scores_of(results, folder):
    files = [folder / f"{number}.json" for number in range(len(results))]
    for file, result in zip(files, results, strict=True):
        file.write_text(result.model_dump_json(), "utf-8")
    report(files, folder / "page.html", folder / "scores.csv")
    return list(csv.reader((folder / "scores.csv").read_text("utf-8").splitlines()))


def test_checkpoints_that_had_one_path_share_neither_a_row_nor_a_column(tmp_path):
    file, spec = tmp_path / "agent.safetensors", new_game("condottiere").spec
    own, against = [], []
    for seed in (0, 1):
        write_random_checkpoint(file, spec, seed)
        own += [evaluate(spec, file, other, games=1) for other in ("random", "heuristic")]
        against.append(evaluate(spec, "random", file, games=1))
    assert [row[0] for row in scores_of(own, tmp_path)] == ["run", str(file), str(tmp_path / "2.json")]
    with pytest.raises(InputError, match="gap"):
        scores_of([own[0], own[3]], tmp_path)
    assert scores_of(against, tmp_path)[0][2].endswith("agent.safetensors #2")


def test_one_row_of_scores_spans_games_and_each_version_is_a_task(tmp_path):
    results = [evaluate(game, "ppo", games=1) for game in ("condottiere", "samurai_spirit")]
    header, row = scores_of([*results, results[0].model_copy(update={"version": 1})], tmp_path)
    assert [task.split()[0] for task in header[1:]] == [
        "condottiere-v0",
        "samurai_spirit-v0",
        "condottiere-v1",
    ]
    assert row[0] == "ppo-v2"
