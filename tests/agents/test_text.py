"""Language models at the table: the prompt, `TextAgent`, and what evaluations make of it."""

import csv
import json
import random
import re
import signal
import sys
import threading
import zlib

import gymnasium
import numpy as np
import pytest

import sellsword
from sellsword import InputError, TextAgent
from sellsword_training import evaluate, score_suite, tournament
from sellsword_training.cli import main
from sellsword_training.evaluation.playing import workers
from sellsword_training.evaluation.playing.match import EvaluationError
from sellsword_training.evaluation.results import read_result
from tests.evaluation.helpers import beside, on_no_cluster
from tests.helpers import GAMES, ROOT, played, random_legal, start_python

DUEL = {"against": "heuristic", "num_players": 2, "games": 6}


class Model:
    """Its reply follows from the prompt. One first reply in five is no move, and one in ten stays so."""

    def __init__(self):
        self.calls, self.fails_at = 0, None

    def __call__(self, messages):
        self.calls += 1
        if self.calls == self.fails_at:
            raise ConnectionError("the server has gone")
        prompt = messages[1]["content"]
        draw, moves = zlib.crc32(prompt.encode()), re.findall(r"^\d+\. (.*)", prompt, re.MULTILINE)
        if draw % 10 == 0 or (draw % 10 == 1 and len(messages) == 2):
            return "=cmd() <script>"
        return f"Let me think.\n**Move:** {moves[draw // 10 % len(moves)]}"


def replying(*replies):
    def complete(messages):
        complete.asked.append(messages)
        return replies[len(complete.asked) - 1]

    complete.asked = []
    return complete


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

    together = evaluate("condottiere", TextAgent(complete, on_failure="random", concurrency=6), **DUEL)
    assert together.rows == evaluate("condottiere", TextAgent(Model(), on_failure="random"), **DUEL).rows


@pytest.mark.slow
def test_an_evaluation_goes_on_after_the_server_fails_and_pays_for_nothing_again(tmp_path):
    whole = evaluate("condottiere", TextAgent(Model(), on_failure="random"), **DUEL)
    model = Model()
    model.fails_at, agent = 100, TextAgent(model, on_failure="random")
    with pytest.raises(EvaluationError, match="the server has gone"):
        evaluate("condottiere", agent, keep=tmp_path / "kept", **DUEL)
    with pytest.raises(InputError, match="has changed since"):
        evaluate("condottiere", TextAgent(model, 1, "random"), keep=tmp_path / "kept", **DUEL)
    assert evaluate("condottiere", agent, keep=tmp_path / "kept", **DUEL).rows == whole.rows
    assert model.calls - 1 == whole.usage.calls == agent.usage.calls


def test_no_call_is_begun_after_an_error_and_all_replies_are_written_down(tmp_path):
    numbers, has_failed = iter(range(1000)), threading.Event()

    class Watched(TextAgent):
        def _ask(self, stop, talk):
            super()._ask(stop, talk)
            if talk.error:
                has_failed.set()

    def complete(messages):
        if next(numbers):
            raise ConnectionError("the server has gone")
        has_failed.wait(60)
        return "no move"

    agent = Watched(complete, concurrency=2, transcript=tmp_path / "talk")
    with pytest.raises(EvaluationError, match="the server has gone"):
        evaluate("condottiere", agent, **DUEL)
    assert next(numbers) == 2 and agent.usage == (1, 0, 0) and "no move" in (tmp_path / "talk").read_text()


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


class Moody:
    """Its replies follow from how many it has given, so no two runs agree unless each reply is used in its place."""

    def __init__(self, stops=(), error=ConnectionError):
        self.replies, self.stops = 0, set(stops)
        self.fail = [error]  # An agent's identity leaves lists out.

    def __call__(self, messages):
        if self.replies in self.stops:
            self.stops.remove(self.replies)
            raise self.fail[0]
        self.replies += 1
        return "Hm." if self.replies % 5 == 0 else f"Move: {self.replies % 2 + 1}"


