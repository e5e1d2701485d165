"""Whether two agents are the same one: in one process, and in a file that another process left."""

import json
import random
import tracemalloc
from argparse import Namespace
from collections import UserList
from dataclasses import dataclass
from enum import Enum
from functools import partial
from pathlib import Path
from types import ModuleType

import gymnasium
import numpy as np
import pytest
import torch

import sellsword
from sellsword import BatchAgent, InputError, Pool, TextAgent, load_agent
from sellsword.agents.names import parse
from sellsword.seating.behaviour import lasting_digest
from sellsword.support.code_hash import code_hash
from sellsword_training import Collector, compare, evaluate, tournament
from tests.evaluation.helpers import beside
from tests.helpers import GYM_IDS, OTHERS, first_legal

SMALL = {"games": 2, "num_players": 2, "max_steps": 12}


class Nth:
    def __init__(self, choices):
        self.choices = choices

    def act(self, turn, rng):
        return turn.legal_actions()[self.choices[0]]


class Wrapper(BatchAgent):
    def __init__(self, inner):
        self.critic = self.parts = load_agent(inner)  # Names that Sellsword's own agents use.

    def act_batch(self, turns, rng):
        return self.critic.act_batch(turns, rng)


def by_weights(weights):
    return lambda observations, masks, rng: np.where(
        masks, weights[0] * np.arange(masks.shape[1]), -np.inf
    ).argmax(1)


def by_global_generator(weights):
    return lambda observations, masks, rng: (
        masks * (2 + weights[0] * random.random() * rng.random(masks.shape))
    ).argmax(1)


def chat(messages, settings):
    return "Move: 1"


class Client:
    def __init__(self, model):
        self.model, self.last = model, ""

    def ask(self, messages):
        self.last = messages[-1]["content"]
        return "Move: 1"


FORMS = {
    "a list": lambda first: Nth([0 if first else -1]),
    "weights": lambda first: by_weights([1 if first else -1]),
    "a global generator": lambda first: by_global_generator([1 if first else -1]),
    "another agent": lambda first: Wrapper("random" if first else "heuristic"),
    "a pool": lambda first: Pool(["random", Nth([0 if first else -1])]),
    "a partial's data": lambda first: TextAgent(partial(chat, settings={"stop": [first]})),
    "a client's model": lambda first: TextAgent(Client("one" if first else "other").ask),
    "a client's number": lambda first: TextAgent(Client(0.0 if first else 1.0).ask),
    "a client's enum": lambda first: TextAgent(Client(list(Enum("Model", "SMALL LARGE"))[first]).ask),
}


@pytest.mark.parametrize("form", FORMS)
def test_kept_games_count_only_for_the_agent_that_played_them(name, form, tmp_path):
    def run(first):
        return evaluate(name, FORMS[form](first), keep=tmp_path / "kept", **SMALL)

    assert run(True) == run(True)
    with pytest.raises(InputError, match="has changed since"):
        run(False)


def test_a_comparison_refuses_a_changed_agent_and_a_tournament_plays_it_anew(name, tmp_path):
    compare(name, "random", Nth([0]), keep=tmp_path / "kept", **SMALL)
    with pytest.raises(InputError, match="has changed since"):
        compare(name, "random", Nth([-1]), keep=tmp_path / "kept", **SMALL)
    sizes = []
    for place in (0, -1):
        agents = ["random", Nth([place])]
        assert tournament(name, agents, keep=tmp_path / "table", **SMALL) == tournament(name, agents, **SMALL)
        sizes.append((tmp_path / "table").stat().st_size)
    assert sizes[1] > sizes[0]


def test_a_resume_says_how_many_games_it_could_not_check(tmp_path, capsys):
    own = np.random.default_rng(0)
    for agent, is_told in [
        (Nth([0]), False),
        (lambda _, masks, rng: (masks * own.random(masks.shape)).argmax(1), True),
    ]:
        for _ in range(2):
            evaluate("condottiere", agent, keep=tmp_path / f"{is_told}", **SMALL)
        assert ("with 2 finished games" in capsys.readouterr().err) == is_told


