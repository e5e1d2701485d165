"""Sellsword installed as users do it, in clean environments outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import time
import tomllib

import pytest

from tests.integrations.commands import ROOT, run
from tests.play.visitor import Visitor
from tests.training.runs import paused

PINS = ROOT / "constraints.txt"
CHECKPOINT = "checkpoints/condottiere.ppo-v0.safetensors"
SHORT = ["--set=total_steps=20_000", "--set=tables=64", "--set=eval_games=0", "--set=final_eval_games=40"]
SHORT += ["--set=device=cpu"]
OWN = [f"--set=network={ROOT}/tests/training/nets.py:Remembering", "--set=history=4"]
AS_OPPONENTS = """
import importlib.util, sys, gymnasium, sellsword
assert not importlib.util.find_spec("torch")
env, over = gymnasium.make("sellsword/Condottiere-v0", opponents=sys.argv[1]), False
env.reset(seed=0)
while not over:
    over = env.step(env.action_space.sample())[2]
"""


class Install:
    def __init__(self, folder):
        self.folder = folder
        run(sys.executable, "-m", "venv", folder / "venv")

    def __call__(self, program, *words, **expected):
        return run(self.folder / "venv" / "bin" / program, *words, cwd=self.folder, **expected)

    def add(self, *requirements, pins=PINS):
        self("pip", "install", "--quiet", "--no-compile", "--constraint", pins, *requirements)


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """A repository of the working tree's sources."""
    copy = tmp_path_factory.mktemp("tree")
    for folder in ("envs", "training", "configs", "checkpoints"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ["pyproject.toml", "README.md", ".gitignore", *ROOT.glob("LICENSE*")]:
        shutil.copy(ROOT / file, copy)
    git = [
        "git",
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "commit.gpgsign=false",
    ]
    for words in (["init"], ["add", "."], ["commit", "--no-verify", "--message", "Copy the tree"]):
        run(*git, *words, cwd=copy)
    return copy


@pytest.fixture
def install(tmp_path):
    yield Install(tmp_path)
    shutil.rmtree(tmp_path / "venv")  # Pytest would keep it, and torch is large.


def assert_the_base_install_works(install):
    install("python", "-c", "import importlib.util; assert not importlib.util.find_spec('torch')")
    listing = install("sellsword", "list")
    assert all(name in listing for name in ("condottiere-quick", "sellsword-v0", "ppo-v0"))
    assert '"games": 40' in install("sellsword", "eval", "condottiere", "ppo", "--games=40", "--json")

    for extra, words in [
        ("train", ["train", "condottiere-quick"]),
        ("train", ["train", "condottiere-quick", "--set=seed=0,1"]),
        ("ray", ["eval", "condottiere", "random", "--ray=127.0.0.1:1"]),
    ]:
        error = install("sellsword", *words, status=2)
        assert f"sellsword[{extra}]" in error
        assert "Traceback" not in error


def killed_and_resumed(folder):
    """A run with a network of its own, trained in the tests' environment."""
    with paused(
        3, "train", "condottiere-quick", "--out", folder, *SHORT, *OWN, "--set=save_seconds=0"
    ) as process:
        process.kill()
    run(sys.executable, "-m", "sellsword_training.cli", "train", folder, "--resume")
    return folder


def test_the_wheel_plays_without_torch_and_trains_with_the_extra(tree, install):
    install("pip", "wheel", "--quiet", "--no-deps", tree)
    [wheel] = install.folder.glob("*.whl")
    install.add(wheel)
    assert_the_base_install_works(install)
    assert '"duel"' in install("sellsword", "suite", tree / CHECKPOINT, "--json")

    own_run = killed_and_resumed(install.folder / "own")
    assert "sellsword[onnx]" in install("sellsword", "eval", "condottiere", own_run, status=2)
    install.add(f"{wheel}[onnx]")
    install("python", "-c", AS_OPPONENTS, own_run)

    install.add(f"{wheel}[train]")
    install("sellsword", "train", "condottiere-quick", *SHORT, "--set=opponents=ppo")
    install("sellsword", "eval", "condottiere", "runs/condottiere-quick", "--games=40")


def lowest_versions():
    """Pins at each declared floor, except that torch keeps the tested version."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = project["dependencies"] + project["optional-dependencies"]["train"]
    lowest = dict(re.match(r"([\w-]+)>=([\d.]+)", requirement).groups() for requirement in declared)
    lowest["torch"] = re.search(r"^torch==(.+)", PINS.read_text(), re.MULTILINE)[1]
    return "\n".join(map("==".join, lowest.items()))


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="the lowest versions have no wheels for this Python")
def test_a_git_url_at_the_lowest_declared_versions_keeps_the_contract_and_trains(tree, install):
    pins = install.folder / "lowest.txt"
    pins.write_text(lowest_versions())

    url = f"git+file://localhost{tree}"  # Older versions of pip take no extra with a URL that has no host.
    install.add(url, pins=pins)
    assert_the_base_install_works(install)
    for game in ("condottiere", "samurai_spirit"):
        install("python", "-c", f"import sellsword; sellsword.testing.check_game({game!r}, games=1)")
    assert "file.py:name" in install("sellsword", "eval", "--help")
    assert "Missing argument" in install("sellsword", "eval", "condottiere", status=2)

    install.add(f"sellsword[train] @ {url}", pins=pins)
    install("sellsword", "train", "condottiere-quick", *SHORT)
    install("sellsword", "train", "condottiere-quick", "--out=own", *SHORT, *OWN)
    install("sellsword", "report", "runs/condottiere-quick", "--out=report.html")


def test_the_wheel_plays_in_a_browser_with_the_extra_at_its_lowest_versions(tree, install):
    install("pip", "wheel", "--quiet", "--no-deps", tree)
    [wheel] = install.folder.glob("*.whl")
    install.add(wheel)
    words = ["play", "condottiere", "--players=2", "--seed=0", "--browser", "--no-open"]
    assert "sellsword[web]" in install("sellsword", *words, status=2)

    web = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["web"]
    (install.folder / "lowest.txt").write_text("\n".join(web).replace(">=", "=="))
    install.add(f"{wheel}[web]", pins=install.folder / "lowest.txt")
    outside = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [install.folder / "venv" / "bin" / "sellsword", *words]
    with subprocess.Popen(
        command, cwd=install.folder, env=outside, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            visitor = Visitor(server.stdout.readline().split()[-1])
            assert "A new game" in visitor.send("")[1]
            visitor.begin()
            assert "showTable" in visitor.send("")[1]
            assert (visitor.send("", query="")[0], visitor.send("frame", " " * 20_000)[0]) == (403, 413)
            assert visitor.play(500)["stage"] == "over"
            assert "Try again from here" in visitor.send("review")[1]
            while "markup" not in (findings := visitor.do("findings")[1]):
                time.sleep(0.5)
            assert "Chance of winning" in findings
        finally:
            server.kill()
