"""The README and the manual are run, not only read."""

import io
import re
import shlex

import pytest

from docs.generate import pages
from sellsword.support.files import read_toml
from sellsword_training.cli import main
from tests.helpers import ROOT, TINY, recipe_of

ALL = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "checkpoints" / "README.md",
    *sorted((ROOT / "docs").glob("*.md")),
]
QUICK = ("architecture.md", "formats.md", "language_models.md")
BLOCK = re.compile(r"```(\w+)\n(.*?)```", re.DOTALL)

# Each recipe keeps its game, network and opponents, but trains for a second or so.
SHORT = {key: value for key, value in TINY.items() if key != "trunk"} | {"tables": 64}


def blocks(page, *languages):
    found = BLOCK.findall((ROOT / page).read_text("utf-8"))
    return [(language, code) for language, code in found if language in languages]


def run_command(line):
    program, *words = shlex.split(line, comments=True)
    if program == "make":
        recipe = re.search(rf"^{words[0]}:.*\n\t(.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1]
        program, *words = recipe.removeprefix("$(BIN)/").split()
        if program != "sellsword":  # It runs these tests, or other checks.
            return
    if program == "sellsword" and "--ray" not in words:
        assert main(words) == 0, line
    else:  # tests/integrations/ installs, and runs the examples and Ray.
        assert "--ray" in words or re.match(r"pip install|python3 -m venv|source |python examples/", line)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=() if page.name in QUICK else pytest.mark.slow)
        for page in ALL
        if blocks(page, "python", "sh")
    ],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_a_reader_can_run_each_page_from_top_to_bottom(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "sellsword_training.recipes.request.read_toml", lambda *file: read_toml(*file) | SHORT
    )
    names = {}
    for language, code in blocks(page, "python", "sh"):
        if language == "python":
            exec(code, names)
            continue
        for line in code.splitlines():
            monkeypatch.setattr("sys.stdin", io.StringIO("1\n"))
            run_command(line)


def test_the_manuals_recipe_is_valid(tmp_path):
    (tmp_path / "recipe.toml").write_text(blocks("docs/training.md", "toml")[0][1])
    assert len(recipe_of(tmp_path / "recipe.toml").table_options(0)) == 3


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
