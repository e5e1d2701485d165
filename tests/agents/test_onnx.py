import copy
import json
import pickle
import sys

import gymnasium
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from scipy import special

import sellsword
from sellsword import InputError, load_agent
from sellsword.agents.networks.agent import OtherGameError
from sellsword.agents.networks.onnx.agent import OnnxAgent, onnx_metadata
from sellsword_training import evaluate, export
from sellsword_training.cli import main
from sellsword_training.play.hints import ask
from tests.agents.test_line_up import random_agent
from tests.helpers import GYM_IDS, played, run_python

SPEC = sellsword.games.condottiere.SPEC
SIZE, ACTIONS = SPEC.layout.size, len(SPEC.actions)
WEIGHTS = np.random.default_rng(0).normal(0, 0.2, (SIZE, ACTIONS)).astype(np.float32)
CONSTANTS = {
    "w": WEIGHTS,
    "v": WEIGHTS[:, :1],
    "none": np.float32(-np.inf),
    "one": np.float32(1),
    "axes": np.array([1, 2]),
}
PLAIN = f"(float[N, {SIZE}] x) => (float[N, {ACTIONS}] y) {{ y = MatMul(x, w) }}"


def model_of(text, **constants):
    """From ONNX's own text form. Most graphs leave some of the constants unused."""
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> policy {text}')
    for key, values in (CONSTANTS | constants).items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(values), key))
    return model


def agent_of(model, spec=SPEC):
    model = model_of(model) if isinstance(model, str) else model
    return OnnxAgent(model.SerializeToString(), spec, "theirs.onnx")


def turns_of(name, tables=7):
    batch = sellsword.Batch(name, tables, seed=0)
    for _ in range(5):
        batch.step(batch.masks.argmax(axis=1))
    return batch.turns()


FOREIGN = {
    "no values": PLAIN,
    "values in a column": f"""(float[N, {SIZE}] obs) => (float[N, 1] a, float[N, {ACTIONS}] b)
        {{ a = MatMul(obs, v) b = MatMul(obs, w) }}""",
    "one row at a time": PLAIN.replace("[N", "[1"),
    "four rows at a time": PLAIN.replace("[N", "[4"),
    "no batch axis": PLAIN.replace("[N, ", "["),
    "doubles": f"""(double[N, {SIZE}] x) => (double[N, {ACTIONS}] y)
        {{ wide = Cast<to = 11>(w) y = MatMul(x, wide) }}""",
    "a mask": f"""(bool[N, {ACTIONS}] legal, float[N, {SIZE}] x) => (float[N, {ACTIONS}] y)
        {{ all = MatMul(x, w) y = Where(legal, all, none) }}""",
    "probabilities": PLAIN.replace("y = MatMul(x, w)", "z = MatMul(x, w) y = Softmax(z)"),
    "further outputs": f"""(float[N, {SIZE}] x) => (int64[N, 1] a, float[N, {ACTIONS}] p, float[N, {ACTIONS}] Logits)
        {{ Logits = MatMul(x, w) p = Softmax(Logits) a = ArgMax<axis = 1>(p) }}""",
}


@pytest.mark.parametrize("kind", FOREIGN)
def test_a_policy_from_another_framework_plays_by_its_logits(kind, tmp_path, rng, capfd):
    onnx.save(model_of(FOREIGN[kind]), tmp_path / "theirs.onnx")
    agent, turns = load_agent(tmp_path / "theirs.onnx"), turns_of("condottiere")
    logits = np.where(turns.masks, turns.observations @ WEIGHTS, -np.inf)
    assert agent.probabilities_batch(turns) == pytest.approx(special.softmax(logits, axis=1), abs=1e-5)
    assert load_agent(agent, greedy=True).act_batch(turns, rng).tolist() == logits.argmax(axis=1).tolist()
    assert agent.logits(turns.observations[:0]).shape == (0, ACTIONS)
    if kind == "values in a column":
        assert agent.values(turns.observations) == pytest.approx(turns.observations @ WEIGHTS[:, 0], abs=1e-5)
    else:
        with pytest.raises(InputError, match="gives no values"):
            agent.values(turns.observations)
    assert capfd.readouterr() == ("", "")


def with_second_output(name):
    model = model_of(FOREIGN["values in a column"])
    model.graph.output[0].name = model.graph.node[0].output[0] = name
    return agent_of(model)


@pytest.mark.parametrize("output", ["value", "stateValue", "vf_preds", "critic/Add:0", "linear_2", "17"])
def test_an_output_that_is_named_as_a_value_or_unnamed_is_the_value(output):
    seen = turns_of("condottiere").observations
    assert with_second_output(output).values(seen) == pytest.approx(seen @ WEIGHTS[:, 0], abs=1e-5)


