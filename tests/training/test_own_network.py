"""A run with a user's own network, loss, callback or opponents."""

import shutil
import signal
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn

import sellsword
import sellsword_training
from sellsword import InputError, load_agent
from sellsword_training import Collector, SelfPlayPPO
from sellsword_training.recipes.combinations import combinations
from sellsword_training.recipes.request import read_request
from tests.helpers import as_flags, first_legal, run_python
from tests.training import nets
from tests.training.runs import MODEL, QUIET, paused, read_log, read_state, resume, train, weights

OWN = {
    **{key: value for key, value in QUIET.items() if key != "trunk"},
    "network": "nets.py:Remembering",
    "algorithm": "nets.py:Guessing",
    "network_options.width": 6,
    "history": 4,
    "total_steps": 2048,
    "opponent_share": 0.5,
    "opponents": ["snapshots", "nets.py:last_legal"],
    "save_seconds": 0,
}
WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
import gymnasium, sellsword
env = gymnasium.make("sellsword/Condottiere-v0", opponents="run")
info, over = env.reset(seed=0)[1], False
while not over:
    _, _, over, _, info = env.step(info["action_mask"].argmax())
print("nets" in sys.modules)
"""


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    home = tmp_path_factory.mktemp("own")
    shutil.copy(nets.__file__, home)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        return sellsword_training.train("condottiere-quick", home / "run", quiet=True, overrides=OWN)


@pytest.mark.slow
def test_a_killed_run_resumes_from_elsewhere_to_the_same_agent_which_needs_neither_torch_nor_its_code(
    unbroken, tmp_path, monkeypatch
):
    shutil.copy(nets.__file__, tmp_path)
    monkeypatch.chdir(tmp_path)
    with paused(6, "train", "condottiere-quick", "--out", "run", *as_flags(OWN)) as process:
        process.send_signal(signal.SIGKILL)
    assert load_agent("run").steps == 5 * 256
    monkeypatch.chdir("/")
    run = sellsword_training.train(tmp_path / "run", resume=True, quiet=True)
    assert (
        run.checkpoint.name == "agent.onnx"
        and run.checkpoint.read_bytes() == unbroken.checkpoint.read_bytes()
    )
    (tmp_path / "nets.py").unlink()
    assert run_python("-c", WITHOUT_TORCH, cwd=tmp_path) == "False"
    with pytest.raises(InputError, match=r"needs nets\.py"):
        sellsword_training.train(tmp_path / "run", resume=True, quiet=True)


def test_its_snapshots_are_agents_its_figures_are_logged_and_no_file_quotes_its_code(unbroken):
    names = [player.name for player in sellsword_training.tournament("condottiere", [unbroken], 4).agents]
    assert [Path(name).name for name in names[1:3]] == ["step-000000000512.onnx", "step-000000001024.onnx"]
    assert all("train/guess" in row for row in read_log(unbroken.folder))
    assert b"self.policy(" not in unbroken.checkpoint.read_bytes()


def test_a_start_brings_its_network_and_all_its_weights(unbroken, tmp_path):
    model = SelfPlayPPO("condottiere-quick", start_from=unbroken, tables=4, seed=5, device="cpu")
    assert (type(model.network).__name__, model.recipe.history) == ("Remembering", 4)
    saved = read_state(unbroken.folder)[0]["learner"]
    for key, values in model.network.state_dict().items():
        assert np.array_equal(values, saved[f"weights.{key}"]), key

    lone = shutil.copy(unbroken.checkpoint, tmp_path)
    for settings, complaint in [
        ({"start_from": lone}, "give that as `network`"),
        ({"start_from": unbroken, "network_options": {"width": 7}}, r"is \(78, 7\), and was \(78, 6\)"),
        ({"start_from": unbroken, "network": nets.Small}, "does not fit the saved weights"),
        ({"start_from": "ppo-v0", "network": nets.Small}, "is of the built-in network"),
    ]:
        with pytest.raises(InputError, match=complaint):
            SelfPlayPPO("condottiere-quick", tables=4, **settings)
    assert SelfPlayPPO.load(lone, network=nets.Remembering, opponents=[]).recipe.network_options == {
        "width": 6
    }


def test_the_agent_reads_the_games_last_moves_as_an_opponent_in_an_environment(unbroken):
    agent, seen = load_agent(unbroken), []
    inputs = agent.inputs
    agent.inputs = lambda turns: seen.append(inputs(turns)[1][0]) or inputs(turns)
    env = sellsword.adapters.single.SeatEnv("condottiere", opponents=agent, seat=0, num_players=2)
    info = env.reset(seed=0)[1]
    for _ in range(10):
        info = env.step(info["action_mask"].argmax())[4]
    game, expected = sellsword.new_game("condottiere", env.game.record()["seed"], num_players=2), []
    for move in env.game.history:
        expected += [game.turn().last_moves(4)] * move.seat
        game.apply(move.action)
    assert len(seen) > 4 and np.array_equal(seen, expected)


def secret_choices(seeds):
    """Games in which a seat is about to keep a card, with two that it could keep."""
    rng = np.random.default_rng(0)
    for seed in seeds:
        game = sellsword.new_game("condottiere", seed, num_players=3)
        while not game.is_over:
            kept = [one for one in game.legal_actions() if game.action_name(one) in game.spec.secrets]
            if len(kept) > 1:
                yield game.clone(), kept[:2]
            game.apply(rng.choice(game.legal_actions()))


def inputs_in_training(game, action, table):
    """What the policy gets after `action`, if the collector's table is then replaced by `table`."""
    collector, inputs = Collector("condottiere", 1, seed=0, history=3, num_players=3), []
    collector.batch.start_from({0: game})
    collector.collect(lambda seen, masks, history: (99 * np.eye(masks.shape[1])[[action]], None), 1)
    collector.batch.start_from({0: table})
    collector.collect(lambda *seen: inputs.append([one.copy() for one in seen]) or (seen[1], None), 1)
    return inputs[-1]


