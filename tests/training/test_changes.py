"""A run never goes on with other code, agents or settings, unless the user says that the change is meant."""

import json
import runpy
import shutil
import sys
from collections import UserDict, UserList
from pathlib import Path

import numpy as np
import pytest
import torch

import sellsword_training
from sellsword import InputError, Pool
from sellsword_training import SelfPlayPPO, exploit, sweep
from sellsword_training.cli import main
from sellsword_training.runs import sweep as sweeps
from sellsword_training.runs.running import run
from tests.helpers import ROOT, recipe_of, run_python
from tests.training.runs import QUIET, contents, resume, train, weights

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:the response failed to reach par")
LOSS = """
import sellsword_training

class Mine(sellsword_training.SelfPlayPPO):
    def loss(self, minibatch):
        return SIGN * super().loss(minibatch)

SIGN = 1
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(
        sweeps, "run_in_processes", lambda at_once, jobs: (one for one in enumerate(map(run, jobs)))
    )


def write_loss(text):
    """As a new process would find it."""
    Path("my_loss.py").write_text(text)
    sys.modules.pop("my_loss", None)
    shutil.rmtree("__pycache__", ignore_errors=True)


def manifest_of(folder):
    return json.loads(Path(folder, "sellsword.json").read_text())


class Nth:
    def __init__(self, choices):
        self.choices = choices

    def act(self, turn, rng):
        return turn.legal_actions()[self.choices[0]]


def with_sign(sign):
    class Variant(SelfPlayPPO):
        def loss(self, minibatch):
            return sign * super().loss(minibatch)

    return Variant


@pytest.mark.parametrize("edit", [("SIGN = 1", "SIGN = -1"), ("SIGN * super", "SIGN + super")])
def test_an_edited_loss_is_refused_until_the_change_is_accepted_and_then_stored(name, edit, capsys):
    write_loss(LOSS)
    train("run", name, algorithm="my_loss.py:Mine")
    write_loss(f"# A comment.\n{LOSS}\nOTHER = 2\n")
    assert resume("run", total_steps=1024).steps == 1024 and not manifest_of("run")["changes"]

    write_loss(LOSS.replace(*edit))
    before, known = contents(Path("run")), manifest_of("run")["identities"]["my_loss.py:Mine"]
    assert main(["train", "run", "--resume"]) == 2 and contents(Path("run")) == before
    assert "the algorithm my_loss.py:Mine has changed" in capsys.readouterr().err
    assert main(["train", "run", "--resume", "--accept-changes"]) == 0
    resume("run", total_steps=1024)
    assert manifest_of("run")["changes"] == [
        {"steps": 1024, "before": {"my_loss.py:Mine": known}, "total_steps": None}
    ]


@pytest.mark.parametrize(
    ("key", "make"),
    [
        ("algorithm", with_sign),
        ("teacher", lambda sign: Nth([min(sign, 0)])),
        ("opponents", lambda sign: Pool(["random", Nth([min(sign, 0)])])),
        (
            "baselines",
            lambda sign: lambda _, masks, rng: (masks * np.arange(1, masks.shape[1] + 1.0) ** sign).argmax(1),
        ),
    ],
)
def test_an_object_that_is_given_again_must_be_the_same(name, key, make):
    settings = {"total_steps": 256, "final_eval_games": 1, "options": {"max_steps": 20}}
    train("run", name, **settings, **{key: make(1)})
    assert resume("run", total_steps=512, **{key: make(1)}).steps == 512
    with pytest.raises(InputError, match="has changed"):
        resume("run", **{key: make(-1)})


def test_an_opponent_with_its_own_random_numbers_outlasts_an_edit_elsewhere_in_its_script():
    def opponent(script):
        Path("script.py").write_text(script)
        return runpy.run_path("script.py")["Noisy"]()

    script = """
import numpy as np
NOISE = 1.0
class Noisy:
    own = np.random.default_rng(0)
    def act(self, turn, rng):
        return turn.legal_actions()[-(self.own.random() < NOISE / 2)]
