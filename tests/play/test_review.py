"""`review` finds planted blunders, and blames no move that was forced or as good as any."""

import json

import pytest

import sellsword
from sellsword import InputError
from sellsword.engine.registry import find_game
from sellsword_training import evaluate, review
from sellsword_training.cli import main
from sellsword_training.reviewing.results import FolderReview, Review
from tests.condottiere import tables as condottiere
from tests.evaluation.helpers import beside
from tests.helpers import ROOT, played, write_random_checkpoint
from tests.samurai_spirit import tables as samurai

ALL = "hat farm doll"
BOUNTY = f"{ROOT / 'examples' / 'bounty.py'}:bounty"


def decisive_battle(hands="10 6 1 / 2 2"):
    """Whoever takes Roma wins. Seat 1 has passed, and leads by 5 to 3."""
    regions = "siena napoli ancona / torino venezia lucca bologna parma"
    return condottiere.table(hands, lines="3 / 5", passed=[1], regions=regions)


def early_battle():
    """Seat 1 has passed with a small lead, and seat 0 needs both its 1 and its 2 to take Roma cheaply."""
    hands = "1 2 10 10 6 5 scarecrow surrender / 3 3 4 4 5 6 drummer"
    return condottiere.table(hands, lines="3 / 5", passed=[1], regions="siena napoli / torino")


def last_raider(held, game_round=3):
    """Seat 0 is the last one in, and one more wound would kill him. The last raider wears a hat."""
    fields = {
        "round": game_round,
        "raiders": [samurai.ONE_HAT],
        "passed": [1, 2],
        "animal": [0],
        "wounded": [0],
    }
    return samurai.table("kyuzo gorobei kanbei", defences=samurai.defences(held, ALL, ALL), **fields).game


def reviewed(game, *actions, **keywords):
    return review(condottiere.play(game, *actions).record(), "ppo-v0", **keywords)


@pytest.mark.parametrize(
    ("game", "actions", "better", "least"),
    [
        (decisive_battle, ["pass"], "play mercenary", 0.9),
        (early_battle, ["play surrender"], "play mercenary", 0.1),
        (lambda: last_raider("farm doll"), ["fight", "confront"], "defend", 0.9),
        (lambda: last_raider("farm doll", game_round=1), ["fight", "confront"], "defend", 0.1),
    ],
)
def test_a_planted_blunder_is_the_turning_point(game, actions, better, least):
    result = reviewed(game(), *actions)
    [blunder] = result.turning_points
    assert (blunder.number, blunder.seat, blunder.played) == (len(actions), 0, actions[-1])
    assert blunder.best.startswith(better)
    assert least < blunder.cost <= blunder.cost_ci[1]
    assert blunder.cost_ci[0] > 0
    assert not blunder.within_noise


