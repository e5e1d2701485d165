"""A user's own agents: subclasses of `BatchAgent`, and how results identify their code."""

import functools
import hashlib
import json
import threading
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import sellsword
from sellsword import BatchAgent, InputError, load_agent
from sellsword.seating.line_up import LineUp
from sellsword_training import evaluate, replay
from tests.helpers import GYM_IDS, OTHERS, random_legal, run_python


class First(BatchAgent):
    def act_batch(self, turns, rng):
        return turns.masks.argmax(axis=1).tolist()


class Keeper(BatchAgent):
    history = 4

    def __init__(self):
        self.kept, self.threads = [], set()

    def act_batch(self, turns, rng):
        self.kept.append((turns, turns.observations, turns.history(4)))
        self.threads.add(threading.current_thread())
        return random_legal(turns.masks, rng)


def test_a_subclass_needs_only_act_batch(name):
    game = sellsword.new_game(name, seed=0)
    assert First().act(game.turn()) == game.legal_actions()[0]
    assert evaluate(name, First, games=4).agent.name == "First"
    for env in (gymnasium.make, gymnasium.make_vec):
        env(GYM_IDS[name], seat=3, **{OTHERS[name]: First()}).reset(seed=0)


@pytest.mark.parametrize(
    ("choose", "complaint"),
    [
        (lambda masks: masks.argmin(axis=1), "played"),
        (lambda masks: np.full(len(masks), 10**6), "no such action"),
        (lambda masks: masks.argmax(axis=1) + 0.5, "must be integers"),
        (lambda masks: masks[0].argmax(), "must be integers of shape"),
    ],
)
def test_its_actions_are_checked(choose, complaint):
    class Faulty(BatchAgent):
        def act_batch(self, turns, rng):
            return choose(turns.masks)

    with pytest.raises(InputError, match=f"agent Faulty.*{complaint}"):
        evaluate("condottiere", Faulty(), games=16)


def test_it_gets_one_thread_and_turns_that_stay_as_they_were(name):
    agent = Keeper()
    evaluate(name, agent, games=16, threads=2, max_steps=30)
    assert agent.threads == {threading.current_thread()}
    for turns, observations, history in agent.kept:
        assert (turns.observations == observations).all() and (turns.history(2) == history[:, 2:]).all()
    with pytest.raises(InputError, match="set the agent's `history` to 5"):
        turns.history(5)


def test_its_turns_are_the_same_whatever_the_hidden_cards(name, rng):
    batch, agent = sellsword.Batch(name, 2, seed=0), Keeper()
    game = batch.game(0)
    batch.start_from({table: game.resample(game.current_seat, seed=table + 1) for table in (0, 1)})
    line_up = LineUp(batch, [agent])
    line_up.draw_from(rng)
    line_up.seat(np.arange(2), 0)
    line_up.choose(np.zeros(2, np.int64))
    true, given = batch.turns()._tables, agent.kept[0][0]._tables
    assert true[0] != true[1] and given[0] == given[1]


@pytest.mark.parametrize(
    ("extra", "complaint"),
    [({"reset": lambda self: None}, "never reset"), ({"history": []}, "number of moves")],
)
def test_what_a_batch_agent_cannot_have_is_refused(extra, complaint):
    with pytest.raises(InputError, match=complaint):
        load_agent(type("Odd", (First,), extra))


SOURCE = """
import threading

def function(observations, masks, rng):
    return masks.argmax(axis=1)

class Object:
    def act(self, turn, rng):
        return turn.legal_actions()[0]

class Locked(Object):
    def __init__(self):
        self.lock = threading.Lock()

    def reset(self):
        pass

class Callable:
    def __call__(self, observations, masks, rng):
        return masks.argmax(axis=1)

instance, called, bound = Object(), Callable(), Callable().__call__
"""


@pytest.mark.parametrize("form", ["function", "Object", "Locked", "instance", "called", "bound"])
def test_a_result_has_the_hash_of_the_file_as_it_was_loaded(form, tmp_path):
    file = tmp_path / "my agents.py"
    file.write_text(SOURCE)
    agent = load_agent(f"{file}:{form}")
    file.write_text(f"# Edited.\n{SOURCE}")
    result = evaluate("condottiere", agent, games=2, num_players=2, max_steps=10)
    assert (result.agent.source_sha256, result.agent.sha256) == (
        hashlib.sha256(SOURCE.encode()).hexdigest(),
        None,
    )
    assert result.others[0].source_sha256 is None


def test_wrapped_and_inherited_code_counts(tmp_path):
    def source(agent):
        return load_agent(agent).identity().source_sha256

    here = hashlib.sha256(Path(__file__).read_text("utf-8").encode()).hexdigest()
    assert source(First) == source(functools.partial(lambda *arguments, seat: 0, seat=1)) == here
    for level in (1, 2):
        text = f"from tests.agents.test_own_agents import First\nclass Heir(First):\n    level = {level}\n"
        (tmp_path / f"heir {level}.py").write_text(text)
    assert len({here, source(f"{tmp_path}/heir 1.py:Heir"), source(f"{tmp_path}/heir 2.py:Heir")}) == 3


def test_code_without_a_file_is_known_by_its_bytecode():
    code = """
import sellsword
for text in ("m.argmax(1)", "m.argmax(1)", "m.argmax(-1)"):
    print(sellsword.load_agent(eval(f"lambda o, m, rng: {text}")).identity().source_sha256)
"""
    one, same, other = run_python("-c", code).split()
    assert one == same != other


def test_a_users_agent_with_a_built_in_name_is_not_replayed_as_that_agent(tmp_path):
    def random(observations, masks, rng):
        return masks.argmax(axis=1)

    evaluate("condottiere", random, games=2, num_players=2, max_steps=4, records=tmp_path)
    file = tmp_path / "deal-0-seat-0.json"
    assert json.loads(file.read_text())["players"][0]["source_sha256"]
    with pytest.warns(UserWarning, match="a user's code"):
        assert replay(file, tmp_path / "replay.html").is_file()