def test_a_trial_takes_few_moves_and_leaves_the_global_generators_alone():
    asked = []

    class Counted(Nth):
        def act(self, turn, rng):
            asked.append(random.random())
            return super().act(turn, rng)

    before = random.getstate()
    assert lasting_digest(load_agent(Counted([0])), partial(sellsword.new_game, "condottiere"))[1]
    assert 0 < len(asked) <= 2 * 2 * 128 and random.getstate() == before


def test_a_classs_hash_covers_the_data_that_it_reads_but_not_its_counters():
    def make(settings):
        calls, log = 0, []

        class Own:
            steps = 0

            def loss(self):
                nonlocal calls
                calls, Own.steps = calls + 1, Own.steps + 1
                log.append(settings["weight"])

        return Own

    used = make({"weight": 1})
    used().loss()
    one, same, other = (
        code_hash(kind, with_numbers=True) for kind in (used, make({"weight": 1}), make({"weight": 2}))
    )
    assert one == same != other


@pytest.mark.parametrize(
    "settings", [(1, 2), ([64], [32]), (np.tanh, np.exp), (max, min), (np.ones(1), np.zeros(1))]
)
def test_and_whatever_a_factory_gave_it(settings):
    def make(setting):
        class Own:
            def __init__(self):
                self.layers = []
                self.layers.append(None)
                self.setting = setting

        return Own

    assert len({code_hash(make(one), with_numbers=True) for one in (*settings, *settings)}) == 2


def hash_of(source, file="/project/own.py", **names):
    exec(source, scope := {"__name__": "own", "__file__": file, **names})
    return code_hash(scope["Own"], with_numbers=True)


def method(*lines):
    return "class Own:\n    def loss(self):\n        " + "; ".join(lines)


@pytest.mark.parametrize(
    ("line", "make"),
    [
        ("self.given", lambda one, other: other),
        ("given.weight", lambda one, other: Namespace(weight=one, resume=other)),
        ("given['weight']", lambda one, other: {"weight": one, "resume": other}),
        ("given.loss['weight']", lambda one, other: Namespace(loss={"weight": one, "resume": other})),
    ],
)
def test_but_no_setting_of_the_script_that_it_does_not_read(line, make):
    first, resumed, other = (hash_of(method(line), given=make(*one)) for one in [(1, 0), (1, 1), (2, 0)])
    assert first == resumed and (first != other or line == "self.given")


def package_with(value):
    package, inner = ModuleType("own_package"), ModuleType("own_package.inner")
    package.inner, inner.weight = inner, value
    return package


@pytest.mark.parametrize(
    ("source", "make"),
    [
        (method("self.given.append(given)"), int),
        (method("given.inner.weight"), package_with),
        (method("print(given)"), lambda one: Namespace(weight=one)),
        (method("given"), lambda one: (max, min, [max, min][one])),
        (method("given"), lambda one: Slotted(one)),
        (method("given"), lambda one: torch.nn.LeakyReLU(one / 10)),
        (method("given"), lambda one: torch.nn.LazyLinear(one + 1)),
        (method("given"), lambda one: torch.full((2,), one, dtype=torch.bfloat16)),
        (method("given"), lambda one: torch.nn.Embedding.from_pretrained(torch.full((1, 1), one / 2))),
        ("import functools\nclass Own:\n    weight = functools.cached_property(lambda self: given)", int),
    ],
)
def test_and_every_one_that_it_does(source, make):
    assert len({hash_of(source, given=make(one)) for one in (0, 1, 0, 1)}) == 2


def test_a_cache_or_a_counter_is_no_setting_in_any_method():
    source = method("global calls", "calls += 1", "cache[calls % 2] = 1", "logs['loss'].append(1)")
    source += "\n    def report(self): return calls, cache"
    assert hash_of(source, calls=0, cache={}, logs={"loss": []}) == hash_of(
        source, calls=1, cache={1: 1}, logs={"loss": [1]}
    )


def test_code_may_move_together_with_the_files_that_it_reads():
    def at(folder, name):
        return hash_of(method("given"), str(Path(folder, "own.py")), given=Path(folder, name))

    assert at("/one", "weights") == at("/other", "weights") != at("/one", "more")


