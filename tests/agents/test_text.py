"""Language models at the table: the prompt, `TextAgent`, and what evaluations make of it."""

import csv
import json
import threading

import gymnasium
import numpy as np
import pytest

import sellsword
from sellsword import InputError, TextAgent
from sellsword_training import evaluate, score_suite, tournament
from sellsword_training.cli import main
from sellsword_training.evaluation.playing.match import EvaluationError
from sellsword_training.evaluation.results import read_result
from tests.agents.helpers import DUEL, Model, replying
from tests.helpers import GAMES, ROOT, played


def test_the_rules_are_those_of_the_options():
    def rules(game, **options):
        return " ".join(sellsword.rules_text(game, **options).split())

    assert "5 regions anywhere, or with 3 connected" in rules("condottiere")
    dials = {"hand_size": 7, "bigger_kingdoms": True, "deck": {"heroine": 0, "winter": 1}}
    turned = rules("condottiere", num_players=2, rules="rulebook", **dials)
    assert "6 regions anywhere, or with 5 connected" in turned
    assert "holds 7 plus one" in turned and "has 105 cards" in turned and "`winter` | 1 |" in turned
    assert "`heroine`" not in turned and "after a Drummer" in turned

    usual = rules("samurai_spirit")
    assert "6 barricades" in usual and "28 plunderers" in usual
    turned = rules(
        "samurai_spirit", num_players=2, rules="rulebook", difficulty="heroic", barricades=9, plunderers=20
    )
    assert "9 barricades" in turned and "20 plunderers" in turned
    for words in ("spare tokens", "back of a lost farm", "no bonuses", "use his power, and then discards"):
        assert words in turned and words not in usual
    assert max(len(rules(game).split()) for game in GAMES) < 1500


def test_a_turn_tells_the_moves_since_the_seats_last_the_table_and_the_legal_moves():
    hands = [["winter", "bishop"], ["spring", "mercenary 4"], ["drummer"]]
    game = sellsword.from_position(
        {"game": "condottiere", "options": {"num_players": 3}, "battle": "roma", "hands": hands}
    )
    for move in ("play winter", "play mercenary 4", "pass"):
        game.apply(move)
    text = game.turn().describe()
    assert (
        "Your last move was: play winter. Since then:\n- Seat 1: play mercenary 4\n- Seat 2: pass\n" in text
    )
    assert game.describe(0) in text and text.endswith("1. play bishop\n2. pass")
    assert game.turn(2).describe().endswith("Seat 0 is to act.")


@pytest.mark.parametrize("name", GAMES)
def test_a_prompt_is_the_same_after_the_hidden_cards_are_dealt_anew(name):
    game, agent, heuristic = (
        sellsword.new_game(name, 3, num_players=3),
        TextAgent(Model()),
        sellsword.load_agent("heuristic"),
    )
    differed = 0
    while not game.is_over:
        seat = game.current_seat
        other = game.resample(seat, seed=game.steps + 1)
        differed += other.position() != game.position()
        # Not `turn()`, which would itself deal them anew.
        assert agent.messages(sellsword.Turn(other, seat)) == agent.messages(game.turn())
        game.apply(heuristic.act(game.turn()))
    assert differed == game.steps > 20


def test_a_card_that_is_kept_in_secret_stays_out_of_the_others_prompts():
    game = sellsword.from_position(
        {
            "game": "condottiere",
            "options": {"num_players": 2},
            "phase": "keep",
            "hands": [["heroine", "winter"], []],
        }
    )
    game.apply("keep heroine")
    assert "Seat 0: keep a card" in game.turn(1).describe() and "heroine" not in game.turn(1).describe()


def test_it_asks_again_with_the_reason():
    complete, turn = replying("play bishop", None, "attack Roma"), played("condottiere", 0).turn()
    agent = TextAgent(complete)
    assert turn.action_name(agent.act(turn)) == "attack roma"
    assert [len(messages) for messages in complete.asked] == [2, 4, 6]
    system, prompt, reply, reason = complete.asked[1]
    assert system["role"] == "system" and sellsword.rules_text("condottiere") in system["content"]
    assert prompt["role"] == "user" and turn.describe() in prompt["content"]
    assert reply == {"role": "assistant", "content": "play bishop"} and "not legal now" in reason["content"]
    assert agent.usage == (3, 2, 0) and all(message["content"].strip() for message in complete.asked[2])


def test_after_the_retries_it_raises_or_plays_at_random():
    turn = played("condottiere", 0).turn()
    with pytest.raises(InputError, match=r"no reply of text:complete had a legal move. The last was 'no'"):
        TextAgent(replying("?", "no"), retries=1).act(turn)
    agent, rng = TextAgent(lambda messages: "no", retries=0, on_failure="random"), np.random.default_rng(0)
    assert {agent.act(turn, rng) for _ in range(200)} == set(turn.legal_actions())
    assert agent.usage == (200, 0, 200)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"complete": "gpt"}, "takes a function"),
        ({"complete": lambda messages: {"content": "pass"}}, "must return the reply as a str"),
        ({"retries": -1}, "retries"),
        ({"on_failure": "skip"}, "on_failure"),
        ({"concurrency": 0}, "concurrency"),
        ({"transcript": ROOT / "README.md"}, "not a transcript"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, cause):
    with pytest.raises(InputError, match=cause):
        TextAgent(**{"complete": Model()} | settings).act(played("condottiere", 0).turn())