def test_neither_the_hidden_cards_nor_a_secret_action_reach_a_networks_inputs(unbroken):
    agent, compared = load_agent(unbroken), Counter()
    for game, actions in secret_choices(range(20)):
        keeper, (one, other) = game.current_seat, (game.clone(), game.clone())
        one.apply(actions[0]), other.apply(actions[1])
        assert not np.array_equal(one.turn(keeper).last_moves(1), other.turn(keeper).last_moves(1))
        if one.view(keeper)["phase"] == other.view(keeper)["phase"] == "keep":
            watcher = (keeper + 1) % 3
            turns = one.turn(watcher), other.resample(watcher, seed=1).turn(watcher)
            assert np.array_equal(*(turn.last_moves(4) for turn in turns))
            assert agent.value(turns[0]) == agent.value(turns[1])
            compared["as an agent"] += 1
        elif one.current_seat != keeper and len(one.legal_actions()) > 1:
            # The next hands come from a pile that lacks the kept card, so both go on with the first table's.
            first = inputs_in_training(game, actions[0], one)
            second = inputs_in_training(game, actions[1], one.resample(one.current_seat, seed=1))
            assert all(map(np.array_equal, first, second))
            assert game.action_name(first[2][0, -1, 1]) in game.spec.secrets
            compared["in training"] += 1
    assert len(compared) == 2 and min(compared.values()) > 5, compared


def test_muon_takes_the_hidden_matrices_of_any_network(name):
    model = SelfPlayPPO(
        {"game": name, "tables": 32, "device": "cpu"}, network=nets.Remembering, history=2, rollout_steps=8
    )
    model.learn(256)
    state, parameters = model.policy.optimizer.state, dict(model.network.named_parameters())
    assert [key for key, one in parameters.items() if "momentum" in state[one]] == ["trunk.0.weight"]
    assert "exp_avg" in state[parameters["moves.weight"]]
    with pytest.raises(InputError, match="reads a history"):
        model.predict(model.collector.batch.observations)


@pytest.mark.slow
def test_a_sweep_varies_a_networks_options_and_needs_no_file_of_it(tmp_path):
    class Local(nets.Small):
        pass

    settings = {key: value for key, value in QUIET.items() if key != "trunk"}
    overrides = {"network_options.width": [3], "network_options.layers": [1, 2]}
    [(label, run)] = sellsword_training.sweep(
        "samurai_spirit-quick", tmp_path, quiet=True, overrides=overrides, network=Local, **settings
    ).items()
    assert (label, run.recipe.network, load_agent(run).steps) == ("network_options.width=3", "<Local>", 1024)
    with pytest.raises(InputError, match="is of the network <Local>: give that as `network`"):
        SelfPlayPPO("samurai_spirit-quick", start_from=run)
    model = SelfPlayPPO("samurai_spirit-quick", start_from=run, network=Local, tables=4)
    assert model.recipe.network_options["width"] == 3
    changes = {"network": [nets.Small, Local], "network_options.layers": [[1], [2]]}
    assert len(combinations(read_request({"game": "condottiere"}, changes))) == 4


class StopAt(BaseCallback):
    def __init__(self, steps):
        super().__init__()
        self.steps = steps

    def _on_step(self):
        self.logger.record("mine/calls", self.n_calls)
        return self.num_timesteps < self.steps


