"""The disk cache, in fresh processes and on a toy game whose rules span two files and a data file."""

import shutil

import pytest

from tests.helpers import ROOT, output_of, run_python, start_python

GAME = """
from dataclasses import replace
import helper
from sellsword.kernel import rule
from toy import TOY

@rule
def set_up(table):
    table.card[0] = helper.first_card()

@rule
def set_up_otherwise(table):
    table.card[0] = 9

SPECS = {"one": replace(TOY, set_up=set_up), "other": replace(TOY, set_up=set_up_otherwise)}
"""
HELPER = """
from pathlib import Path
from sellsword.kernel import lookup, rule
DATA = lookup([int(Path("data.txt").read_text())])

@rule
def first_card():
    return DATA[0] + {bonus}
"""
PLAY = """
import sys, sellsword
from game import SPECS
from sellsword.engine import loops
for name in sys.argv[1:]:
    card = sellsword.new_game(SPECS[name], 0).observation(0).argmax()
    print(card, "cached" if SPECS[name].compiled(loops.deal_one).stats.cache_hits else "compiled")
"""


@pytest.fixture
def project(tmp_path):
    shutil.copy(ROOT / "tests" / "toy.py", tmp_path)
    for file, text in {"game.py": GAME, "helper.py": HELPER.format(bonus=0), "data.txt": "1"}.items():
        (tmp_path / file).write_text(text)
    return {"cwd": tmp_path, "NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}


def test_an_edit_in_any_file_takes_effect_on_the_next_run(project, tmp_path):
    assert run_python("-c", PLAY, "one", **project) == "1 compiled"
    assert run_python("-c", PLAY, "one", **project) == "1 cached"
    (tmp_path / "helper.py").write_text(HELPER.format(bonus=2))
    assert run_python("-c", PLAY, "one", **project) == "3 compiled"
    (tmp_path / "data.txt").write_text("5")
    assert run_python("-c", PLAY, "one", **project) == "7 compiled"


def test_games_of_one_shape_compiled_at_once_by_several_processes_keep_their_own_code(project):
    processes = [start_python("-c", PLAY, name, **project) for name in ("one", "other", "one")]
    assert [output_of(process).split()[0] for process in processes] == ["1", "9", "1"]
    assert run_python("-c", PLAY, "one", "other", **project).splitlines() == ["1 cached", "9 cached"]


def test_a_read_only_install_works_with_or_without_a_home_to_cache_in(project, tmp_path):
    # A file where each cache folder would go stops even root from writing one.
    install = tmp_path / "install"
    shutil.copytree(ROOT / "envs", install, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in list(install.glob("**/")):
        (folder / "__pycache__").touch()
    project |= {"PYTHONPATH": str(install), "NUMBA_CACHE_DIR": ""}
    with_home = {"XDG_CACHE_HOME": str(tmp_path / "home"), "HOME": str(tmp_path / "home")}
    without = dict.fromkeys(with_home, str(tmp_path / "data.txt"))
    assert run_python("-c", PLAY, "one", **project, **without) == "1 compiled"
    assert run_python("-c", PLAY, "one", **project, **with_home) == "1 compiled"
    assert run_python("-c", PLAY, "one", **project, **with_home) == "1 cached"


def test_only_a_person_at_a_terminal_is_told_of_the_wait(project):
    at_terminal = "import sys; sys.stderr.isatty = lambda: True\n" + PLAY
    assert "Compiling" in start_python("-c", at_terminal, "one", **project).communicate()[1]
    assert start_python("-c", at_terminal, "one", **project).communicate()[1] == ""
    assert start_python("-c", PLAY, "other", **project).communicate()[1] == ""