def test_results_and_the_transcript_count_calls_retries_and_failures(tmp_path):
    model, file = Model(), tmp_path / "talk" / "transcript.jsonl"
    result = evaluate("condottiere", TextAgent(model, on_failure="random", transcript=file), **DUEL)
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    usage = result.usage
    assert usage.calls == model.calls == sum(row["calls"] for row in result.rows)
    assert usage.retries == usage.calls - len(lines) > 2 * usage.failures
    assert usage.failures == sum(line["move"] is None for line in lines) > 0
    assert {line["format"] for line in lines} == {1} and result.others_usage is None
    (tmp_path / "result.json").write_text(result.model_dump_json())
    assert read_result(tmp_path / "result.json").usage == usage


def test_each_side_of_a_table_has_its_own_count():
    models = Model(), Model()
    first, second = (TextAgent(model, on_failure="random") for model in models)
    result = evaluate(
        "condottiere", first, sellsword.Pool([second, "random"]), games=3, num_players=3, max_steps=40
    )
    assert (result.usage.calls, result.others_usage.calls) == (models[0].calls, models[1].calls)
    assert models[1].calls > 0


def test_calls_for_all_tables_run_at_once_and_change_no_result():
    model, first_round = Model(), threading.Barrier(DUEL["games"], timeout=60)

    def complete(messages):
        if not model.calls:
            first_round.wait()
        return model(messages)

    together = evaluate(
        "condottiere", TextAgent(complete, on_failure="random", concurrency=6, name="m"), **DUEL
    )
    assert (
        together.rows
        == evaluate("condottiere", TextAgent(Model(), on_failure="random", name="m"), **DUEL).rows
    )


class WithExamples(TextAgent):
    def messages(self, turn):
        return [*super().messages(turn), {"role": "assistant", "content": "Move: pass"}]


class WithMemory(TextAgent):
    def reset(self):
        self.notes = []


class Wrapped(TextAgent):
    acted = 0

    def act(self, turn, rng):
        self.acted += 1
        return super().act(turn, rng)


@pytest.mark.parametrize("kind", [WithExamples, WithMemory, Wrapped])
def test_a_subclass_is_counted_truly_and_is_another_agent(kind, tmp_path):
    model, table = Model(), DUEL | {"max_steps": 30, "keep": tmp_path / "kept"}
    agent = kind(model, on_failure="random")
    usage = evaluate("condottiere", agent, **table).usage
    assert model.calls == usage.calls == agent.usage.calls > 2 * usage.retries > 0
    assert getattr(agent, "acted", 1)
    with pytest.raises(InputError, match="has changed since"):
        evaluate("condottiere", TextAgent(model, on_failure="random"), **table)
    if kind is not WithExamples:
        with pytest.raises(InputError, match="no concurrency"):
            kind(model, concurrency=2)


def test_a_tournament_counts_each_agents_calls():
    model = Model()
    result = tournament(
        "condottiere", [TextAgent(model, on_failure="random")], 2, num_players=3, max_steps=30
    )
    assert [usage and usage.calls for usage in result.usage] == [None, model.calls]


def test_the_suite_says_how_many_calls_it_takes_before_the_first(capsys):
    def refuse(messages):
        raise ConnectionError(capsys.readouterr().err)

    with pytest.raises(EvaluationError, match=r"Expect about [2-5],\d00 calls"):
        score_suite(TextAgent(refuse), "sellsword-text-v0")


def test_the_expected_calls_are_those_of_a_model_that_plays_like_the_heuristic(capsys):
    heuristic = sellsword.load_agent("heuristic")

    class Echo(TextAgent):
        def messages(self, turn):
            return [{"role": "user", "content": turn.action_name(heuristic.act(turn))}]

    result = evaluate("condottiere", Echo(lambda messages: messages[0]["content"]), **DUEL)
    assert f"about {float(f'{result.usage.calls:.2g}'):.0f} calls" in capsys.readouterr().err


def test_no_reply_or_name_acts_in_a_csv_or_a_page(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "talker.py").write_text(
        "import sellsword\n"
        "agent = sellsword.TextAgent(lambda messages: '=1+1 <script>x</script>', 0, 'random', name='=<b>model')\n"
    )
    assert (
        main(["eval", "samurai_spirit", "talker.py:agent", "--games", "2", "--csv", "games.csv", "--json"])
        == 0
    )
    (tmp_path / "result.json").write_text(capsys.readouterr().out)
    with (tmp_path / "games.csv").open() as file:
        row = next(csv.DictReader(file))
    assert row["agent"] == "'=<b>model" and row["calls"] == row["failures"] != "0"
    assert main(["report", "result.json"]) == 0
    page = (tmp_path / "report.html").read_text()
    assert "failures" in page and "<b>model" not in page and "<script>x" not in page


def test_it_plays_a_users_game_and_sits_in_an_environment():
    agent = TextAgent(Model(), on_failure="random", concurrency=2)
    assert evaluate(f"{ROOT}/examples/bounty.py:bounty", agent, games=4).usage.calls >= 8
    assert "Equal bids cancel" in sellsword.rules_text("bounty") and "`gold`" in sellsword.rules_text(
        "bounty"
    )
    before, envs = agent.usage.calls, gymnasium.make_vec("sellsword/Condottiere-v0", 3, opponents=agent)
    envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(axis=1))
    assert agent.usage.calls > before


def test_a_bare_model_is_pointed_to_the_text_agent():
    for complete in (Model(), lambda messages: "pass"):
        with pytest.raises(InputError, match=r"give TextAgent\(complete\)"):
            evaluate("condottiere", complete, **DUEL)
