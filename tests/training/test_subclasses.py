"""Subclasses of `SelfPlayPPO` with an `__init__` or layers of their own, and the names that classes go by."""

import importlib
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import sellsword_training
from sellsword import InputError
from sellsword_training import SelfPlayPPO
from sellsword_training.runs.sweep import is_sweep
from tests.training import nets
from tests.training.runs import MODEL, QUIET, read_state, resume, train, weights


class WithHeads(SelfPlayPPO):
    def __init__(self, config, weight=0.5, **settings):
        super().__init__(config, **settings)
        self.network.guess, self.scale = nn.Linear(16, 1), nn.Parameter(torch.ones(1))
        self.policy.optimizer.add_param_group({"params": [self.scale]})
        self.weight = weight

    def loss(self, minibatch):
        guess = self.scale * self.network.guess(self.network.features_extractor(minibatch.observations))
        self.record(errors=(errors := (guess - 1).square()))
        return super().loss(minibatch) + self.weight * errors.mean()


def model_of(kind):
    return kind({"game": "condottiere", **MODEL})


def test_added_layers_are_trained():
    model = model_of(WithHeads)
    before = model.network.guess.weight.clone()
    model.learn(512)
    assert not torch.equal(model.network.guess.weight, before) and model.scale.item() != 1


def test_added_layers_are_seeded_and_a_resumed_run_has_them_back(name, tmp_path):
    whole = train(tmp_path / "whole", name, algorithm=WithHeads)
    asked = {"game": name, **QUIET, "algorithm": WithHeads}
    stopped = sellsword_training.train(
        asked, tmp_path / "run", quiet=True, callback=lambda own, _: own["self"].steps < 500
    )
    assert stopped.steps == 512 and weights(resume(stopped.folder, total_steps=1024)) == weights(whole)
    first, second = (read_state(run.folder)[0]["learner"] for run in (whole, stopped))
    assert first.keys() == second.keys() and all(np.array_equal(first[key], second[key]) for key in first)


def test_an_entropy_weight_that_the_user_sets_stays():
    model = model_of(SelfPlayPPO).learn(512)
    assert model.ent_coef == model.recipe.entropy / 2
    model.ent_coef = 0.3
    assert model.learn(512).ent_coef == 0.3


class Setting(SelfPlayPPO):
    def __init__(self, config):
        super().__init__(config, entropy=0.5)


class Needing(SelfPlayPPO):
    def __init__(self, config, weight):
        super().__init__(config)


@pytest.mark.parametrize(("kind", "complaint"), [(Setting, "can't set entropy"), (Needing, "'weight'")])
def test_an_init_that_a_run_cannot_serve_is_refused(kind, complaint, tmp_path):
    with pytest.raises(InputError, match=complaint):
        train(tmp_path / "run", algorithm=kind)
    assert not (tmp_path / "run").exists()


@pytest.fixture
def recipe(tmp_path, monkeypatch):
    """In a folder with its code, which is not the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (home := Path("study")).mkdir()
    shutil.copy(nets.__file__, home / "beside.py")
    (home / "losses.py").write_text("import sellsword_training as t\nclass Mine(t.SelfPlayPPO): pass\n")
    (home / "mine.toml").write_text(
        'game = "condottiere"\nalgorithm = "losses.py:Mine"\nopponents = ["beside.py:last_legal"]\n'
    )
    yield home / "mine.toml"
    for module in ("beside", "losses"):
        sys.modules.pop(module, None)


def test_a_recipe_finds_code_beside_it_and_its_run_resumes_with_the_class_in_any_form(recipe, monkeypatch):
    folder = sellsword_training.train(recipe, "run", quiet=True, **QUIET).folder.resolve()
    monkeypatch.chdir("/")
    file = folder.parent / "study" / "losses.py"
    forms = [{}, {"algorithm": importlib.import_module("losses").Mine}, {"algorithm": f"{file}:Mine"}]
    for more, form in enumerate(forms, 5):
        run = resume(folder, total_steps=256 * more, **form)
        assert (run.steps, run.recipe.algorithm) == (256 * more, "losses.py:Mine")
    with pytest.raises(InputError, match=r"the algorithm losses\.py:Mine has changed"):
        resume(folder, algorithm=type("Mine", (SelfPlayPPO,), {}))


def test_a_sweep_and_a_model_find_a_network_beside_their_recipe(recipe):
    recipe.write_text('game = "condottiere"\nnetwork = "beside.py:Small"\ntables = 4\n')
    assert is_sweep(recipe, {"network_options.width": [3, 4]})
    assert type(SelfPlayPPO(recipe).network).__name__ == "Small"