@pytest.mark.parametrize(
    ("game", "actions"),
    [
        *((decisive_battle, [f"play mercenary {card}"]) for card in (1, 6, 10)),
        *((early_battle, [f"play mercenary {card}"]) for card in (1, 2)),
        (lambda: decisive_battle("1 / 2"), ["pass"]),
        (lambda: decisive_battle("1 / 2"), ["play mercenary 1"]),
        (lambda: last_raider(ALL), ["pass"]),
        (lambda: last_raider(ALL), ["fight"]),
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_a_move_that_is_as_good_as_any_is_no_blunder(game, actions, seed):
    result = reviewed(game(), *actions, seed=seed)
    assert [move.within_noise for move in result.moves] == [True]
    assert not result.turning_points


def test_a_forced_move_costs_nothing():
    game = condottiere.table("10 4 / 5", phase="discard", battle=None, refill_due=True)
    assert condottiere.legal(game) == {"keep hand"}
    [move] = reviewed(game, "keep hand").moves
    assert (move.best, move.cost, move.cost_ci, move.within_noise) == ("keep hand", 0, (0, 0), True)


def test_the_chance_of_winning_is_the_movers_with_the_move_that_it_played():
    assert reviewed(decisive_battle(), "pass").moves[0].win_chance == 0
    assert reviewed(decisive_battle(), "play mercenary 10").moves[0].win_chance > 0.99


def test_the_chance_of_winning_leaves_out_what_training_paid_for_rounds():
    """`ppo-v0` wins 84% of these games, and its critic expects about 1.1."""
    records = [played("samurai_spirit", 1, seed).record() for seed in range(4)]
    assert all(0.6 < review(record, "ppo-v0", budget=1000).moves[0].win_chance < 0.97 for record in records)


def test_a_move_is_judged_by_what_its_mover_could_see():
    hands = ["10 4 1 / 10 10 heroine", "10 4 1 / 1 1 1"]
    one, other = (reviewed(condottiere.table(both), "play mercenary 4", budget=1000) for both in hands)
    assert one == other


def test_seats_and_players_limit_it_and_progress_is_told():
    record = played("condottiere", 20, num_players=2).record() | {"players": [{"name": "a"}, {"name": "b"}]}
    told = []
    whole = review(record, budget=1000, progress=lambda *counts: told.append(counts))
    assert told == [(0, 20), (16, 20), (20, 20)]
    assert [(move.number, move.played) for move in whole.moves] == [*enumerate(record["actions"], start=1)]
    own = [move for move in whole.moves if move.seat == 1]
    for part in (review(record, seats=[1], budget=1000), review(record, "ppo+lookahead:1000", player="b")):
        assert [move.number for move in part.moves] == [move.number for move in own]
        assert [move.cost for move in part.moves] == pytest.approx([move.cost for move in own], abs=0.01)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"agent": "heuristic"}, "needs a network"),
        ({"seats": 4}, "seat must be from 0 to 3"),
        ({"seats": []}, "seats is empty"),
        ({"player": "me"}, "'me' did not play"),
        ({"budget": 10}, "budget of a review must be from"),
        ({"agent": "ppo+lookahead:2000", "budget": 1000}, "given twice"),
        ({"seed": -1}, "seed must be"),
        ({"game": "samurai_spirit"}, "a game of condottiere-v0"),
    ],
)
def test_bad_input_is_explained(keywords, cause):
    with pytest.raises(InputError, match=cause):
        review(played("condottiere", 2).record(), **keywords)


@pytest.fixture
def folder(tmp_path):
    players = [{"name": "[bold]me"}, {"name": "random"}]
    games = {"a": ["pass"], "b": ["play mercenary 1", "pass"], "c": ["play mercenary 10", "pass"]}
    for name, actions in games.items():
        record = condottiere.play(decisive_battle(), *actions).record() | {"players": players}
        (tmp_path / f"{name}.json").write_text(json.dumps(record), "utf-8-sig")
    return tmp_path


def test_a_folder_gives_the_kinds_of_move_that_cost_most(folder):
    (folder / "result.json").write_text('{"kind": "eval"}')
    with pytest.warns(UserWarning, match="result.json is left out"):
        result = review(folder, "ppo-v0")
    summary = result.players["[bold]me"]
    [kind] = summary.kinds
    assert (summary.games, summary.moves) == (3, 5)
    assert (kind.played, kind.best, kind.count) == ("pass", "play ...", 2)
    assert kind.cost_per_game == pytest.approx(2 / 3, abs=0.05)
    assert kind.worst in result.games[kind.worst_record].turning_points


def test_a_folder_is_checked_before_the_work(folder):
    (folder / "empty").mkdir()
    with pytest.raises(InputError, match="holds no game records"):
        review(folder / "empty")
    (folder / "z.json").write_text(json.dumps(sellsword.new_game("samurai_spirit").record()))
    with pytest.raises(InputError, match="one game at a time"):
        review(folder, progress=pytest.fail)
    (folder / "z.json").write_text(json.dumps(decisive_battle().record() | {"actions": ["play winter"]}))
    with pytest.raises(InputError, match=r"z\.json: record: action 1"):
        review(folder, progress=pytest.fail)


