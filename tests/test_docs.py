"""The README and the manual are run, not only read."""

import io
import re
import shlex

import pytest

from docs.generate import pages
from sellsword_training.cli import main
from sellsword_training.recipe import parse_recipe, read_recipe
from tests.helpers import ROOT, TINY, as_flags

RUN = ["README.md", "checkpoints/README.md", "docs/environments.md", "docs/evaluation.md", "docs/formats.md"]
ALL = [ROOT / "README.md", ROOT / "checkpoints" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("code", [code for page in RUN for code in blocks(page, "python")])
def test_each_snippet_runs(code):
    exec(code, {})


def test_each_command_of_the_readme_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO("1\n"))
    makefile = (ROOT / "Makefile").read_text()
    for line in "".join(blocks("README.md", "sh")).splitlines():
        program, *words = shlex.split(line, comments=True)
        if program == "make":
            (recipe,) = re.findall(rf"^{words[0]}: setup\n\t\$\(BIN\)/(.*)", makefile, re.MULTILINE)
            program, *words = recipe.split()
        if program == "sellsword":  # The other program is this test's own runner.
            assert main([*words, *(as_flags(TINY) if words[0] == "train" else [])]) == 0, line
    assert {run.name for run in (tmp_path / "runs").iterdir()} == {"condottiere-quick", "team"}


def test_the_manuals_recipe_is_valid(tmp_path):
    (tmp_path / "recipe.toml").write_text(blocks("docs/training.md", "toml")[0])
    assert len(parse_recipe(read_recipe(tmp_path / "recipe.toml")[1], {}, "manual").table_options(0)) == 3


def test_the_generated_tables_are_those_of_the_code():
    stale = [page.name for page, text in pages().items() if page.read_text("utf-8") != text]
    assert not stale, "run: python -m docs.generate"


@pytest.mark.parametrize("page", ALL, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