def test_a_callback_stops_and_saves_a_run_which_goes_on_as_if_unbroken(name, tmp_path):
    settings = {"game": name, **QUIET, "total_steps": 2048}
    stopped = sellsword_training.train(settings, tmp_path / "stopped", quiet=True, callback=StopAt(600))
    assert stopped.steps == load_agent(stopped).steps == 768
    assert [row["mine/calls"] for row in read_log(stopped.folder)] == [8, 16, 19]
    assert weights(resume(stopped.folder)) == weights(train(tmp_path / "whole", name, total_steps=2048))


def test_opponents_may_be_any_objects_and_those_without_a_name_must_be_given_again(name, tmp_path):
    class Counting:
        calls = 0

        def act(self, turn, rng):
            Counting.calls += len(turn.history)
            return turn.legal_actions()[len(turn.history) % len(turn.legal_actions())]

    agents = [
        Counting(),
        Counting(),
        lambda *turns: first_legal(*turns),
        first_legal,
        load_agent("ppo-v0", name),
    ]
    settings = {"opponents": agents, "opponent_share": 1, "total_steps": 2048}
    whole = train(tmp_path / "whole", name, **settings)
    names = ("<Counting>", "<Counting #2>", "<lambda>", "tests.helpers:first_legal", "ppo-v0")
    assert whole.recipe.opponents == names and Counting.calls
    asked = {"game": name, **QUIET, **settings}
    sellsword_training.train(asked, tmp_path / "run", quiet=True, callback=StopAt(600))
    with pytest.raises(InputError, match=r"<Counting> was given as a Python object.*resume=True"):
        resume(tmp_path / "run")
    assert weights(sellsword_training.train(asked, tmp_path / "run", resume=True, quiet=True)) == weights(
        whole
    )


def test_a_pool_is_stored_by_name_if_its_members_have_names(name, tmp_path):
    pool = sellsword.Pool(["ppo", load_agent("random"), "tests.helpers:first_legal"], [1, 2, 1])
    whole = train(tmp_path / "whole", name, opponents=pool, opponent_share=1, total_steps=2048)
    assert whole.recipe.opponents == ("pool:ppo-v2,random@2,tests.helpers:first_legal",)
    asked = {"game": name, **QUIET, "opponents": pool, "opponent_share": 1, "total_steps": 2048}
    sellsword_training.train(asked, tmp_path / "run", quiet=True, callback=StopAt(600))
    sellsword_training.train(asked, tmp_path / "run", resume=True, quiet=True, callback=StopAt(1200))
    assert weights(resume(tmp_path / "run")) == weights(whole)

    unsaved = sellsword.Pool([SelfPlayPPO({"game": name, **MODEL}).agent(), load_agent("random")])
    assert SelfPlayPPO({"game": name, **MODEL}, opponents=unsaved).recipe.opponents[0].startswith("<")


class OneOutput(nets.Small):
    def forward(self, observations):
        return super().forward(observations)[0]


class Branching(nets.Small):
    def forward(self, observations):
        return super().forward(observations if observations.sum().item() > 0 else -observations)


class NotANumber(nets.Small):
    def forward(self, observations):
        return super().forward(observations * torch.nan)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"network": "Small"}, r"must be file\.py:name"),
        ({"network": "tests.training.nets:Smal"}, "Did you mean 'Small'"),
        ({"network": nn.Linear(1, 1)}, "must be a subclass of Module"),
        ({"network": "os:getcwd"}, "must be a subclass of Module"),
        ({"algorithm": nets.Small}, "must be a subclass of SelfPlayPPO"),
        ({"network": nets.Small, "network_options": {"depth": 2}}, "unexpected keyword argument 'depth'"),
        ({"network": nets.Small, "network_options": {"width": nn.ReLU}}, "a recipe holds only"),
        ({"network": nets.Small, "history": 3}, "must take observations and history"),
        ({"network": nets.Remembering}, "unless you set history"),
        ({"network": OneOutput}, r"values of shape \(3,\), not \(3, 77\)"),
        ({"network": NotANumber}, "returns NaN"),
        ({"network": Branching}, "can't be exported to ONNX"),
        ({"history": 3}, "set network too"),
        ({"network": nets.Small, "critic_sees": ["hand"]}, "critic_sees is for the built-in network"),
        ({"callback": StopAt}, "callback must be an instance"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(settings, complaint, tmp_path):
    with pytest.raises(InputError, match=complaint):
        sellsword_training.train("condottiere-quick", tmp_path / "run", tables=4, **settings)
    assert not (tmp_path / "run").exists()


def test_settings_that_would_have_no_effect_are_pointed_out():
    with pytest.warns(UserWarning, match="trunk can't shape a network of your own"):
        SelfPlayPPO({"game": "condottiere", **MODEL}, network=nets.Small)
    with pytest.warns(UserWarning, match="eval_games can have an effect only in a run"):
        SelfPlayPPO({"game": "condottiere", **MODEL}, eval_games=5)
