"""The slips that are easy to make in a network of one's own, and layers that are hard to copy."""

import pytest
import torch
from torch import nn
from torch.nn.utils import prune

from sellsword import InputError, load_agent
from sellsword_training import SelfPlayPPO
from tests.training import nets
from tests.training.runs import MODEL

OWN = {key: value for key, value in MODEL.items() if key != "trunk"}


def model_with(name, change):
    """Its network is `nets.Small`, after `change(network)`."""

    class Net(nets.Small):
        def __init__(self, spec):
            super().__init__(spec)
            change(self)

    return SelfPlayPPO({"game": name, **OWN}, network=Net)


def attending(network, batch_first=False):
    attention = nn.TransformerEncoderLayer(4, 2, 8, batch_first=batch_first)
    network.trunk.extend([nn.Unflatten(1, (2, 4)), attention, nn.Flatten()])


def attending_behind_zeros(network):
    attending(network)
    for weights in (*network.policy.parameters(), *network.value.parameters()):
        nn.init.zeros_(weights)


def with_autocast(network):
    network.forward = torch.autocast("cpu", torch.bfloat16)(network.forward)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (attending, "batch_first=True"),
        (attending_behind_zeros, "batch_first=True"),
        (
            lambda net: net.trunk.append(nn.GRU(8, 8))[-1].register_forward_hook(lambda *call: call[2][0]),
            "another batch",
        ),
        (lambda net: net.trunk.append(nn.BatchNorm1d(8, track_running_stats=False)), "another batch"),
        (lambda net: net.policy.register_forward_hook(lambda *call: call[2].softmax(1)), "the softmax"),
        (with_autocast, "returns torch.bfloat16"),
        (nn.Module.half, "half precision"),
    ],
)
def test_a_slip_is_refused_by_name(name, change, complaint):
    with pytest.raises(InputError, match=complaint):
        model_with(name, change)


def test_a_sound_network_passes_the_trial_with_its_weights_as_they_were(name):
    def change(network):
        attending(network, batch_first=True)
        nn.init.zeros_(network.policy.weight)

    assert not model_with(name, change).network.policy.weight.any()


def keeping_its_activations(network):
    network.trunk.register_forward_hook(lambda trunk, _, shared: setattr(trunk, "kept", {"last": shared}))


def saves_as_it_plays(model, path):
    seen = model.collector.batch.observations
    saved, own = load_agent(model.save(path)), model.network.eval()(torch.from_numpy(seen))
    return saved.values(seen) == pytest.approx(own[1].detach().flatten().numpy(), abs=1e-5)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*weight_norm")
@pytest.mark.parametrize(
    "change",
    [
        lambda net: nn.utils.weight_norm(net.value),
        lambda net: nn.utils.spectral_norm(net.value),
        lambda net: nn.utils.parametrizations.weight_norm(net.value),
        lambda net: prune.l1_unstructured(net.value, "weight", 0.5),
        lambda net: setattr(net, "unused", nn.utils.weight_norm(nn.Linear(2, 2))),
        keeping_its_activations,
    ],
)
def test_a_network_whose_layers_keep_results_can_be_saved_after_learning(change, tmp_path):
    assert saves_as_it_plays(model_with("condottiere", change).learn(256), tmp_path / "model")


@pytest.mark.filterwarnings("ignore:.*weight_norm")
def test_so_can_the_built_in_one(name, tmp_path):
    model = SelfPlayPPO({"game": name, **MODEL})
    nn.utils.weight_norm(model.network.value_net)
    assert saves_as_it_plays(model.learn(256), tmp_path / "model")


@pytest.mark.slow
def test_so_can_one_that_is_changed_after_learning(tmp_path):
    model = model_with("samurai_spirit", lambda net: None).learn(256)
    prune.l1_unstructured(model.network.value, "weight", 1)
    assert saves_as_it_plays(model, tmp_path / "pruned")
    model.network.trunk[1] = nn.Sigmoid()
    assert saves_as_it_plays(model, tmp_path / "squashed")


def test_a_network_that_cannot_be_saved_is_refused_before_it_learns(name):
    model = SelfPlayPPO({"game": name, **MODEL})
    model.network.features_extractor.layers[1] = nn.Sigmoid()
    with pytest.raises(InputError, match="would play otherwise"):
        model.learn(256)
    assert model.steps == 0


def test_a_layer_that_replaces_another_is_trained(name):
    model = SelfPlayPPO({"game": name, **MODEL})
    model.network.value_net = layer = nn.Linear(16, 1)
    before = layer.weight.clone()
    model.learn(256)
    assert not torch.equal(layer.weight, before)