class Remembering(TextAgent):
    def reset(self):
        self.moves = []

    def messages(self, turn):
        return [{"role": "user", "content": f"You have played {self.moves}."}]  # The same at many tables.

    def act(self, turn, rng):
        self.moves.append(super().act(turn, rng))
        return self.moves[-1]


class Voting(TextAgent):
    def act(self, turn, rng):
        plan = self.complete([{"role": "user", "content": "What is your plan?"}])
        return [super().act(turn, rng), super().act(turn, rng)][plan.endswith("1")]


@pytest.mark.slow
@pytest.mark.parametrize("error", [ConnectionError, KeyboardInterrupt])
@pytest.mark.parametrize("kind", [TextAgent, Remembering, Voting])
def test_no_stop_repeats_a_call_or_changes_the_result(name, kind, error, tmp_path):
    def run(model, talk, **how):
        agent = kind(model, 1, "random", transcript=tmp_path / talk)
        others = beside(name, sellsword.Pool([agent, "random"]))
        return evaluate(name, agent, **others, games=4, num_players=2, max_steps=12, **how).rows

    def decisions(talk):
        return [line for line in (tmp_path / talk).read_text().splitlines() if json.loads(line)["move"]]

    whole = run(unbroken := Moody(), "whole")
    model = Moody([2, 5, unbroken.replies - 1], error)
    for _ in range(3):
        with pytest.raises((EvaluationError, KeyboardInterrupt)):
            run(model, "broken", keep=tmp_path / "kept")
    assert run(model, "broken", keep=tmp_path / "kept") == whole and model.replies == unbroken.replies
    assert decisions("broken") == decisions("whole")


def test_a_memory_is_rebuilt_beside_an_agent_that_never_plays_the_same_twice(name, tmp_path):
    seeds = random.Random(0)

    def fickle(observations, masks, rng):
        return random_legal(masks, np.random.default_rng(seeds.getrandbits(32)))

    model = Moody([20])
    table = {**beside(name, fickle), "games": 6, "num_players": 2, "max_steps": 16, "keep": tmp_path / "kept"}
    with pytest.raises(EvaluationError):
        evaluate(name, Remembering(model), **table)
    assert evaluate(name, Remembering(model), **table).usage.calls == model.replies


@pytest.mark.parametrize("kind", [TextAgent, Remembering])
def test_replies_that_stopped_an_evaluation_do_not_stop_it_again(kind, tmp_path):
    complete = replying("Move: 1", "Move: 2", "Move: 1", "No.", *["Move: 1"] * 99)
    table = DUEL | {"max_steps": 6, "keep": tmp_path / "kept"}
    with pytest.raises(EvaluationError, match="had a legal move"):
        evaluate("condottiere", kind(complete, 0), **table)
    assert evaluate("condottiere", kind(complete, 0), **table).usage.calls == len(complete.asked) - 1


def test_a_reply_that_an_agents_own_code_fails_on_twice_is_asked_for_anew(tmp_path):
    class Parsing(TextAgent):
        def act(self, turn, rng):
            return turn.legal_actions()[int(self.complete([]))]

    complete, table = replying("first", "0"), {"games": 1, "max_steps": 1, "keep": tmp_path / "kept"}
    for _ in range(2):
        with pytest.raises(EvaluationError, match="ValueError"):
            evaluate("samurai_spirit", Parsing(complete), **table)
    assert evaluate("samurai_spirit", Parsing(complete), **table).games == 1 and len(complete.asked) == 2


