"""A file as people save it works as the clean one does."""

import json
import shlex
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

import sellsword
from sellsword import InputError
from sellsword.support import files, shell
from tests.helpers import played, recipe_of

FORMS = {
    "a BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "an exponent": lambda text: text.replace("1000000", "1e6"),
    "underscores": lambda text: text.replace("1000000", "1_000_000"),
    "quotes": lambda text: text.replace("1000000", '"1000000"'),
}


@pytest.fixture(params=FORMS)
def saved(request, tmp_path):
    def save(text):
        file = tmp_path / "my files 文件" / "名字 1_2.txt"
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(FORMS[request.param](text).encode())
        assert file.read_bytes() != text.encode()
        return file

    return save


def test_a_recipe(saved):
    file = saved('game = "condottiere"\ntotal_steps = 1000000\n\n[options]\nmax_steps = 1000000\n')
    recipe = recipe_of(file)
    assert recipe.total_steps == recipe.spec.parse_options(recipe.options).max_steps == 10**6


def test_a_position_and_a_record(name, saved):
    game = played(name, 9, seed=10**6, max_steps=10**6)
    for read, data in ((sellsword.from_position, game.position()), (sellsword.from_record, game.record())):
        assert read(saved(json.dumps(data, indent=1))).position() == game.position()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32"])
def test_json_that_powershell_redirected(name, encoding, tmp_path):
    game, file = played(name, 9, seed=10**6), tmp_path / "file.json"
    for read, data in ((sellsword.from_position, game.position()), (sellsword.from_record, game.record())):
        file.write_text(json.dumps(data, indent=1).replace("1000000", "1_000_000"), encoding, newline="\r\n")
        assert read(file).position() == game.position()
    file.write_text('["•弱1 1_2"]', encoding)  # In UTF-16, these have the bytes of a quote and of 1_1.
    assert files.read_json(file, "list") == ["•弱1 1_2"]


@pytest.mark.parametrize(("refusals", "content"), [(2, "new"), (99, "old")])
def test_a_file_that_is_open_elsewhere_is_replaced_once_it_is_closed(
    tmp_path, monkeypatch, refusals, content
):
    file, replace, tries = tmp_path / "log.csv", Path.replace, iter(range(refusals, -1, -1))

    def as_on_windows(new, target):
        if next(tries):
            raise PermissionError(13, "Access is denied")
        return replace(new, target)

    file.write_text("old")
    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr("time.sleep", lambda _: None)
    with (
        pytest.raises(OSError, match=r"open in another program.*log\.csv")
        if content == "old"
        else nullcontext()
    ):
        files.write_whole(file, "new")
    assert (file.read_text(), list(tmp_path.iterdir())) == (content, [file])


def test_a_printed_command_is_quoted_for_the_platforms_shell(monkeypatch):
    words = ["replay", r"my games\it's.json"]
    assert shlex.split(shell.command_line(*words)) == words
    monkeypatch.setattr(shell, "os", SimpleNamespace(name="nt"))
    assert shell.command_line(*words) == 'replay "my games\\it\'s.json"'


def test_a_misspelt_key_gets_a_suggestion(name):
    game = played(name, 3)
    with pytest.raises(InputError, match="Did you mean 'passed'"):
        sellsword.from_position({**game.position(), "pased": []})
    with pytest.raises(InputError, match="Did you mean 'actions'"):
        sellsword.from_record({"game": name, "seed": 0, "action": []})


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ('{"é": 1}'.encode("cp1252"), "can't decode byte 0xe9"),
        (b"{,", "line 1"),
        (b'{"seed": 1, "seed": 2}', "given 2 times"),
        (b"[" * 10**5, "JSON"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, content, complaint):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=complaint):
        sellsword.from_record(tmp_path / "file")
