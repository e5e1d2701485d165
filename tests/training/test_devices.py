"""Training off the CPU, on a stand-in for a GPU."""

import pytest
import torch
from torch import nn

import sellsword_training
from sellsword_training import SelfPlayPPO
from tests.helpers import GAMES, run_python
from tests.training.runs import MODEL, QUIET, resume, train, weights


class WithLayers(SelfPlayPPO):
    """It adds a layer in each way that there is."""

    def __init__(self, config, **settings):
        super().__init__(config, **settings)
        self.network.value_net = nn.Linear(16, 1)
        self.network.guess = nn.Linear(self.spec.layout.size, 2)
        self.network.register_buffer("offset", torch.ones(2))
        self.target = nn.Linear(self.spec.layout.size, 2).requires_grad_(False)
        self.scale = nn.Parameter(torch.ones(2))
        self.policy.optimizer.add_param_group({"params": [self.scale]})

    def loss(self, minibatch):
        guess = self.scale * self.network.guess(minibatch.observations) + self.network.offset
        return super().loss(minibatch) + (guess - self.target(minibatch.hidden[:, 0])).square().mean()


def train_on_the_stand_in(folder):
    from tests.training.stand_in_device import BACKEND, DEVICE

    for name in GAMES:
        model = WithLayers({"game": name, **MODEL}, device=DEVICE)
        added = [model.network.value_net.weight, model.network.guess.weight, model.scale]
        before = [one.detach().clone() for one in added]
        model.learn(256)
        assert not any(torch.equal(one.cpu(), old) for one, old in zip(added, before, strict=True))
        model.save(folder / name)

    seeds = []

    class Seeded(SelfPlayPPO):
        def train(self):
            seeds.append(BACKEND.seed)

    Seeded({"game": "condottiere", **MODEL}, device=DEVICE, seed=1).learn(512)
    assert (seeds, BACKEND.seed) == ([1 ^ 256, 1 ^ 512], "the caller's")

    settings = {
        "game": "condottiere",
        "algorithm": WithLayers,
        "device": DEVICE,
        "opponents": ["ppo-v0", "snapshots"],
    }
    whole = train(folder / "whole", **settings)
    sellsword_training.train(QUIET | settings, folder / "run", quiet=True, callback=lambda *_: False)
    assert weights(resume(folder / "run", total_steps=1024)) == weights(whole)


@pytest.mark.slow
def test_added_layers_are_trained_and_seeded_on_a_device_and_the_model_loads_without_it(tmp_path):
    call = f"test.train_on_the_stand_in(pathlib.Path({str(tmp_path)!r}))"
    run_python("-c", f"import pathlib, tests.training.test_devices as test; {call}")
    for saved in (*GAMES, "whole"):
        assert SelfPlayPPO.load(tmp_path / saved).learn(256).device.type == "cpu"
