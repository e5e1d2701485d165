"""No reply of a language model is lost or paid for twice, whatever stops an evaluation."""

import json
import random
import signal
import sys
import threading

import numpy as np
import pytest

import sellsword
from sellsword import InputError, TextAgent
from sellsword.support.files import append_line
from sellsword_training import evaluate, tournament
from sellsword_training.evaluation.playing import dispatch
from sellsword_training.evaluation.playing.match import EvaluationError
from tests.agents.helpers import DUEL, Model, replying
from tests.evaluation.helpers import beside, on_no_cluster
from tests.helpers import played, random_legal, start_python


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
    monkeypatch.setattr(dispatch, "on_cluster", lambda *job: sent.extend(job[1]) or on_no_cluster(*job))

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


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_ctrl_c_while_a_reply_is_written_down_leaves_its_line_once(tmp_path, monkeypatch):
    def interrupted(path, line):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        append_line(path, line)

    monkeypatch.setattr("sellsword.agents.text.agent.append_line", interrupted)
    agent = TextAgent(lambda messages: "Move: 1", transcript=tmp_path / "talk")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            agent.act(played("condottiere", 0).turn())
    finally:
        signal.signal(signal.SIGINT, before)
    assert len((tmp_path / "talk").read_text().splitlines()) == agent.usage.calls == 1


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
