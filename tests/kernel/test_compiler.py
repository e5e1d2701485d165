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
READS_A_CONTEXT_VARIABLE = """
from contextvars import ContextVar
from pathlib import Path
from numba.extending import overload
CARD = ContextVar("card", default=int(Path("data.txt").read_text()))

def first_card(): ...

@overload(first_card)
def compiled():
    card = CARD.get()
    return lambda: card
"""
USES_ALL_OF_NUMBA = """
import functools, numba, numpy as np
from sellsword.kernel.jit.compiler import borrowing_rule, rule

@functools.partial(borrowing_rule, fastmath=True)
def total(values):
    return values.sum()

@rule
def double(number):
    return int(total(np.full(2, float(number))))

@numba.njit
def jitted(number):
    return double(number) + 1

@rule
def first_card():
    card = jitted(3)
    if card > 9:
        raise ValueError("no such card")
    print("dealt", card)
    return card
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


@pytest.mark.slow
def test_an_edit_in_any_file_takes_effect_on_the_next_run(project, tmp_path):
    assert run_python("-c", PLAY, "one", **project) == "1 compiled"
    assert run_python("-c", PLAY, "one", **project) == "1 cached"
    (tmp_path / "helper.py").write_text(HELPER.format(bonus=2))
    assert run_python("-c", PLAY, "one", **project) == "3 compiled"
    (tmp_path / "data.txt").write_text("5")
    assert run_python("-c", PLAY, "one", **project) == "7 compiled"


@pytest.mark.slow
def test_processes_that_start_together_compile_each_game_once_and_keep_them_apart(project):
    processes = [start_python("-c", PLAY, name, **project) for name in ("one", "other", "one")]
    first, other, second = map(output_of, processes)
    assert (sorted([first, second]), other) == (["1 cached", "1 compiled"], "9 compiled")
    assert run_python("-c", PLAY, "one", "other", **project).splitlines() == ["1 cached", "9 cached"]


@pytest.mark.slow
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


@pytest.mark.slow
def test_only_a_person_at_a_terminal_is_told_of_the_wait(project):
    at_terminal = "import sys; sys.stderr.isatty = lambda: True\n" + PLAY
    assert "Compiling" in start_python("-c", at_terminal, "one", **project).communicate()[1]
    assert start_python("-c", at_terminal, "one", **project).communicate()[1] == ""
    assert start_python("-c", PLAY, "other", **project).communicate()[1] == ""


def flip_a_bit_of_the_machine_code(content):
    place = content.index(b"\x7fELF")
    return content[:place] + b"\x7e" + content[place + 1 :]


@pytest.mark.slow
def test_damaged_cache_files_are_compiled_again_and_mended(project, tmp_path):
    assert run_python("-c", PLAY, "one", **project) == "1 compiled"
    for pattern, damage in [
        ("*deal_one*.nbi", lambda content: content[: len(content) // 2]),
        ("*deal_one*.nbc", lambda content: content[: len(content) // 2]),
        ("*deal_one*.nbc", flip_a_bit_of_the_machine_code),
    ]:
        [file] = (tmp_path / "cache").rglob(pattern)
        file.write_bytes(damage(file.read_bytes()))
        assert run_python("-c", PLAY, "one", **project) == "1 compiled"
    assert run_python("-c", PLAY, "one", **project) == "1 cached"


@pytest.mark.slow
def test_a_game_that_is_copied_or_renamed_keeps_its_cache_and_does_not_import_the_old_file(project, tmp_path):
    assert run_python("-c", PLAY, "one", **project) == "1 compiled"
    (tmp_path / "game.py").rename(tmp_path / "final.py")
    renamed = PLAY.replace("from game", "from final")
    assert run_python("-c", renamed, "one", **project) == "1 cached"
    (tmp_path / "game.py").write_text("print('imported')")
    assert run_python("-c", renamed, "one", **project) == "1 cached"


@pytest.mark.slow
def test_a_full_disk_costs_only_a_warning(project):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
    out, err = start_python("-c", full + PLAY, "one", **project).communicate()
    assert out == "1 compiled\n"
    assert err.count("can't be kept for the next run") == 1
    assert run_python("-c", PLAY, "one", **project) == "1 compiled"


@pytest.mark.slow
def test_a_game_that_reaches_a_value_of_an_unknown_kind_plays_and_is_never_cached(project, tmp_path):
    (tmp_path / "helper.py").write_text(READS_A_CONTEXT_VARIABLE)
    for card in "12":
        (tmp_path / "data.txt").write_text(card)
        out, err = start_python("-c", PLAY, "one", **project).communicate()
        assert out == f"{card} compiled\n"
        assert "Toy uses a value of type ContextVar" in err


@pytest.mark.slow
def test_rules_can_allocate_print_raise_and_share_code_with_plain_numba(project, tmp_path):
    (tmp_path / "helper.py").write_text(USES_ALL_OF_NUMBA)
    play = "import helper; print(helper.jitted(5))\n" + PLAY
    for how in ("compiled", "cached"):
        assert run_python("-c", play, "one", **project).splitlines() == ["11", "dealt 7", f"7 {how}"]
    (tmp_path / "helper.py").write_text(USES_ALL_OF_NUMBA.replace("jitted(3)", "jitted(30)"))
    assert "ValueError: no such card" in start_python("-c", PLAY, "one", **project).communicate()[1]
