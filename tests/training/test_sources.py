"""The files that a recipe names keep their meaning when a run is resumed."""

import shutil
import sys
from pathlib import Path

import pytest

from sellsword import InputError
from sellsword_training import exploit
from sellsword_training.cli.arguments import key_values
from tests.helpers import ROOT
from tests.training.runs import resume, train, weights

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:the response failed to reach par")

SPY = """
from pathlib import Path

def policy(observations, masks, rng):
    Path(__file__).with_suffix(".seen").touch()
    return masks.argmax(axis=1)
"""


@pytest.fixture(autouse=True)
def go_to(tmp_path, monkeypatch):
    """Call it to go on as a new process would, in another folder."""
    path = [entry for entry in sys.path if entry]

    def go(folder):
        (tmp_path / folder).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / folder)
        monkeypatch.setattr(sys, "path", list(path))
        sys.modules.pop("spy", None)

    go("home")
    return go


@pytest.mark.parametrize("moved", ["nothing", "together", "alone"])
def test_checkpoints_are_found_from_another_folder(moved, go_to):
    train("runs/first")
    train("runs/second", opponents="runs/first", baselines="runs/first/agent.safetensors", opponent_share=1)
    expected = weights(resume(shutil.copytree("runs/second", "runs/copy")).folder)
    go_to("elsewhere")
    train("runs/first", seed=1)  # A stranger of the same name.
    folder = "../home/runs/second"
    if moved == "together":
        folder = Path("../home/runs").rename("archive") / "second"
    elif moved == "alone":
        folder = Path(folder).rename("second")
    assert weights(resume(folder).folder) == expected


def test_a_start_is_found_too_if_the_run_never_saved(go_to):
    train("first")
    expected = weights(train("second", start_from="first").folder)
    for file in Path("second").glob("*.safetensors"):
        file.unlink()
    go_to("elsewhere")
    assert weights(resume("../home/second", total_steps=1024).folder) == expected


@pytest.mark.parametrize("agent", ["spy.py:policy", "spy:policy"])
def test_code_is_found_from_another_folder_and_a_change_to_it_is_refused(agent, go_to):
    Path("spy.py").write_text(SPY)
    train("run", opponents=agent)
    go_to("elsewhere")
    Path("spy.py").write_text(f"{SPY}\n# Another.")
    resume("../home/run")
    assert not Path("spy.seen").exists()
    go_to("home")
    Path("spy.py").write_text(f"{SPY}\n# Mended.")
    assert resume("run", total_steps=2304).steps == 2304
    go_to("home")
    Path("spy.py").write_text(SPY.replace("masks.argmax", "masks.cumsum(axis=1).argmax"))
    with pytest.raises(InputError, match=f"the opponent {agent} has changed"):
        resume("run", total_steps=2560)


def test_a_games_file_is_found_from_another_folder(go_to, monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT)
    train(tmp_path / "run", "examples/bounty.py:bounty")
    go_to("elsewhere")
    assert resume(tmp_path / "run").recipe.game == "examples/bounty.py:bounty"


def test_a_changed_baseline_is_refused_and_a_lost_one_is_named():
    train("first")
    train("second", baselines="first")
    resume("first")
    with pytest.raises(InputError, match="the baseline first has changed"):
        resume("second")
    shutil.rmtree("first")
    with pytest.raises(InputError, match=r"needs first, which was .*home/first/agent\.safetensors"):
        resume("second")


@pytest.mark.parametrize("folder", ["ppo", "snapshots"])
def test_a_path_is_never_a_built_in_agent(folder):
    first = train(folder)
    run = train("second", opponents=Path(folder), baselines=first, start_from=first, final_eval_games=4)
    assert run.recipe.opponents == (f"./{folder}",)
    assert run.evaluations[0].others[0].name == str(first.checkpoint)


def test_exploit_knows_its_target_by_its_weights(go_to):
    common = {
        "games": 4,
        "quiet": True,
        "overrides": {"tables": 32, "trunk": [4], "device": "cpu", "threads": 1},
    }
    train("first")
    exploit("condottiere", "first", 256, out="run", **common)
    go_to("elsewhere")
    assert exploit("condottiere", "../home/first", 512, out="../home/run", resume=True, **common).steps == 512
    with pytest.raises(InputError, match=r"the opponent first/agent\.safetensors has changed"):
        exploit("condottiere", "ppo", 768, out="../home/run", resume=True, **common)
    with pytest.raises(InputError, match="resume needs out"):
        exploit("condottiere", "ppo", resume=True)


def test_the_files_in_a_pool_and_behind_a_lookahead_are_found_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train("rival")
    words = key_values(["opponents=rival+lookahead:2,pool:rival,heuristic@2", "opponent_share=1"])
    run = train("run", **words)
    assert run.recipe.opponents == ("rival+lookahead-v1:2", "pool:rival,heuristic-v0@2")
    monkeypatch.chdir("/")
    assert resume(tmp_path / "run").steps == 2048


def test_a_best_response_does_not_go_on_against_another_budget_of_lookahead(tmp_path):
    asked = {
        "games": 2,
        "quiet": True,
        "out": tmp_path / "run",
        "overrides": {"tables": 8, "trunk": [8]},
        "max_steps": 20,
    }
    exploit("condottiere", "ppo-v0+lookahead:2", 64, **asked)
    assert exploit("condottiere", "ppo-v0+lookahead:2", 128, resume=True, **asked).steps == 128
    with pytest.raises(InputError, match="was started with opponents"):
        exploit("condottiere", "ppo-v0+lookahead:3", 256, resume=True, **asked)
