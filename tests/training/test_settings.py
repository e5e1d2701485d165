"""No setting is silently ignored, or taken for something else."""

import warnings

import pytest
import typer

from sellsword import InputError
from sellsword_training.cli import main
from sellsword_training.cli.arguments import key_values
from sellsword_training.recipes.recipe import Recipe
from sellsword_training.recipes.request import recipe_names
from tests.helpers import as_flags, recipe_of
from tests.training.runs import QUIET

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

MIX = {"mix": {"num_players": [2, 4]}}
EASY = {"curriculum": [{"until": 0.5, "options": {"difficulty": "easy"}}]}
ALWAYS_TWO = {"curriculum": [{"until": 1, "options": {"num_players": 2}}]}


@pytest.mark.parametrize(
    ("written", "changes", "warning"),
    [
        (MIX, {"num_players": 4}, "num_players = 4 holds for the evaluations.* set mix.num_players"),
        (MIX, {"options.num_players": 3}, "mix decides"),
        ({**MIX, "options": {"num_players": 3}}, {}, "mix decides"),
        (EASY, {"difficulty": "hard"}, "the curriculum replaces it"),
        (EASY, {"mix.difficulty": ["hard"]}, "the curriculum replaces mix.difficulty"),
        ({**MIX, **ALWAYS_TWO}, {}, "the curriculum replaces mix.num_players"),
        ({"opponent_share": 0}, {"opponents": "snapshots"}, "opponents never play"),
        ({"opponents": []}, {"opponent_share": 1}, "there are no opponents"),
        ({"eval_games": 0, "final_eval_games": 0}, {"baselines": "random"}, "baselines never play"),
        ({"baselines": ["random", "random"]}, {}, "listed twice"),
    ],
)
def test_a_setting_that_another_one_hides_gets_a_warning(written, changes, warning):
    with pytest.warns(UserWarning, match=warning):
        recipe_of({"game": "samurai_spirit", **written}, **changes)


def test_an_unknown_setting_is_answered_with_all_the_valid_ones():
    with pytest.raises(InputError) as refusal:
        recipe_of("condottiere-quick", lr=0.001)
    assert str(refusal.value).endswith(", ".join(Recipe.model_fields))


def test_the_ordinary_uses_get_none():
    for name in recipe_names():
        recipe_of(name, start_from=None, value_only=False)
    recipe_of({"game": "samurai_spirit", **MIX, **EASY}, **{"num_players": 3, "mix.num_players": [3]})


@pytest.mark.parametrize(
    "pair",
    [
        "entropy=0,05",
        "entropy=0,1",
        "gamma=0,99",
        "learning_rate=2,5e-4",
        "total_steps=10,000",
        "total_steps=2,500",
        "tables=1,024",
        "tables=8,192",
        "max_steps=1,500",
        "trunk=1,024",
        "trunk=[1,024]",
        "seed=1,000,000",
    ],
)
def test_a_comma_inside_a_number_is_refused(pair):
    with pytest.raises(typer.BadParameter, match="comma"):
        key_values([pair])


@pytest.mark.parametrize(
    "pair",
    [
        "seed=0,1,2",
        "seed=1,100",
        "trunk=128,128",
        "trunk=64,128",
        "tables=256,512",
        "entropy=0,0.1",
        "entropy=[0,1]",
    ],
)
def test_a_comma_between_numbers_makes_a_list(pair):
    key, text = pair.split("=")
    assert key_values([pair]) == {key: [float(item) for item in text.strip("[]").split(",")]}


@pytest.mark.parametrize("pair", ["shaping=1,5", "opponent_share=0,1", "tables=16,384"])
def test_a_comma_that_could_be_either_needs_brackets(pair):
    with pytest.raises(typer.BadParameter, match="a list in brackets"):
        key_values([pair])
    assert len(*key_values([pair.replace("=", "=[") + "]"]).values()) == 2


def test_flags_without_effect_say_so(tmp_path, capsys):
    words = ["train", "condottiere-quick", "--out", str(tmp_path), *as_flags(QUIET)]
    warnings.simplefilter("default", UserWarning)  # The command prints them.
    assert main([*words, "--processes", "2", "--set", "trunk=8"]) == 0
    assert main(["train", str(tmp_path), "--resume", "--set", "total_steps=256"]) == 0
    said = capsys.readouterr().err
    assert all(text in said for text in ("--processes has no effect", "trunk is given twice", "no further"))