@dataclass(slots=True)
class Slotted(BatchAgent):
    sign: int

    def act_batch(self, turns, rng):
        return by_weights([self.sign])(turns.observations, turns.masks, rng)


def test_agents_that_hold_their_data_in_slots_are_told_apart():
    assert load_agent(Slotted(1)).identity() != load_agent(Slotted(-1)).identity()


def test_a_large_array_is_hashed_without_a_copy_in_text():
    policy = partial(lambda observations, masks, rng, weights: 0, weights=np.ones(2**20))
    tracemalloc.start()
    load_agent(policy)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 2**20


@pytest.mark.parametrize("other", [lambda: Nth([-1]), lambda: Pool([Nth([-1])])])
def test_records_call_agents_what_the_result_does(name, other, tmp_path):
    evaluate(name, Nth([0]), **beside(name, other()), records=tmp_path / "games", **SMALL)
    for seat in (0, 1):
        players = json.loads((tmp_path / f"games/deal-0-seat-{seat}.json").read_text())["players"]
        assert (players[seat]["name"], players[1 - seat]["name"]) == ("Nth", "Nth #2")


def test_two_evaluations_at_once_do_not_share_a_folder_of_records(tmp_path):
    def intruder(observations, masks, rng):
        compare("condottiere", "random", "random", records=tmp_path / "games", **SMALL)

    with pytest.raises(InputError, match="another evaluation is writing its records"):
        evaluate("condottiere", intruder, records=tmp_path / "games", **SMALL)
    assert not list(tmp_path.iterdir())


def test_a_loaded_object_keeps_its_attributes():
    agent = load_agent(own := Nth([0]))
    agent.choices = [-1]
    assert own.choices == agent.choices == [-1] and agent == load_agent(own) != load_agent(Nth([-1]))


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("pool:ppo-v0@3,runs/x+lookahead:300", ["ppo-v0", "runs/x"]),
        ("search:50", ["search:50"]),
        ("my agents.py:Mine+lookahead-v0", ["my agents.py:Mine"]),
        ("<Net #2>", ["<Net #2>"]),
    ],
)
def test_a_parsed_name_prints_as_it_was_written(name, parts):
    assert (str(parse(name)), [*map(str, parse(name).parts())]) == (name, parts)


def test_any_sequence_is_a_list_of_agents(name):
    def observation(listed):
        others = listed([Pool(listed(["random", first_legal]), listed([1, 2])), "heuristic"])
        return gymnasium.make(GYM_IDS[name], num_players=3, seat=2, **{OTHERS[name]: others}).reset(seed=0)[0]

    assert np.array_equal(observation(UserList), observation(list))


def test_a_league_can_put_its_pool_in_a_new_pool_again_and_again():
    league = Pool(["heuristic"])
    for generation in range(1, 400):
        league = Pool([league, "random"], [generation, 1])
    assert load_agent(league).shares == pytest.approx([1 / 400] * 400)


def test_an_agent_can_be_a_snapshot_twice_and_an_opponent_too():
    champion = load_agent("heuristic")
    for named in ([], [champion]):
        collector = Collector("condottiere", 8, 0, [*named, "snapshots"], 1, pool_snapshots=2, max_steps=10)
        for snapshot in (champion, "random", champion, "random", "random"):
            collector.add_snapshot(snapshot)
            collector.collect("random", 30)
        assert (champion in collector.opponents.line_up.agents) == bool(named)


def test_a_pool_that_is_asked_shares_its_networks_among_the_seats():
    def collector(tables):
        return Collector("condottiere", tables, seed=0, teacher="pool:ppo,heuristic", num_players=2)

    collector(8).collect("random", 4)
    large = collector(64)
    tracemalloc.start()
    large.collect("random", 4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 2**20


def test_a_teacher_and_a_policy_each_keep_their_memory():
    class Counting:
        def reset(self):
            self.turns = 0

        def act(self, turn, rng):
            self.turns += 1
            return turn.legal_actions()[self.turns % len(turn.legal_actions())]

    def actions(**teacher):
        return Collector("condottiere", 2, seed=0, **teacher).collect(Counting(), 20).actions.tolist()

    assert actions(teacher=Counting()) == actions()