@pytest.mark.parametrize("output", ["entropy", "log_prob", "is_valid", "value_loss", "temperature", "sum_1"])
def test_an_output_that_is_named_as_something_else_is_no_value(output):
    with pytest.raises(InputError, match="gives no values"):
        with_second_output(output).values(np.zeros(SIZE))


@pytest.mark.parametrize("output", ["q_values", "Q", "qValues", "action_values"])
def test_q_values_are_played_greedily(output, tmp_path, rng):
    onnx.save(model_of(PLAIN.replace("y", output)), tmp_path / "dqn.onnx")
    turns = turns_of("condottiere", 64)
    best = np.where(turns.masks, turns.observations @ WEIGHTS, -np.inf).argmax(axis=1)
    for file in (tmp_path / "dqn.onnx", export(tmp_path / "dqn.onnx", tmp_path / "tied.onnx")):
        assert load_agent(file).act_batch(turns, rng).tolist() == best.tolist()


def test_a_mask_input_gets_the_true_masks():
    agent = agent_of(
        f"""(float[N, {SIZE}] x, float[N, {ACTIONS}] mask) => (float[N, {ACTIONS}] y)
        {{ t = Transpose(w) u = MatMul(t, w) y = MatMul(mask, u) }}"""
    )
    turns = turns_of("condottiere")
    logits = np.where(turns.masks, turns.masks @ WEIGHTS.T @ WEIGHTS, -np.inf)
    assert agent.probabilities_batch(turns) == pytest.approx(special.softmax(logits, axis=1), abs=1e-3)


@pytest.mark.parametrize("length", ["3", "K"])
def test_a_graph_with_a_history_gets_the_last_moves(length):
    model = model_of(
        f"""(float[N, {SIZE}] observations, int64[N, {length}, 2] history)
        => (float[N, {ACTIONS}] logits, float[N] values) {{
            logits = MatMul(observations, w)
            moves = Cast<to = 1>(history)
            values = ReduceSum<keepdims = 0>(moves, axes)
        }}"""
    )
    helper.set_model_props(model, onnx_metadata(SPEC, history=3, steps=9, config={"seed": 1}))
    agent, turn = agent_of(model, None), played("condottiere", 6).turn()
    assert (agent.history, agent.steps, agent.config) == (3, 9, {"seed": 1})
    assert agent.value(turn) == turn.last_moves(3).sum() > 0
    assert evaluate("condottiere", agent, games=4, num_players=2).games == 4


@pytest.mark.parametrize(
    ("model", "complaint"),
    [
        (model_of(PLAIN.replace(f"{SIZE}]", "7]"), w=WEIGHTS[:7]), rf"\(rows, {SIZE}\).*takes 'x' float32"),
        (model_of(PLAIN.replace(f"{ACTIONS}]", "7]"), w=WEIGHTS[:, :7]), r"gives 'y' \(3, 7\)"),
        (model_of(PLAIN.replace(" x)", " x, float[N, 64] state)")), "takes .*'state'"),
        (model_of(PLAIN, w=np.where(WEIGHTS > 0.5, np.nan, WEIGHTS)), "'w' holds NaN"),
        (model_of(PLAIN, w=WEIGHTS * np.inf), "gives NaN"),
        (model_of(FOREIGN["probabilities"].replace("y", "logits")), "gives probabilities as 'logits'"),
        (
            model_of(
                PLAIN.replace("y = ", "m = ReduceMean<axes = [0]>(x) c = Sub(x, m) y = ").replace(
                    "(x, w", "(c, w"
                )
            ),
            "other outputs in another batch",
        ),
        (model_of(PLAIN.replace("MatMul", "Conjure")), "no graph that can be run"),
    ],
)
def test_a_faulty_graph_is_refused_by_name(model, complaint):
    with pytest.raises(InputError, match=f"theirs.onnx.*{complaint}"):
        agent_of(model)


def test_nan_is_refused_whenever_it_comes():
    agent = agent_of(PLAIN.replace("y = MatMul(x, w)", "ones = Div(x, x) y = MatMul(ones, w)"))
    env = gymnasium.make(GYM_IDS["condottiere"], opponents=agent, seat=1)
    with pytest.raises(InputError, match=r"theirs\.onnx gives NaN"):
        env.step(env.reset(seed=0)[1]["action_mask"].argmax())


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.9999])
def test_a_file_that_is_cut_short_is_refused(share):
    content = model_of(PLAIN).SerializeToString()
    with pytest.raises(InputError, match="cut short"):
        OnnxAgent(content[: int(share * len(content))], SPEC, "theirs.onnx")


