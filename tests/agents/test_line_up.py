"""The compiled path plays the games of the plain one, which asks each agent through `act_batch`."""

import copy
import json
import pickle
import threading

import gymnasium
import numpy as np
import pytest

import sellsword
from sellsword import InputError, load_agent
from sellsword.adapters.parts.learners import draw_seats
from sellsword.agents.base import BatchAgent
from sellsword.agents.networks import agent as neural
from sellsword.agents.networks import packing as forward
from sellsword.agents.networks.agent import CheckpointAgent
from sellsword.agents.networks.architecture import Layer, Network, SeatColumns, SeatEncoder
from sellsword.kernel.jit.generators import address_of, next_word
from sellsword_training import evaluate
from sellsword_training.evaluation.playing.match import EvaluationError
from tests.helpers import GYM_IDS, OTHERS, random_legal


class Plain(BatchAgent):
    """The same agent, in a form that compiled code does not know."""

    def __init__(self, agent):
        self.agent, self.name = agent, agent.name

    def act_batch(self, turns, rng):
        return self.agent.act_batch(turns, rng)


def line_ups(name):
    ppo, greedy = load_agent("ppo-v0", name), load_agent("ppo-v0", name, greedy=True)
    return {
        "ppo": [ppo] * 3,
        "scripted": [load_agent("heuristic"), load_agent("random"), load_agent("heuristic")],
        "mixed": [greedy, load_agent("random"), ppo],
    }


def plainly(agents):
    wrapped = {id(agent): Plain(agent) for agent in agents}
    return [wrapped[id(agent)] for agent in agents]


def trace(env, seed, steps):
    rng, (observation, info) = np.random.default_rng(0), env.reset(seed=seed)
    seen = [observation]
    for _ in range(steps):
        *outcome, info = env.step(random_legal(info["action_mask"], rng))
        seen += [*outcome, info["seat"], info["is_success"]]
        if np.ndim(outcome[2]) == 0 and (outcome[2] or outcome[3]):
            seen.append(str(env.unwrapped.game.record()))
            info = env.reset()[1]
    return seen


@pytest.mark.parametrize("label", ["ppo", "scripted", "mixed"])
@pytest.mark.parametrize(("tables", "threads", "steps"), [(0, 1, 150), (8, 1, 60), (400, 2, 12)])
def test_compiled_and_plain_agents_play_the_same_games(name, label, tables, threads, steps, monkeypatch):
    def play(others):
        if tables:
            env = gymnasium.make_vec(GYM_IDS[name], tables, threads=threads, **{OTHERS[name]: others})
        else:
            env = gymnasium.make(GYM_IDS[name], **{OTHERS[name]: others})
        return trace(env, 1, steps)

    agents = line_ups(name)[label]
    compiled = play(agents)
    monkeypatch.setattr(forward, "FEW_ROWS_IF_CACHED", 0)  # NumPy's forward pass.
    agents = line_ups(name)[label]
    assert all(np.array_equal(*pair) for pair in zip(compiled, play(plainly(agents)), strict=True))


def test_they_give_the_same_evaluation_and_records(name, tmp_path):
    def rows(folder, agent, *others):
        role = "against" if name == "condottiere" else "teammates"
        result = evaluate(name, agent, **{role: others}, games=24, num_players=3, records=tmp_path / folder)
        return result.rows, [
            json.loads(file.read_text())["actions"] for file in sorted((tmp_path / folder).iterdir())
        ]

    agents = [load_agent(form, name) for form in ("ppo-v0", "random", "heuristic")]
    compiled = rows("compiled", *agents)
    assert compiled == rows("plain", *plainly(agents))
    assert all(sellsword.from_record(file).is_over for file in (tmp_path / "compiled").iterdir())


@pytest.mark.parametrize(
    "shape",
    [
        {"trunk": [], "policy": []},
        {"trunk": [13, 7], "policy": [5, 9], "activation": "tanh"},
        {"trunk": [], "blocks": 1, "policy": []},
        {"trunk": [], "blocks": 1, "policy": [6], "encoder": 3},
        {"trunk": [20], "blocks": 2, "policy": [], "encoder": 5, "activation": "tanh"},
        "ppo-v0",
    ],
    ids=str,
)
def test_the_compiled_forward_pass_gives_numpys_probabilities(name, shape, rng):
    batch = sellsword.Batch(name, 40, seed=0, num_players=[2, 3, 4, 5] * 10)
    for _ in range(12):
        batch.step(random_legal(batch.masks, rng))
    agent = load_agent(shape, name) if shape == "ppo-v0" else random_agent(batch.spec, rng, **shape)
    compiled = np.exp(neural.log_probs(agent._legal_logits(batch.turns(), batch.masks), batch.masks))
    assert compiled == pytest.approx(agent.probabilities_batch(batch.turns()), abs=1e-4)
    assert len(np.unique(compiled.round(3))) > 10


