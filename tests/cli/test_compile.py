"""`sellsword compile`, on the example game with a heuristic added."""

import re
import shutil

import pytest

from sellsword_training.cli import main
from tests.helpers import ROOT, TINY, run_python, start_python

GAME = "game.py:bounty"
COMPILE = ["-m", "sellsword_training.cli", "compile"]
HEURISTIC = "heuristic=lambda table: kernel.offer_at(table, 0)"
USE = f"""
import gymnasium, sellsword, sellsword_training
from numba.core import event
from sellsword_training.cli import main

with event.install_recorder("numba:compile") as compiled:
    sellsword_training.train("recipe.toml", "run", **{TINY}, opponents=["heuristic"], opponent_share=0.5)
    for agent in ("run", "search:5", "heuristic", "random"):
        assert main(["eval", "{GAME}", agent, "--against", "run", "--games", "200"]) == 0
        envs = gymnasium.make_vec("sellsword/Bounty-v0", 300, opponents=agent)
        envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(axis=1))
    sellsword.testing.check_game("bounty", games=1)
print("compiled:", *{{started.data["dispatcher"].py_func.__qualname__ for _, started in compiled.buffer}})
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    source = (ROOT / "examples" / "bounty.py").read_text()
    (folder / "game.py").write_text(source.replace("apply=apply,", f"apply=apply, {HEURISTIC},"))
    (folder / "recipe.toml").write_text(f'format = 1\ngame = "{GAME}"\n')
    project = {"cwd": folder, "NUMBA_CACHE_DIR": str(folder / "cache")}
    assert run_python(*COMPILE, GAME, **project).startswith("bounty-v0 is compiled")
    return project


@pytest.mark.slow
def test_every_entry_in_the_source_is_compiled(project):
    source = "".join(
        file.read_text() for folder in ("envs", "training") for file in (ROOT / folder).rglob("*.py")
    )
    passed = set(re.findall(r"\.(?:compiled|run)\(\s*(?:\w+\.)?(\w+)[,)]", source))
    entries = passed & set(re.findall(r"^def (\w+)", source, re.MULTILINE))
    files = (project["cwd"] / "cache").rglob("*.nbi")
    assert {re.match(r"\w+\.(\w+)_[0-9a-f]{16}-", file.name)[1] for file in files} == entries


@pytest.mark.slow
def test_a_fresh_process_then_compiles_nothing(project):
    assert run_python("-c", USE, **project).splitlines()[-1] == "compiled:"


@pytest.mark.slow
def test_it_fails_if_the_code_can_not_be_kept(project, tmp_path):
    shutil.copy(project["cwd"] / "game.py", tmp_path)
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    code = f"{full}\nfrom sellsword_training.cli import main; print(main(['compile', '{GAME}']))"
    out, err = start_python("-c", code, cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache")).communicate()
    assert out == "1\n"
    assert err.startswith("sellsword: error: compiled code can't be kept")


def test_it_takes_a_built_in_game(name, capsys):
    assert main(["compile", name]) == 0
    assert capsys.readouterr().out.startswith(f"{name}-v0 is compiled")
