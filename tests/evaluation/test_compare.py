import csv
import json

import numpy as np
import pytest

import sellsword
from sellsword_training import compare, evaluate, report
from sellsword_training.cli import main
from sellsword_training.evaluation.results import read_result
from tests.evaluation.helpers import beside
from tests.helpers import first_legal


def verdict(result):
    return dict(result.tables()[0].rows)["verdict"]


def test_each_side_is_that_agents_own_evaluation(name):
    table = {**beside(name, "heuristic"), "games": 150, "seed": 3, "num_players": 2}
    result = compare(name, "random", "heuristic", **table)
    assert (result.a, result.b) == (evaluate(name, "random", **table), evaluate(name, "heuristic", **table))
    assert result.difference == pytest.approx(result.a.win_rate - result.b.win_rate)
    assert result.difference_ci[0] < result.difference < result.difference_ci[1] < 0
    assert verdict(result) == "B is better" and result.games_to_settle <= 150


def test_pairing_takes_out_the_luck_of_the_deal():
    result = compare("samurai_spirit", "heuristic", "heuristic", games=300)
    assert (result.difference, result.games_to_settle) == (0, None) and "equally" in verdict(result)
    assert 0 < np.ptp(result.difference_ci) < np.ptp(result.a.win_rate_ci) / 3


def test_an_open_question_comes_with_the_games_that_would_settle_it():
    result = compare("condottiere", "random", "heuristic", "heuristic", games=4, num_players=2)
    assert not result.is_settled and result.games_to_settle >= 8 and "games for each agent" in verdict(result)


def test_two_agents_of_one_name_are_told_apart(name):
    one, other = (lambda *given: first_legal(*given) for _ in range(2))
    result = compare(name, one, other, **beside(name, other), games=1, num_players=2, max_steps=20)
    assert [result.a.agent.name, result.b.agent.name] == ["<lambda>", "<lambda> #2"]
    assert result.a.others == result.b.others == (result.b.agent,)


def test_both_agents_meet_the_same_members_of_a_pool(name, tmp_path):
    others = beside(name, "pool:random,heuristic")
    compare(name, "pool:search:1,search:2", "ppo-v0", **others, games=24, max_steps=3, records=tmp_path)

    def met(side):
        records = (json.loads(file.read_text()) for file in sorted((tmp_path / side).iterdir()))
        names = [[player["name"] for player in record["players"]] for record in records]
        return [tuple(name if name in ("random", "heuristic-v0") else "" for name in own) for own in names]

    assert met("a") == met("b") and len(set(met("a"))) > 8


def test_it_is_greedy_play_if_either_agent_is_a_network(name, checkpoint):
    assert compare(name, "random", checkpoint, games=1, greedy=True, max_steps=20).play == "greedy"


def test_the_command_writes_both_agents_games_and_a_result_for_a_report(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    words = "compare condottiere heuristic random --players 2 --games 4 --csv rows.csv --records games --json"
    assert main(words.split()) == 0
    (tmp_path / "result.json").write_text(capsys.readouterr().out)
    rows = list(csv.DictReader((tmp_path / "rows.csv").read_text().splitlines()))
    assert [row["agent"] for row in rows] == ["heuristic-v0"] * 4 + ["random"] * 4
    assert [row["seed"] for row in rows[:4]] == [row["seed"] for row in rows[4:]]
    record = json.loads((tmp_path / "games/b/deal-1-seat-1.json").read_text())
    assert [player["name"] for player in record["players"]] == ["heuristic-v0", "random"]
    assert sellsword.from_record(record).steps == int(rows[-1]["steps"])
    difference = f"{100 * read_result('result.json').difference:+.1f} points"
    assert difference in report(["result.json"]).read_text("utf-8")