def test_the_command_prints_tables_or_json(folder, capsys):
    def output(*words):
        assert main(["review", *map(str, words)]) == 0
        return capsys.readouterr().out

    assert "pass" in output(folder / "a.json").partition("Turning points")[2]
    assert "no move cost more than the noise" in output(folder / "c.json")
    assert "of [bold]me, in 5 moves of 3 games" in output(folder)
    assert Review.model_validate_json(output(folder / "a.json", "--json")) == review(folder / "a.json")
    assert FolderReview.model_validate_json(output(folder, "--json")) == review(folder)


def test_a_users_game_is_judged_by_the_checkpoint_that_played(tmp_path):
    checkpoint = write_random_checkpoint(tmp_path / "mine.safetensors", find_game(BOUNTY))
    evaluate(BOUNTY, checkpoint, games=2, num_players=2, records=tmp_path / "games")
    result = review(tmp_path / "games", budget=1000, game=BOUNTY)
    assert result.agent.name == f"{checkpoint}+lookahead-v0:1000"
    assert set(result.players) == {str(checkpoint), "random"}
    with pytest.raises(InputError, match="bounty comes with none"):
        review(sellsword.new_game(BOUNTY).record())


def moves_by_player(folder, **keywords):
    return {name: one.moves for name, one in review(folder, budget=300, **keywords).players.items()}


def test_a_review_tells_apart_the_agents_that_the_result_does(name, tmp_path):
    twins = [lambda observations, masks, rng: masks.argmax(axis=1) for _ in range(2)]
    table = {"games": 2, "num_players": 2, "max_steps": 6, "records": tmp_path}
    result = evaluate(name, twins[0], **beside(name, twins[1]), **table)
    moves = moves_by_player(tmp_path)
    assert moves.keys() == {result.agent.name, result.others[0].name} == {"<lambda>", "<lambda> #2"}
    for player, own in moves.items():
        assert moves_by_player(tmp_path, player=player) == {player: own}


def player(name, **hashes):
    return {"name": name, **hashes}


OLD, NEW = (player("a.safetensors", sha256=digit) for digit in "01")


@pytest.mark.parametrize(
    ("first", "second", "names"),
    [
        ([OLD, player("random")], [NEW, player("random")], ["a.safetensors #2", "random"]),
        (
            [OLD, OLD],
            [OLD | {"greedy": True}, OLD | {"name": "b/c.onnx"}],
            ["a.safetensors #2", "a.safetensors"],
        ),
        (
            [OLD, OLD],
            [OLD | {"name": "a.safetensors+lookahead-v0:30"}, OLD],
            ["a.safetensors+lookahead-v0:30", "a.safetensors"],
        ),
        (
            [player("f", source_sha256="0"), player("f #2", source_sha256="1")],
            [player("f", source_sha256="1"), player("f #2", source_sha256="0")],
            ["f #2", "f"],
        ),
        (
            [player("f", source_sha256="0"), player("g", source_sha256="0")],
            [player("f #2", source_sha256="0"), player("g", source_sha256="1")],
            ["f #2", "g #2"],
        ),
    ],
)
def test_the_players_of_several_evaluations_are_known_by_their_hashes(first, second, names, tmp_path):
    record = condottiere.play(decisive_battle(), "pass").record()
    for file, players in {"1.json": first, "2.json": second}.items():
        (tmp_path / file).write_text(json.dumps(record | {"players": players}))
    games = review(tmp_path, budget=300).games
    assert [one.name for one in games["1.json"].players] == [one["name"] for one in first]
    assert [one.name for one in games["2.json"].players] == names
    assert review(tmp_path, player=names[0], budget=300).players[names[0]].games == 1


def test_a_checkpoint_that_has_moved_answers_to_either_path(tmp_path):
    record = condottiere.play(decisive_battle(), "pass").record()
    for file in "ab":
        players = [OLD | {"name": f"{file}.safetensors"}, player("random")]
        (tmp_path / f"{file}.json").write_text(json.dumps(record | {"players": players}))
    for file in "ab":
        assert moves_by_player(tmp_path, player=f"{file}.safetensors") == {"a.safetensors": 2}