def random_agent(spec, rng, trunk, policy, blocks=0, encoder=0, activation="relu"):
    def layers(inputs, *widths):
        sizes = zip([inputs, *widths], widths, strict=False)
        return [
            Layer(rng.normal(0, 2 / a**0.5, (b, a)).astype(np.float32), rng.normal(size=b).astype(np.float32))
            for a, b in sizes
        ]

    columns = SeatColumns(spec.layout, spec.layout.seat_pieces)
    inputs = columns.encoded_size(encoder) if encoder else spec.layout.size
    width = [inputs, *trunk][-1]
    reader = SeatEncoder(columns, *layers(columns.by_seat.shape[1], encoder)) if encoder else None
    heads = layers(width, *policy, len(spec.actions)), layers(width, 1)
    network = Network(
        layers(inputs, *trunk), *heads, activation, layers(width, *[width] * 2 * blocks), reader
    )
    return CheckpointAgent(spec, network, "random weights")


@pytest.mark.parametrize("players", [2, 3, 7, 3 * 2**29])  # The last makes it draw again one time in four.
@pytest.mark.parametrize("compiled", [False, True])
def test_seats_are_drawn_as_numpy_draws_them(players, compiled):
    draw = sellsword.new_game("condottiere").spec.compiled(draw_seats) if compiled else draw_seats
    rng, plain, seats = np.random.default_rng(5), np.random.default_rng(5), np.zeros(33, np.int64)
    for _ in range(3):
        draw(address_of(rng), players, seats)
        assert (seats.tolist(), rng.random()) == (plain.integers(players, size=33).tolist(), plain.random())


def test_uncompiled_code_draws_the_generators_own_numbers():
    rng = np.random.default_rng(5)
    drawn = [next_word(address_of(rng)) for _ in range(3)]
    assert drawn == np.random.default_rng(5).integers(2**64, size=3, dtype=np.uint64).tolist()


@pytest.mark.parametrize("make", [gymnasium.make, lambda id_, **others: gymnasium.make_vec(id_, 4, **others)])
def test_a_copied_environment_has_generators_and_spaces_of_its_own(name, make):
    env = make(GYM_IDS[name], on_illegal="raise", **{OTHERS[name]: line_ups(name)["mixed"]}).unwrapped
    env.reset(seed=2)
    env.action_space.seed(0)
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env]
    seen = [[one.step(one.action_space.sample())[0] for _ in range(3)] for one in twins]
    assert np.array_equal(seen[0], seen[2]) and np.array_equal(seen[1], seen[2])


def test_a_failing_batch_agent_is_asked_only_a_few_more_times_and_the_record_shows_its_fault():
    failed, layout = [], sellsword.new_game("condottiere").spec.layout

    def fears_winter(observations, masks, rng):
        is_winter = layout.split(observations)["season"][:, 1].any()
        if failed or is_winter:
            failed.append(len(masks))
        if is_winter:
            raise KeyError("winter")
        return random_legal(masks, rng)

    with pytest.raises(EvaluationError) as caught:
        evaluate("condottiere", fears_winter, "random", games=4096, num_players=2)
    assert failed[0] > 200 and len(failed) <= 11
    assert sellsword.from_record(caught.value.record).view(0)["season"] == "winter"


class Client:
    """Like the client of a web service, it can't be copied."""

    def __init__(self):
        self.lock = threading.Lock()

    def reset(self):
        self.seats = set()

    def act(self, turn, rng):
        self.seats.add(turn.seat)
        assert len(self.seats) == 1, "two seats share a memory"
        return turn.legal_actions()[0]


def test_an_agent_that_cannot_be_copied_is_seated_by_its_class(name):
    role = "against" if name == "condottiere" else "teammates"
    assert (
        evaluate(name, "random", **{role: Client}, games=3, num_players=3, max_steps=30).others[0].name
        == "Client"
    )
    for env in (
        gymnasium.make(GYM_IDS[name], **{OTHERS[name]: Client}),
        gymnasium.make_vec(GYM_IDS[name], 2, **{OTHERS[name]: "tests.agents.test_line_up:Client"}),
    ):
        assert len(trace(env, 0, 8)) > 8
    with pytest.raises(InputError, match="Give its class instead"):
        evaluate(name, Client(), games=1)
