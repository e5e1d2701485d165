"""Runs that are opened again, compared over their seeds, and drawn."""

import re
import shutil

import numpy as np
import pytest
import torch
from scipy import stats

from sellsword import InputError, load_agent
from sellsword_training import Run, SelfPlayPPO, compare_runs, evaluate, load_runs, read_result, report, train
from sellsword_training.cli import main
from sellsword_training.evaluation.evaluate import rate
from sellsword_training.reports.curves import mean_curve
from sellsword_training.storage.log import with_times_apart
from sellsword_training.storage.sweep_folder import SweepFolder
from sellsword_training.studies.compare_runs import difference_over_seeds, score_over_seeds
from tests.helpers import ROOT, TINY, run_python
from tests.training.runs import MODEL

HOSTILE = "_<img src=x> $\\oops$"
SETTINGS = {"game": "condottiere", **TINY, "baselines": "random", "options": {"num_players": 2}}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Two networks over three seeds, as a sweep leaves them."""
    folder = tmp_path_factory.mktemp("runs") / "study"
    changes = {
        f"trunk={width}+seed={seed}": {"trunk": [width], "seed": seed}
        for width in (8, 16)
        for seed in range(3)
    }
    SweepFolder(folder).add(dict.fromkeys(changes, {}), {})  # noqa: RUF024
    return folder, {name: train(SETTINGS, folder / name, quiet=True, **own) for name, own in changes.items()}


def of_width(runs, width):
    return [run for run in runs.values() if run.recipe.trunk == (width,)]


def test_runs_open_as_train_returned_them(study):
    folder, runs = study
    loaded = load_runs(folder)
    assert list(loaded) == list(runs) and list(load_runs(folder / "trunk=8+seed=1")) == ["trunk=8+seed=1"]
    for name, run in runs.items():
        again = loaded[name]
        assert type(again) is Run and again.is_finished and len(repr(again)) < 130
        assert (again.folder, again.recipe, again.steps, again.seconds) == (
            run.folder,
            run.recipe,
            2048,
            run.seconds,
        )
        assert [one.model_dump() for one in again.evaluations] == [
            one.model_dump() for one in run.evaluations
        ]
    assert [load_agent(file).steps for file in run.snapshots] == [512, 1024, 1536]
    network = SelfPlayPPO({"game": "condottiere", **MODEL}).network
    assert run.num_weights == sum(map(torch.numel, network.parameters()))


def test_opening_runs_needs_no_torch_and_imports_no_users_code():
    program = """if True:
        import sys, sellsword_training as t
        for release in ("1d9a1a1", "dfc0f67"):
            runs = t.load_runs(f"tests/releases/{release}/files")
            assert all(run.num_weights and run.progress.steps.max() == run.steps for run in runs.values())
        imported = [name for name in sys.modules if "torch" == name or "own_net" in name]
        print(runs["unfinished/own-code"].is_finished, imported)
    """
    assert run_python("-c", program, cwd=ROOT) == "False []"


def test_progress_begins_with_an_evaluation_and_keeps_its_time_apart(study):
    run = study[1]["trunk=8+seed=0"]
    progress = run.progress
    assert list(progress.steps) == list(range(0, 2049, 256))
    assert list(progress.dropna(subset="win_rate/against random").steps) == [0, 1024, 2048]
    assert progress.training_seconds[0] == 0 and progress.seconds.iloc[-1] == run.seconds
    assert np.allclose(progress.training_seconds + progress.evaluation_seconds, progress.seconds, atol=0.011)
    documented = (ROOT / "docs" / "reference" / "studies.md").read_text("utf-8")
    for column in progress:
        assert f"`{re.sub(r'^(wins|win_rate)/.*', lambda found: found[1] + '/', column)}" in documented, (
            column
        )

    rows = [
        {"steps": 0, "seconds": 2, "win_rate/x": 0},
        {"steps": 100, "seconds": 3, "steps_per_second": 100},
        {"steps": 200, "seconds": 8, "steps_per_second": 50, "win_rate/x": 1},
    ]
    times = [(row["training_seconds"], row["evaluation_seconds"]) for row in with_times_apart(rows)]
    assert times == [(0, 2), (1, 2), (3, 5)]


def test_experiments_are_found_or_labelled(study):
    folder, runs = study
    result = compare_runs(folder)
    assert result == compare_runs(runs) == compare_runs([*runs.values(), folder])
    assert result.to_frame()[["experiment", "seeds"]].values.tolist() == [["trunk=8", 3], ["trunk=16", 3]]

    labelled = compare_runs({"wide": of_width(runs, 16), "narrow": of_width(runs, 8)})
    wide, narrow = ([run.evaluations[0].win_rate for run in of_width(runs, width)] for width in (16, 8))
    assert list(labelled.to_frame().win_rate) == pytest.approx([np.mean(wide), np.mean(narrow)])
    [pair] = labelled.differences.itertuples()
    assert (pair.a, pair.b, pair.difference) == (
        "wide",
        "narrow",
        pytest.approx(np.mean(wide) - np.mean(narrow)),
    )
    assert "too few seeds to tell" in pair.verdict and pair.verdict in str(labelled)
    (folder.parent / "seeds.json").write_text(labelled.model_dump_json())
    assert read_result(folder.parent / "seeds.json") == labelled


def test_one_seed_gives_no_interval_and_says_so(study):
    first, *_, last = study[1].values()
    result = compare_runs({"a": first, "b": last})
    assert result.to_frame().win_rate_low.isna().all() and not result.pairs[0].is_settled
    assert "too few seeds to tell: each needs at least two" in str(result)
    assert "the runs of both differ in more than their seeds" in str(compare_runs({"both": [first, last]}))


def test_doubtful_groups_are_refused(study):
    folder, runs = study
    one = runs["trunk=8+seed=0"]
    for sources, complaint in [
        ({"all": folder}, "both under 'all' with seed 0"),
        ({"a": one, "b": [one]}, "under both 'a' and 'b'"),
        ({"a": []}, "has no runs"),
        ({"": one}, "a label must be some text"),
        ([one.evaluations[0]], "is a result"),
        ("runs/typo", "no run folder or result at"),
        ([3], "a source is a run"),
    ]:
        with pytest.raises(InputError, match=complaint):
            compare_runs(sources)


def test_a_label_may_span_tables_and_each_figure_says_which_is_its_own(study, tmp_path):
    runs = [study[1]["trunk=16+seed=0"], train(SETTINGS, tmp_path / "three", quiet=True, num_players=3)]
    result = compare_runs({"mine": runs})
    assert len(result.scores) == 2 and not result.notes
    report({"mine": runs}, tmp_path / "page.html", figures=tmp_path / "figures")
    assert [file.name[-26:] for file in sorted((tmp_path / "figures").iterdir())] == [
        f"num-players-{seats}-by-steps.pdf" for seats in (2, 3)
    ]


def test_seeds_that_were_never_measured_at_one_time_still_have_a_point():
    at, mean, _ = mean_curve([[(1, 0.2)], [(3, 0.4)]])
    assert (at, mean) == ([2], pytest.approx([0.3]))


def test_an_unfinished_run_is_no_seed(study, tmp_path):
    stopped = train(SETTINGS, tmp_path, quiet=True, seed=7, callback=lambda *_: False)
    assert not stopped.is_finished and not load_runs(tmp_path)[tmp_path.name].is_finished
    with pytest.warns(UserWarning, match="is left out: it is unfinished"):
        result = compare_runs({"wide": [*of_width(study[1], 16), stopped]})
    assert list(result.scores[0].win_rates) == [0, 1, 2] and "is left out" in str(result)


def seeds_of(rng, mean, spread, seeds):
    return [rate(rng.random(1000) < chance) for chance in rng.normal(mean, spread, seeds)]


@pytest.mark.parametrize(("few", "many"), [(3, 3), (10, 10), (3, 10)])
def test_the_intervals_cover_the_truth(few, many, rng):
    held = np.zeros(2)
    for _ in range(400):
        a, b = seeds_of(rng, 0.6, 0.05, few), seeds_of(rng, 0.55, 0.03, many)
        mean, lead = score_over_seeds("", "", dict(enumerate(a))), difference_over_seeds("", "", "", a, b)
        held += [
            mean.win_rate_ci[0] <= 0.6 <= mean.win_rate_ci[1],
            lead.difference_ci[0] <= 0.05 <= lead.difference_ci[1],
        ]
    most = 0.98 if few == many else 0.995  # With unequal numbers it errs on the wide side.
    assert all(0.93 <= share <= most for share in held / 400), held


def test_the_intervals_are_students_and_welchs_but_never_narrower_than_the_games_allow(rng):
    a, b = seeds_of(rng, 0.6, 0.08, 5), seeds_of(rng, 0.3, 0.04, 5)
    rates = [[one.win_rate for one in own] for own in (a, b)]
    lead = difference_over_seeds("", "a", "b", a, b)
    assert lead.difference_ci == pytest.approx(stats.ttest_ind(*rates, equal_var=False).confidence_interval())
    assert lead.verdict == "a is better"
    bounds = stats.ttest_1samp(rates[0], 0).confidence_interval()
    assert score_over_seeds("", "", dict(enumerate(a))).win_rate_ci == pytest.approx(bounds)
    _, mean, margin = mean_curve([[(0, 0), (10, one)] for one in rates[0]])
    assert (mean[1] - margin[1], mean[1] + margin[1]) == pytest.approx(bounds)

    same = [[rate(np.arange(10) < wins)] * 3 for wins in (6, 5)]
    assert not difference_over_seeds("", "a", "b", *same).is_settled


@pytest.mark.filterwarnings("error")
def test_a_report_takes_labels_and_results_and_saves_its_figures(study, tmp_path):
    runs, result = study[1], evaluate("condottiere", "heuristic", "random", games=4, num_players=2)
    sources = {HOSTILE: of_width(runs, 8), "wide": of_width(runs, 16), "scripted": result}
    outputs = {
        "out": tmp_path / "page.html",
        "scores": tmp_path / "scores.npz",
        "figures": tmp_path / "figures",
    }
    for by, suffix in (("steps", "pdf"), ("time", "svg"), ("time", "svg"), ("steps", None)):
        page = report(sources, **outputs, by=by, figure_format=suffix).read_text("utf-8")
    assert "<img" not in page and "wide (3 seeds)" in page and "<h2>scripted</h2>" in page
    assert "95% over seeds" in page
    with np.load(outputs["scores"]) as arrays:
        assert {name: one.shape for name, one in arrays.items()} == {
            HOSTILE: (3, 1),
            "wide": (3, 1),
            "scripted": (1, 1),
        }

    pdf, svg = sorted(outputs["figures"].iterdir())
    assert (
        pdf.name == "1-condottiere-v0-win-rate-against-random-by-steps.pdf"
        and pdf.read_bytes()[:4] == b"%PDF"
    )
    assert "_&lt;img src=x&gt; $\\oops$" in svg.read_text() and "seconds of training" in svg.read_text()
    pdf.write_text("mine")
    with pytest.raises(InputError, match="not a figure that Sellsword wrote"):
        report(sources, **outputs)


def test_the_report_command_takes_labels_and_refuses_what_would_be_ignored(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, run in enumerate(of_width(study[1], 8)):
        shutil.copytree(run.folder, f"mine/{seed}")
    assert main(["report", "mine", "--label=narrow", "--by=time", "--figures=f", "--figure-format=svg"]) == 0
    assert ">narrow<" in next((tmp_path / "f").iterdir()).read_text()
    with pytest.raises(InputError, match="figure_format needs figures"):
        report("mine", figure_format="svg")
    with pytest.raises(InputError, match="no learning curves"):
        report(run.evaluations, figures="f")
