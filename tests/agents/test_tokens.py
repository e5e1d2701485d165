"""The network of seat tokens: every forward pass agrees with a plain one, written out for a single table."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import sellsword
import sellsword_training
from sellsword import InputError
from sellsword.agents.networks.agent import logits_of_few
from sellsword.agents.networks.checkpoint import save_checkpoint
from sellsword.agents.networks.packing import PackedNetworks
from sellsword.kernel import SeatTokens
from sellsword.support.tensors import read_tensors, write_tensors
from sellsword.testing import ContractError, check_game
from sellsword_training import SelfPlayPPO
from tests.helpers import random_legal
from tests.training import runs

TOKENS = {"seat_tokens": 6, "blocks": 1, "policy_layers": [5]}


@pytest.fixture
def model(name):
    model, generator = SelfPlayPPO({"game": name, **runs.MODEL, **TOKENS}), torch.Generator().manual_seed(0)
    for weights in model.network.parameters():
        weights.data.normal_(0, 0.3, generator=generator)
    return model


def tables_of_every_size(spec, rng):
    seats = [*spec.options.seats] * 6
    batch = sellsword.Batch(spec, len(seats), seed=0, num_players=seats)
    for _ in range(25):
        batch.step(random_legal(batch.masks, rng))
    return np.vstack([batch.observations, np.zeros_like(batch.observations[:1])]), [*seats, 1]


def plain_forward(network, spec, observation, seats):
    def run(layer, *inputs):
        return layer.weight @ np.concatenate(inputs) + layer.bias

    def norm(values):
        return (values - values.mean()) / np.sqrt(values.var() + 1e-5)

    pieces, layers = spec.layout.split(observation), network.tokens.layers
    by_seat = [*spec.layout.seat_pieces, *spec.seat_tokens.more_pieces]
    own = [np.concatenate([pieces[name][seat].ravel() for name in by_seat]) for seat in range(seats)]
    rest = [pieces[name].ravel() for name in pieces if name not in by_seat]
    table = run(layers[0], *rest, own[0], pieces["seated"][1:]).clip(0)
    places = np.eye(spec.max_players)
    tokens = [(run(layers[2], own[at], places[at]) + run(layers[1], table)).clip(0) for at in range(seats)]
    tokens = [
        (one + run(layers[3], one, tokens[(at + 1) % seats], tokens[at - 1])).clip(0)
        for at, one in enumerate(tokens)
    ]
    shared = run(
        network.trunk[0], table, tokens[0], tokens[1 % seats], tokens[-1], np.mean(tokens, axis=0)
    ).clip(0)
    shared = norm(shared + run(network.blocks[1], run(network.blocks[0], norm(shared)).clip(0)))
    logits = run(network.policy[1], run(network.policy[0], shared).clip(0))
    for kind, actions in enumerate(spec.seat_tokens.moves.values()):
        for action, at in actions.items():
            hidden = (run(layers[5], tokens[at % seats]) + run(layers[4], shared)).clip(0)
            logits[spec.actions.index(action)] += run(layers[6], hidden)[kind]
    return logits, run(network.value[0], shared)[0]


def test_every_forward_pass_agrees_at_every_number_of_seats(model, rng, tmp_path):
    agent, spec = sellsword.load_agent(model.save(tmp_path / "agent")), model.spec
    observations, seats = tables_of_every_size(spec, rng)
    plain = [plain_forward(agent.network, spec, *one) for one in zip(observations, seats, strict=True)]
    logits, values = map(np.array, zip(*plain, strict=True))

    sellsword_training.export(tmp_path / "agent.safetensors", tmp_path / "agent.onnx")
    passes = {
        "numpy": agent.forward(observations),
        "torch": model.policy.in_numpy(observations, None),
        "onnx": sellsword.load_agent(tmp_path / "agent.onnx").forward(observations),
    }
    for way, (own_logits, own_values) in passes.items():
        assert np.allclose(own_logits, logits, atol=2e-4) and np.allclose(own_values, values, atol=2e-4), way
    assert agent.forward(observations[:0])[0].shape == (0, len(spec.actions))

    packed = PackedNetworks([agent.network, sellsword.load_agent("ppo-v1", spec).network], spec.layout.size)
    compiled, masks = np.zeros_like(logits, np.float32), np.ones(logits.shape, np.int8)
    spec.compiled(logits_of_few)(np.arange(len(masks)), observations, masks, packed.workspace(), compiled)
    assert np.allclose(compiled, logits, atol=2e-4)

    model.network.uses_bfloat16 = True
    rounded = model.policy.in_numpy(observations, None)[0]
    assert 1e-4 < np.abs(rounded - logits).mean() < 0.02 * np.abs(logits).mean()


def test_the_compiled_line_up_plays_it_beside_another_network(model):
    spec, role = model.spec, "teammates" if model.spec.cooperative else "against"
    agent = sellsword.load_agent(model.agent(), greedy=True)

    def in_numpy(observations, masks, rng):
        return np.where(masks, agent.logits(observations), -np.inf).argmax(axis=1)

    first, second = (
        sellsword_training.evaluate(spec, "ppo-v1", games=6, greedy=True, num_players=3, **{role: one})
        for one in (agent, in_numpy)
    )
    assert first.played.moves == second.played.moves


def test_a_move_points_at_the_seat_that_it_reaches():
    """The declaration could be wrong by a side, and the network would still run."""
    spec = sellsword.new_game("samurai_spirit").spec
    agent, rng, seen = sellsword.load_agent("random"), np.random.default_rng(0), set()
    for seed in range(60):
        game = sellsword.new_game(spec, seed, num_players=5)
        while not game.is_over:
            for action, places in spec.seat_tokens.moves["hand"].items():
                if spec.actions.index(action) in game.legal_actions():
                    (after := game.clone()).apply(action)
                    reached = (game.current_seat + places) % 5
                    if after.current_seat == reached:
                        seen.add(action)
            game.apply(agent.act(game.turn(), rng))
    assert seen == {"hand left", "hand right"}


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_run_resumes_exactly_and_starts_another(name, precision, tmp_path):
    settings = {**TOKENS, "precision": precision, "mix": {"num_players": [2, 5]}, "opponent_share": 0.5}
    whole = runs.train(tmp_path / "whole", name, **settings)
    sellsword_training.train(
        {"game": name, **runs.QUIET, **settings}, tmp_path / "parts", callback=lambda *_: False
    )
    assert runs.weights(runs.resume(tmp_path / "parts", total_steps=1024)) == runs.weights(whole)
    first = SelfPlayPPO({"game": name, **runs.MODEL, **settings}).agent().network.parts()["tokens"]
    trained = sellsword.load_agent(whole).network.parts()["tokens"]
    assert not any(np.array_equal(a.weight, b.weight) for a, b in zip(first, trained, strict=True))

    observations = tables_of_every_size(whole.recipe.spec, np.random.default_rng(0))[0]
    again = SelfPlayPPO(f"{name}-quick", start_from=whole, tables=4).agent()
    assert np.array_equal(again.logits(observations), sellsword.load_agent(whole).logits(observations))


def test_only_a_checkpoint_with_tokens_needs_the_newer_format(model, checkpoint, tmp_path):
    tensors, header, _ = read_tensors(model.save(tmp_path / "tokens"), "checkpoint", 2**30)
    plain = read_tensors(checkpoint, "checkpoint", 2**30)[1]
    assert (header["format"], plain["format"], "tokens" in plain["architecture"]) == (2, 1, False)
    damages = [
        ({name: one for name, one in tensors.items() if name != "tokens.1.bias"}, {}, "must have layers"),
        ({**tensors, "tokens.3.weight": tensors["tokens.2.weight"]}, {}, "tokens.3 is missing"),
        (tensors, {"present": "rulebook"}, "one number for each"),
        (tensors, {"moves": {"fly": {"fly +1": 1}}}, "fly"),
        (tensors, {"pieces": ["seated"]}, "other pieces by seat"),
    ]
    for damaged, changes, words in damages:
        architecture = {**header["architecture"], "tokens": header["architecture"]["tokens"] | changes}
        write_tensors(tmp_path / "bad.safetensors", damaged, {**header, "architecture": architecture})
        with pytest.raises(InputError, match=words):
            sellsword.load_agent(tmp_path / "bad.safetensors")
    save_checkpoint(
        tmp_path / "again", model.spec, sellsword.load_agent(tmp_path / "tokens.safetensors").network
    )
    assert read_tensors(tmp_path / "again", "checkpoint", 2**30)[1]["architecture"] == header["architecture"]


def test_wrong_declarations_and_settings_are_refused():
    spec = sellsword.new_game("condottiere").spec
    for tokens, words in [
        (SeatTokens("sitting"), "sitting"),
        (SeatTokens("line"), "one number for each of 6 seats"),
        (SeatTokens("seated", more_pieces=["hand"]), "a row for each of 6 seats"),
        (SeatTokens("seated", {"a": {"pass": 6}}), "from -5 to 5"),
        (SeatTokens("seated", {"a": {"pass": 1}, "b": {"pass": 2}}), "only one"),
    ]:
        with pytest.raises(InputError, match=words):
            replace(spec, seat_tokens=tokens)
    with pytest.raises(ContractError, match="token must be 1 just for the seats that exist"):
        check_game(replace(spec, seat_tokens=SeatTokens("token")), games=1, num_players=2)
    with pytest.raises(InputError, match="set one of them to 0"):
        SelfPlayPPO({"game": "condottiere", "seat_tokens": 8, "seat_encoder": 8})
    assert SelfPlayPPO("samurai_spirit-quick", seat_tokens=8, tables=4).recipe.seat_encoder == 0