"""
    train("run", opponents=opponent(script), total_steps=256)
    assert resume("run", opponents=opponent(f"{script}resume = True\n"), total_steps=512).steps == 512
    with pytest.raises(InputError, match="has changed"):
        resume("run", opponents=opponent(script.replace("1.0", "0.5")))


@pytest.mark.parametrize("teacher", ["first", "pool:first,random"])
def test_so_must_a_teachers_file(name, teacher):
    train("first", name, total_steps=256)
    train("run", name, total_steps=256, teacher=teacher)
    resume("first", total_steps=512)
    with pytest.raises(InputError, match=f"the teacher {teacher} has changed"):
        resume("run")


@pytest.mark.slow
def test_a_run_of_format_2_is_refused_by_its_files():
    files = shutil.copytree(ROOT / "tests/releases/dfc0f67", "release")
    with Path(files, "own_network.py").open("a") as file:
        file.write("# Edited.\n")
    line = "import sellsword_training as s\ntry: s.train('files/unfinished/own-code', resume=True)\n"
    assert "has changed" in run_python(
        "-c", f"{line}except ValueError as error: print(error)", cwd=files
    ).replace("have", "has")


@pytest.mark.slow
def test_an_edited_network_neither_resumes_nor_takes_the_old_weights_as_a_start():
    def with_activation(activation):
        class Net(torch.nn.Linear):
            def __init__(self, spec):
                super().__init__(spec.layout.size, len(spec.actions) + 1)

            def forward(self, observations):
                outputs = activation(super().forward(observations))
                return outputs[:, 1:], outputs[:, 0]

        return Net

    settings = {key: value for key, value in QUIET.items() if key != "trunk"} | {"game": "condottiere"}
    sellsword_training.train(settings, "run", quiet=True, network=with_activation(torch.tanh))
    with pytest.raises(InputError, match="the network <Net> has changed"):
        resume("run", network=with_activation(torch.cos))
    with pytest.raises(InputError, match="its code has changed"):
        SelfPlayPPO.load("run", network=with_activation(torch.cos))
    assert SelfPlayPPO.load("run", network=with_activation(torch.tanh)).steps == 1024


def test_accepting_changes_needs_a_run():
    with pytest.raises(InputError, match="give resume as well"):
        sellsword_training.train({"game": "condottiere", **QUIET}, "run", accept_changes=True)


def test_a_best_response_goes_on_only_against_its_own_target(name):
    small = {"tables": 16, "trunk": [4], "device": "cpu", "threads": 1}
    common = {"steps": 64, "games": 2, "out": "run", "quiet": True, "overrides": small, "max_steps": 20}
    exploit(name, Nth([0]), **common)
    assert exploit(name, Nth([0]), resume=True, **common).steps == 64
    with pytest.raises(InputError, match="the opponent Nth has changed"):
        exploit(name, Nth([-1]), resume=True, **common)


def test_a_run_that_is_added_to_a_sweep_has_the_settings_of_the_nearest(name):
    recipe = {"game": name, **QUIET, "total_steps": 256}
    sweep(recipe, "study", quiet=True, seed=[0], entropy=[0.1, 0.2], gamma=0.9)
    with pytest.warns(UserWarning, match=r"its own settings, not the recipe's: trunk = \(16,\), gamma = 0.9"):
        runs = sweep({**recipe, "trunk": [4]}, "study", resume=True, quiet=True, seed=[1], entropy=[0.2])
    runs |= sweep("study", resume=True, quiet=True, seed=[2], entropy=[0.3])
    found = [(one.seed, one.entropy, one.trunk, one.gamma) for one in (run.recipe for run in runs.values())]
    assert found == [(1, 0.2, (16,), 0.9), (2, 0.3, (16,), 0.9)]
    for changes, complaint in [
        ({"entropy": [0.1], "gamma": 0.5}, "started with gamma"),
        ({}, "vary entropy"),
    ]:
        with pytest.raises(InputError, match=complaint):
            sweep("study", resume=True, seed=[3], **changes)


def test_and_the_same_code():
    common = {"config": {"game": "condottiere", **QUIET, "total_steps": 256}, "out": "study", "quiet": True}
    sweep(**common, seed=[0], algorithm=with_sign(1))
    with pytest.raises(InputError, match="the algorithm <Variant> has changed"):
        sweep(**common, resume=True, seed=[1], algorithm=with_sign(-1))


def test_a_run_with_a_pool_as_teacher_resumes_to_the_same_weights(name):
    settings = {"teacher": "pool:random,heuristic", "teacher_until": 1, "total_steps": 512}
    train("unbroken", name, **settings)
    stopped = sellsword_training.train(
        {"game": name, **QUIET, **settings}, "run", quiet=True, callback=lambda *_: False
    )
    assert stopped.steps == 256 and weights(resume("run", total_steps=512).folder) == weights("unbroken")


def test_a_run_goes_on_in_its_own_folder_only():
    train("run", total_steps=256)
    with pytest.raises(InputError, match="leave out --out"):
        sellsword_training.train("run", "other", resume=True)


def test_a_recipes_lists_and_tables_may_be_a_configuration_librarys():
    def settings(listed, table):
        return table(
            game="samurai_spirit",
            trunk=listed([8, 4]),
            opponents=listed(["random", "snapshots"]),
            options=table(num_players=2, samurai=listed(["daisuke", "gorobei"])),
            mix=table(difficulty=listed(["easy", "hard"])),
            curriculum=listed([table(until=0.5, options=table(rules="rulebook"))]),
        )

    assert recipe_of(settings(UserList, UserDict)).plain() == recipe_of(settings(list, dict)).plain()


@pytest.mark.slow
def test_a_sweep_trains_a_game_that_has_no_file():
    cell = (ROOT / "examples/bounty.py").read_text()
    call = f"print(*sellsword_training.sweep({{'game': 'bounty', **{QUIET}}}, 'study', quiet=True, seed=[0]))"
    assert run_python("-c", f"{cell}\nimport sellsword_training\n{call}", cwd=".") == "seed=0"
