import json

import pytest

import sellsword
from sellsword_training import compare, evaluate, report
from sellsword_training.cli import main
from sellsword_training.evaluation.playing.match import EvaluationError
from tests.evaluation.helpers import beside, write_positions
from tests.helpers import played
from tests.toy import TOY

# Seat 1 wins the game if it takes Roma, as it does with its 10. If it passes, seat 0 wins the game.
PUZZLE = {
    "game": "condottiere",
    "options": {"num_players": 2},
    "battle": "roma",
    "seat": 1,
    "passed": [0],
    "regions": [["torino", "venezia", "lucca", "bologna", "genova"], ["siena", "napoli", "ancona"]],
    "hands": [["mercenary 1"], ["mercenary 10"]],
    "lines": [["mercenary 5"], []],
}


class Plays:
    def __init__(self, action):
        self.name = self.action = action

    def act(self, turn, rng):
        return self.action


@pytest.fixture
def endgames(name, tmp_path):
    games = {f"at {seats}": played(name, 10 + seats, num_players=seats) for seats in (4, 2, 3)}
    return write_positions(tmp_path / "endgames", **{file: game.position() for file, game in games.items()})


def test_the_agent_takes_the_seat_to_act(tmp_path):
    folder = write_positions(tmp_path / "puzzles", roma=PUZZLE)
    result = compare("condottiere", Plays("play mercenary 10"), Plays("pass"), positions=folder, games=3)
    assert (result.a.win_rate, result.b.win_rate, result.a.par, result.a.by_seat) == (1, 0, None, ())
    assert {(row["position"], row["seat"]) for row in result.a.rows} == {("roma.json", 1)}


def test_each_position_has_its_own_rate_and_interval_however_often_it_is_played(tmp_path):
    lost = PUZZLE | {"hands": [["mercenary 1"], ["mercenary 2"]]}
    folder = write_positions(tmp_path / "puzzles", open=PUZZLE, lost=lost)
    result = evaluate("condottiere", "random", positions=folder, games=2999)
    rates = result.positions.rates
    assert (result.games, result.deals, list(rates)) == (3000, 2, ["lost.json", "open.json"])
    assert rates["lost.json"].win_rate == 0 and result.win_rate == rates["open.json"].win_rate / 2
    assert 0.45 < rates["open.json"].win_rate_ci[0] < 0.5 < rates["open.json"].win_rate_ci[1] < 0.55


def test_tables_of_different_sizes_share_a_folder_and_their_records_replay(name, endgames, tmp_path):
    result = evaluate(
        name, "heuristic", **beside(name, "random"), positions=endgames, games=5, records=tmp_path / "games"
    )
    assert "num_players" not in result.options and result.options["rules"] == "house"
    for number, row in enumerate(result.rows):
        position = json.loads((endgames / row["position"]).read_text())
        record = json.loads((tmp_path / "games" / f"at {2 + number // 2}-game-{number}.json").read_text())
        game, names = sellsword.from_record(record), [player["name"] for player in record["players"]]
        assert record["position"] == position and game.is_over
        assert (game.steps, game.returns[position["seat"]]) == (row["steps"], pytest.approx(row["return"]))
        assert names.pop(position["seat"]) == "heuristic-v0" and set(names) == {"random"}
    with pytest.raises(sellsword.InputError, match="differ in their numbers of seats"):
        evaluate(name, "random", **beside(name, ["random"] * 3), positions=endgames)


def test_files_as_people_save_them_give_the_same_result(name, endgames):
    clean = evaluate(name, "random", positions=endgames, games=6)
    for file in list(endgames.iterdir()):
        file.write_text(json.dumps(json.loads(file.read_text()), indent=4, sort_keys=True), "utf-16")
    for other in ("README.md", "._at 2.json"):
        (endgames / other).write_text("no position")
    assert evaluate(name, "random", positions=endgames, games=6) == clean


def test_options_fill_in_what_a_position_leaves_out(tmp_path):
    file = write_positions(tmp_path, roma=PUZZLE) / "roma.json"
    result = evaluate("condottiere", "random", positions=file, games=1, rules="Rulebook")
    assert (result.options["num_players"], result.options["rules"]) == (2, "rulebook")


@pytest.mark.parametrize(
    ("content", "options", "complaint"),
    [
        (PUZZLE, {"num_players": 3}, "it has num_players = 2, and 3 was asked for"),
        (PUZZLE | {"game": "samurai_spirit"}, {}, "not condottiere-v0"),
        (PUZZLE | {"battle": "atlantis"}, {}, "atlantis"),
        (PUZZLE | {"status": "truncated"}, {}, "is over"),
        ({"game": "condottiere", "seed": 0, "actions": []}, {}, "not a position"),
        ([], {}, "not a position"),
    ],
)
def test_a_file_that_cannot_be_played_from_is_named(tmp_path, content, options, complaint):
    with pytest.raises(sellsword.InputError, match=f"bad.json: .*{complaint}"):
        evaluate("condottiere", "random", positions=write_positions(tmp_path, bad=content), **options)


def test_no_positions_are_refused(tmp_path):
    for game, place, complaint in [
        ("condottiere", tmp_path, "no .json file"),
        ("condottiere", tmp_path / "missing", "no folder or file"),
        (TOY, tmp_path, "no position format"),
    ]:
        with pytest.raises(sellsword.InputError, match=complaint):
            evaluate(game, "random", positions=place)


def test_a_failing_agent_is_reported_with_the_position(tmp_path):
    with pytest.raises(EvaluationError, match=r"after 0 actions of roma\.json") as caught:
        evaluate("condottiere", Plays("play winter"), positions=write_positions(tmp_path, roma=PUZZLE))
    assert sellsword.from_record(caught.value.record).current_seat == 1


def test_the_command_and_a_report_show_each_position_and_other_positions_are_another_task(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    for number, card in enumerate(("mercenary 10", "mercenary 6")):
        write_positions(tmp_path / "puzzles", roma=PUZZLE | {"hands": [["mercenary 1"], [card]]})
        assert (
            main(
                [
                    "eval",
                    "condottiere",
                    "random",
                    "--positions",
                    "puzzles",
                    "--games",
                    "4",
                    "--csv",
                    "rows.csv",
                    "--json",
                ]
            )
            == 0
        )
        (tmp_path / f"{number}.json").write_text(capsys.readouterr().out)
    assert (tmp_path / "rows.csv").read_text().splitlines()[1].startswith("random,0,roma.json,1,")
    assert "roma.json" in report(["0.json", "1.json"], scores="scores.csv").read_text("utf-8")
    assert (tmp_path / "scores.csv").read_text().count("from the positions in puzzles") == 2
