"""A file as people save it works as the clean one does."""

import json

import pytest

import sellsword
from sellsword import InputError
from sellsword_training.recipe_files import parse_recipe, read_recipe
from tests.helpers import played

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
    recipe = parse_recipe(read_recipe(file)[1], {}, "test")
    assert recipe.total_steps == recipe.spec.parse_options(recipe.options).max_steps == 10**6


def test_a_position_and_a_record(name, saved):
    game = played(name, 9, seed=10**6, max_steps=10**6)
    for read, data in ((sellsword.from_position, game.position()), (sellsword.from_record, game.record())):
        assert read(saved(json.dumps(data, indent=1))).position() == game.position()


def test_a_misspelt_key_gets_a_suggestion(name):
    game = played(name, 3)
    with pytest.raises(InputError, match="Did you mean 'passed'"):
        sellsword.from_position({**game.position(), "pased": []})
    with pytest.raises(InputError, match="Did you mean 'actions'"):
        sellsword.from_record({"game": name, "seed": 0, "action": []})


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("{}".encode("utf-16"), "save it as UTF-8"),
        (b"{,", "line 1"),
        (b'{"seed": 1, "seed": 2}', "given 2 times"),
        (b"[" * 10**5, "JSON"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, content, complaint):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=complaint):
        sellsword.from_record(tmp_path / "file")
