"""The examples of leagues and the notebook run from top to bottom."""

import re
import runpy

import nbclient
import nbformat
import pytest
import torch

from sellsword_training import load_runs
from tests.helpers import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture
def output_of(monkeypatch, capsys, tmp_path):
    def run(example, *words):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("sys.argv", [example, *words])
        with torch.random.fork_rng(devices=[]):
            runpy.run_path(str(ROOT / "examples" / example), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_psro_adds_a_response_in_each_round(output_of):
    output = output_of("psro.py", "--rounds=2", "--steps=60000", "--games=40")
    assert (
        len(re.findall(r"Response \d wins [\d.]+% against the last mixture. The next is \d+%", output)) == 2
    )
    assert re.search(r"4\. response 1", output) and "Against strangers" in output


def test_fictitious_co_play_is_tested_with_the_population(output_of):
    output = output_of("fictitious_co_play.py", "--seeds=2", "--steps=60000", "--games=20")
    assert "population-v0:5" in output and re.search(r"The difference is [-+][\d.]+ points", output)


def test_the_notebook_goes_from_a_sweep_to_a_table_a_figure_and_two_answers(tmp_path, monkeypatch):
    notebook = nbformat.read(ROOT / "examples" / "study.ipynb", 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in code)
    code[0].source += "\nSTEPS, GAMES = 32768, 80"
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    nbclient.NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in code for output in cell.outputs]
    shown = "".join(str(one.get("text") or one.data.get("text/html", "")) for one in outputs)
    for part in ("95% over seeds", r"\begin{tabular}", "no weaker", "kanbei"):
        assert part in shown
    assert {"image/svg+xml", "image/png"} <= {kind for one in outputs for kind in one.get("data", ())}
    assert not [one.text for one in outputs if one.get("name") == "stderr" and "Warning" in one.text]


def test_optuna_prunes_a_trial_and_measures_the_winner(output_of, tmp_path):
    output = output_of("prune_with_optuna.py", "--trials=5", "--steps=140000", "--games=200")
    pruned = int(re.search(r"(\d) of 5 trials were pruned", output)[1])
    finished = [bool(run.evaluations) for run in load_runs(tmp_path / "runs" / "optuna").values()]
    assert 0 < pruned == finished.count(False) and "against heuristic-v0" in output