def test_an_error_keeps_the_replies_that_were_under_way(tmp_path):
    numbers, first_round = iter(range(1000)), threading.Barrier(DUEL["games"], timeout=60)

    def complete(messages):
        if (number := next(numbers)) < DUEL["games"]:
            first_round.wait()
        if not number:
            raise ConnectionError
        return "Move: 1"

    agent, table = TextAgent(complete, concurrency=6), DUEL | {"max_steps": 8, "keep": tmp_path / "kept"}
    with pytest.raises(EvaluationError):
        evaluate("condottiere", agent, **table)
    assert evaluate("condottiere", agent, **table).usage.calls == next(numbers) - 1


def test_deleted_records_are_written_again_without_a_call(tmp_path):
    model, table = Moody(), DUEL | {"max_steps": 8, "keep": tmp_path / "kept", "records": tmp_path / "games"}
    whole = evaluate("condottiere", TextAgent(model), **table)
    (record := tmp_path / "games" / "deal-0-seat-0.json").unlink()
    assert evaluate("condottiere", TextAgent(model), **table) == whole
    assert record.is_file() and model.replies == whole.usage.calls


def test_with_a_cluster_the_calls_are_made_and_kept_here(tmp_path, monkeypatch):
    sent = []
    monkeypatch.setattr(workers, "on_cluster", lambda *job: sent.extend(job[1]) or on_no_cluster(*job))

    def run(model, **how):
        return tournament(
            "condottiere", [TextAgent(model), "random", "heuristic"], 2, num_players=2, max_steps=12, **how
        )

    whole, model = run(unbroken := Moody()), Moody([7])
    with pytest.raises(EvaluationError):
        run(model, keep=tmp_path / "kept", ray="unused")
    assert run(model, keep=tmp_path / "kept", ray="unused").matrix == whole.matrix
    assert sent and model.replies == unbroken.replies


def test_a_transcript_that_cannot_be_written_loses_no_reply_and_no_line(tmp_path):
    model, file, table = Moody(), tmp_path / "talk", DUEL | {"max_steps": 8, "keep": tmp_path / "kept"}
    agent = TextAgent(model, transcript=file)
    file.mkdir()
    with pytest.raises(EvaluationError, match="can't write"):
        evaluate("condottiere", agent, **table)
    file.rmdir()
    usage = evaluate("condottiere", agent, **table).usage
    assert usage.calls == model.replies == len(file.read_text().splitlines()) + usage.retries


def test_a_torn_line_of_a_transcript_spoils_no_later_one(tmp_path):
    file, turn = tmp_path / "talk", played("condottiere", 0).turn()
    TextAgent(Moody(), transcript=file).act(turn)
    [line] = file.read_text().splitlines()
    file.write_text(line[:100])
    TextAgent(Moody(), transcript=file).act(turn)
    assert file.read_text().splitlines() == [line[:100], line]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_ctrl_c_keeps_the_replies_that_have_come_and_waits_for_no_other(tmp_path):
    (tmp_path / "stuck.py").write_text(
        "import itertools, os, signal, threading, sellsword\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "numbers = itertools.count()\n"
        "def complete(messages):\n"
        "    number = next(numbers)\n"
        "    os.write(1, b'.')\n"
        "    if number in (0, 3) and 'STUCK' in os.environ:\n"
        f"        number and signal.pthread_kill(threading.main_thread().ident, {signal.SIGINT})\n"
        "        threading.Event().wait()\n"
        "    return 'Move: 1'\n"
        "agent = sellsword.TextAgent(complete, concurrency=2, transcript='talk')\n"
    )
    words = "eval condottiere stuck.py:agent --players 2 --games 4 --option max_steps=6 --keep kept --json"
    command = "-m", "sellsword_training.cli", *words.split()
    with start_python(*command, cwd=tmp_path, STUCK="1") as stuck:
        try:
            assert stuck.wait(600) == 130 and len((tmp_path / "talk").read_text().splitlines()) == 2
        finally:
            stuck.kill()
    calls, _, result = start_python(*command, cwd=tmp_path).communicate()[0].partition("{")
    assert json.loads("{" + result)["usage"]["calls"] == len(calls) + 2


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
