"""Any sequence is a list, any file name works, and a signature can be read."""

import inspect
import json
import shutil
import sys
from collections import UserList
from pathlib import Path

import numpy as np
import pytest

import sellsword
import sellsword_training
from sellsword_training import compare, evaluate, report, review, score_suite, tournament, train
from sellsword_training.cli import main
from sellsword_training.evaluation.results import read_result
from tests.evaluation.helpers import beside, shorten_suites
from tests.helpers import TINY, played

only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
LATIN, ESCAPED = b"citt\xe0".decode(errors="surrogateescape"), r"citt\udce0"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("package", [sellsword, sellsword_training])
def test_each_public_signature_fits_on_a_screen(package):
    public = [getattr(package, name) for name in package.__all__]
    for one in public:
        if inspect.isfunction(one) or (inspect.isclass(one) and not issubclass(one, Exception)):
            assert len(str(inspect.signature(one))) < (700 if inspect.isfunction(one) else 1500), one


@pytest.mark.parametrize("sequence", [UserList, np.array])
def test_any_sequence_is_a_list(name, sequence, monkeypatch):
    def results(kind):
        agents, table = kind(["heuristic", "random"]), {"games": 1, "num_players": 3, "max_steps": 6}
        return [
            evaluate(name, "random", **beside(name, agents), **table),
            compare(name, "random", "heuristic", **beside(name, agents), **table),
            tournament(name, agents, **table),
            score_suite(kind(["random"]), "sellsword-text-v0"),
            review(played(name, 2, num_players=3).record(), seats=kind([0, 1, 2]), budget=300),
        ]

    shorten_suites(monkeypatch)
    expected = results(list)
    assert results(sequence) == expected
    Path("result.json").write_text(expected[0].model_dump_json())
    assert "win rate" in report(sequence(["result.json"])).read_text("utf-8")


@only_on_linux
def test_names_that_are_not_utf8_work_in_every_output(name, checkpoint, capsys):
    def output(*words):
        assert main([*map(str, words)]) == 0
        return capsys.readouterr().out

    Path(LATIN).mkdir()
    position = sellsword.new_game(name, 0, num_players=2, max_steps=4).position()
    Path(LATIN, f"{LATIN}.json").write_text(json.dumps(position))
    agent = shutil.copy(checkpoint, f"{LATIN}.safetensors")
    words = ["eval", name, agent, "--positions", LATIN, "--games", 1, "--quiet"]
    assert ESCAPED in output(*words, "--csv", "games.csv", "--records", "games", "--keep", "kept")
    seats = 1 if name == "condottiere" else 2
    assert Path("games.csv").read_text("utf-8").count(ESCAPED) == 2 + seats
    Path(f"{LATIN}.json").write_text(output(*words, "--json"))
    assert [*read_result(f"{LATIN}.json").positions.rates] == [f"{ESCAPED}.json"]
    Path("pairs.json").write_text(tournament(name, [agent], games=1, max_steps=4).model_dump_json(), "utf-8")
    for scores in ("scores.csv", "scores.npz"):
        output("report", f"{LATIN}.json", "pairs.json", "--out", f"{LATIN}.html", "--scores", scores)

    next(Path("games").iterdir()).rename(f"games/{LATIN}.json")
    words = ["review", "games", "--player", agent, "--agent", agent, "--budget", 300]
    assert ESCAPED in output(*words)
    assert [*json.loads(output(*words, "--json"))["games"]] == [f"{ESCAPED}.json"]


@only_on_linux
def test_a_run_refuses_a_name_that_is_not_utf8_at_once_and_is_reported_under_one(name, checkpoint):
    settings = {"game": name, **TINY, "total_steps": 256}
    for out, opponent in [(LATIN, "random"), ("run", shutil.copy(checkpoint, f"{LATIN}.safetensors"))]:
        with pytest.raises(sellsword.InputError, match="UTF-8 text: rename citt"):
            train(settings, out, opponents=[opponent])
        assert not Path(out).exists()
    run = train(settings, "run", quiet=True)
    report([Path("run").rename(LATIN)], scores="scores.npz")
    with np.load("scores.npz") as arrays:
        assert arrays[ESCAPED].tolist() == [[one.win_rate for one in run.evaluations]]