@pytest.mark.parametrize("place", ["weights", "constant", "sparse", "subgraph", "function"])
def test_a_graph_that_points_at_another_file_is_refused(place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weights.bin").write_bytes(bytes(4))
    outside = TensorProto(
        name="far", data_type=TensorProto.FLOAT, dims=[1], data_location=TensorProto.EXTERNAL
    )
    outside.external_data.add(key="location", value="weights.bin")
    model, node = model_of(PLAIN), helper.make_node("Constant", [], ["far"], value=outside)
    branch = helper.make_graph([node], "branch", [], [])
    places = {
        "weights": (model.graph.initializer, outside),
        "constant": (model.graph.node, node),
        "sparse": (model.graph.sparse_initializer, onnx.SparseTensorProto(values=outside)),
        "subgraph": (model.graph.node, helper.make_node("If", ["one"], ["z"], then_branch=branch)),
        "function": (model.functions, helper.make_function("own", "f", [], ["far"], [node], [])),
    }
    holder, part = places[place]
    holder.append(part)
    with pytest.raises(InputError, match="keeps 'far' in another file"):
        agent_of(model)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"format": 2}, "format 2.*upgrade"),
        ({"version": 1}, "is for condottiere-v1"),
        ({"actions": SPEC.actions[::-1]}, "other observations or actions"),
    ],
)
def test_metadata_is_checked_as_a_checkpoints_is(change, complaint):
    model = model_of(PLAIN)
    helper.set_model_props(
        model, {"sellsword": json.dumps(json.loads(onnx_metadata(SPEC)["sellsword"]) | change)}
    )
    with pytest.raises(InputError, match=complaint):
        agent_of(model)


def test_a_graph_without_metadata_is_known_for_another_games_by_its_shapes():
    with pytest.raises(OtherGameError, match="takes observations of condottiere-v0"):
        agent_of(PLAIN, sellsword.games.samurai_spirit.SPEC)


def test_a_policy_without_values_gives_hints():
    advice = ask(agent_of(PLAIN), played("condottiere", 3).turn())
    assert (sum(advice.probabilities.values()), advice.value) == (pytest.approx(1), None)


def test_a_copy_plays_alike():
    agent, turns = agent_of(PLAIN), turns_of("condottiere")
    for twin in (copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))):
        assert twin.identity() == agent.identity()
        assert (twin.logits(turns.observations) == agent.logits(turns.observations)).all()


def test_a_missing_extra_is_named(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert main(["export", "ppo", "--game=condottiere", f"--out={tmp_path / 'agent.onnx'}"]) == 2
    assert "sellsword[onnx]" in capsys.readouterr().err


@pytest.mark.parametrize("source", ["ppo", "relu", "tanh"])
def test_an_export_computes_what_its_agent_does(name, source, tmp_path, rng):
    turns, shape = (
        turns_of(name),
        {"trunk": [20], "policy": [6], "blocks": 2, "encoder": 5, "activation": source},
    )
    agent = load_agent("ppo", name) if source == "ppo" else random_agent(turns.spec, rng, **shape)
    file = export(agent, tmp_path / "agent.onnx")
    onnx.checker.check_model(file, full_check=True)
    exported = load_agent(file)
    assert (exported.spec, exported.steps, exported.config) == (agent.spec, agent.steps, agent.config)
    for theirs, ours in zip(
        exported.forward(turns.observations), agent.forward(turns.observations), strict=True
    ):
        assert theirs == pytest.approx(ours, abs=1e-3)


def test_exporting_a_foreign_graph_ties_it_to_the_game(tmp_path):
    file = export(agent_of(PLAIN), tmp_path / "agent.onnx")
    assert json.loads(onnx.load(file).metadata_props[0].value)["actions"] == list(SPEC.actions)


def test_an_export_replaces_only_an_earlier_export(tmp_path):
    ours, theirs = tmp_path / "ours.onnx", tmp_path / "theirs.onnx"
    export("ppo", ours, "condottiere")
    assert load_agent(export("ppo", ours, "samurai_spirit")).spec.name == "samurai_spirit"
    onnx.save(model_of(PLAIN), theirs)
    for agent, out, complaint in [
        ("ppo", theirs, "already exists"),
        ("ppo", tmp_path / "agent.bin", "must end in .onnx"),
        ("heuristic", ours, "only a plain network"),
    ]:
        with pytest.raises(InputError, match=complaint):
            export(agent, out, "condottiere")
    assert onnx.load(theirs) == model_of(PLAIN)


@pytest.mark.slow
def test_a_folder_with_an_export_plays_without_torch_or_usage_reports(tmp_path):
    code = """
import os, sys, sellsword, sellsword_training.cli
sellsword_training.cli.main(["export", "ppo", "--game=condottiere", f"--out={sys.argv[1]}/agent.onnx"])
sellsword.load_agent(sys.argv[1], greedy=True).act(sellsword.new_game("condottiere", 0).turn())
print("torch" in sys.modules, os.environ["ORT_DISABLE_TELEMETRY"])
"""
    assert run_python("-c", code, tmp_path, ORT_DISABLE_TELEMETRY="").endswith("False 1")
