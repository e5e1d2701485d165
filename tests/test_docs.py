"""The README and the manual are run, not only read."""

import io
import re
import runpy
import shlex
import sys

import pytest
from werkzeug.serving import BaseWSGIServer

import sellsword
from docs import api
from docs.generate import pages
from sellsword.support.files import read_toml
from sellsword_training.cli import main
from tests.helpers import ROOT, TINY, recipe_of

ALL = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "checkpoints" / "README.md",
    *sorted((ROOT / "docs").glob("[!_]*/*.md")),
]
QUICK = ("architecture.md", "formats.md", "language_model.md")
BLOCK = re.compile(r"```(\w+)\n(.*?)```", re.DOTALL)
RUN = ("python", "sh", "console")

# Each recipe keeps its game, network and opponents, but trains for a second or so.
SHORT = {key: value for key, value in TINY.items() if key != "trunk"} | {"tables": 64}
# So do the commands that don't go by a recipe.
SHORTER = {"sellsword exploit": "--steps 2048 --games 8", "python examples/": "--steps 20000 --games 8"}
# These need the network, other frameworks or a cluster. tests/integrations/ and test_torchrun.py run their like.
ELSEWHERE = re.compile(r"pip install|-m venv|^source |--ray|^torchrun|examples/(train_|chat_model)")


def blocks(page, *languages):
    found = BLOCK.findall((ROOT / page).read_text("utf-8"))
    return [(language, code) for language, code in found if language in languages]


def with_few_games(suite):
    return suite | {"tasks": {name: task | {"games": 1} for name, task in suite["tasks"].items()}}


def run_command(line, monkeypatch):
    if ELSEWHERE.search(line):
        return
    line += "".join(f" {flags}" for start, flags in SHORTER.items() if line.startswith(start))
    program, *words = shlex.split(line.removeprefix(".venv/bin/"), comments=True)
    if program == "make":
        recipe = re.search(rf"^{words[0]}:.*\n\t(.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1]
        program, *words = recipe.removeprefix("$(BIN)/").split()
        if program != "sellsword":  # It runs these tests, or other checks.
            return
    if program == "sellsword":
        assert main(words) == 0, line
    elif words[:2] != ["-m", "pytest"]:
        assert program == "python", line
        monkeypatch.setattr(sys, "argv", words)
        runpy.run_path(words[0], run_name="__main__")


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=() if page.name in QUICK else pytest.mark.slow)
        for page in ALL
        if blocks(page, *RUN)
    ],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_a_reader_can_run_each_page_from_top_to_bottom(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "sellsword_training.recipes.request.read_toml", lambda *file: read_toml(*file) | SHORT
    )
    monkeypatch.setattr(
        "sellsword_training.evaluation.suite.read_toml", lambda *file: with_few_games(read_toml(*file))
    )
    monkeypatch.setattr(BaseWSGIServer, "serve_forever", lambda _: None)  # As if Ctrl-C came at once.
    monkeypatch.setattr("webbrowser.open", lambda _: None)
    names = {}
    for language, code in blocks(page, *RUN):
        if language == "python":
            exec(code, names)
            continue
        for line in filter(None, code.splitlines()):
            monkeypatch.setattr("sys.stdin", io.StringIO("1\n"))
            run_command(line, monkeypatch)


def test_the_manuals_recipe_is_valid(tmp_path):
    (tmp_path / "recipe.toml").write_text(blocks("docs/guides/train.md", "toml")[0][1])
    assert len(recipe_of(tmp_path / "recipe.toml").table_options(0)) == 3


@pytest.mark.slow
def test_the_generated_pages_are_those_of_the_code():
    stale = [page.name for page, text in pages().items() if page.read_text("utf-8") != text]
    assert not stale, "run: python -m docs.generate"


@pytest.mark.parametrize("public", [sellsword.new_game, sellsword.State, sellsword.State.clone])
def test_a_public_name_without_a_docstring_fails_the_build(public, monkeypatch):
    monkeypatch.setattr(public, "__doc__", None)
    with pytest.raises(api.MissingDocstringError, match=public.__qualname__):
        api.page({"sellsword": ("State", "new_game")})


@pytest.mark.parametrize("page", ALL, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
