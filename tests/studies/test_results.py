"""Results print as their commands do, show in a notebook, and go to pandas. Other objects explain themselves."""

import inspect
import io
import pydoc
import re

import gymnasium
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import sellsword
import sellsword_training as training
from sellsword_training.cli import main
from sellsword_training.evaluation.results import read_result
from sellsword_training.recipes.recipe import Recipe
from tests.evaluation.helpers import shorten_suites
from tests.helpers import GYM_IDS, ROOT, first_legal, played, recipe_of, run_python
from tests.toy import TOY

HOSTILE = "<img src=x onerror=alert(1)> $x$ [bold]"
STORED = sorted(ROOT.glob("tests/releases/*/files/results/*.json"))


@pytest.mark.parametrize(
    ("words", "call"),
    [
        (["eval", "ppo"], lambda name, **table: training.evaluate(name, "ppo", **table)),
        (
            ["compare", "ppo", "random"],
            lambda name, **table: training.compare(name, "ppo", "random", **table),
        ),
        (
            ["tournament", "ppo", "random"],
            lambda name, **table: training.tournament(name, ["ppo", "random"], **table),
        ),
    ],
)
def test_a_result_prints_as_its_command_does(name, words, call, capsys):
    assert main([words[0], name, *words[1:], "--games=8", "--players=2", "--quiet"]) == 0
    printed = capsys.readouterr().out
    print(call(name, games=8, num_players=2))
    assert capsys.readouterr().out == printed


@pytest.mark.parametrize("file", STORED, ids=lambda file: f"{file.parts[-4]}-{file.stem}")
def test_every_stored_result_has_every_form(file):
    result = read_result(file)
    frame = result.to_frame()
    assert len(frame) and frame.filter(like="win_rate").notna().all(axis=None)
    assert len(repr(result)) < 200 and "\n" not in repr(result)
    assert type(result) is getattr(training, type(result).__name__)
    assert result._repr_html_().count("<table>") == len(result.tables())


def test_the_frames_have_the_results_figures(name, monkeypatch):
    table = {"games": 12, "num_players": 2}
    both = training.compare(name, "ppo", "heuristic", **table)
    [row], [pair] = both.a.to_frame().itertuples(), both.to_frame().itertuples()
    assert (row.agent, row.games, row.num_players) == ("ppo-v2", 12, 2)
    assert (row.win_rate, (row.win_rate_low, row.win_rate_high)) == (both.a.win_rate, both.a.win_rate_ci)
    assert (pair.difference, pair.difference_high) == (both.difference, both.difference_ci[1])

    result = training.tournament(name, {"b": "ppo", "a": "random"}, against=["heuristic", "random"], **table)
    matrix = result.to_frame().pivot(index="agent", columns="others", values="win_rate")
    assert np.array_equal(matrix.loc[["b", "a"]], result.win_rates)

    shorten_suites(monkeypatch)
    suite = training.score_suite("random")
    assert suite.to_frame().win_rate.mean() == pytest.approx(suite.mean_win_rate)
    assert list(suite.to_frame().task) == list(suite.tasks)


def test_stacked_frames_keep_every_setting():
    results = [training.evaluate("condottiere", "random", games=4, hand_size=size) for size in (8, 10)]
    results += [training.evaluate("condottiere", "ppo", games=4, greedy=True, deck={"bishop": 0})]
    stacked = pd.concat(one.to_frame() for one in results)
    assert list(stacked.groupby(["hand_size", "deck", "play", "others"]).size()) == [1, 1, 1]


def test_a_review_has_a_row_for_each_move(tmp_path):
    training.evaluate("condottiere", "random", games=2, num_players=2, max_steps=4, records=tmp_path)
    result = training.review(tmp_path, budget=300)
    moves = [move for game in result.games.values() for move in game.moves]
    assert list(result.to_frame().cost_high) == [move.cost_ci[1] for move in moves]
    assert set(result.to_frame().player) == {"random", "heuristic-v0"}
    assert repr(result) == "<FolderReview: 2 games of condottiere-v0>" and "Review of" in str(result)


def test_users_text_stays_text_in_a_notebook(name):
    agent = sellsword.load_agent(first_legal)
    agent.name = HOSTILE
    table = {"games": 2, "num_players": 2, "max_steps": 5}
    for result in (
        training.evaluate(name, agent, **table),
        training.tournament(name, {HOSTILE: "random", "b": agent}, **table),
        training.tournament(name, ["random"], against=[agent], **table),
    ):
        page = result._repr_html_()
        assert "<img" not in page and "&lt;img" in page and HOSTILE in str(result)
        assert page.index("mathjax_ignore") < page.index("$x$")


def test_a_table_shows_its_picture_and_a_turn_no_hidden_card(name):
    game = played(name, 20)
    seat, shown = game.current_seat, lambda thing: np.array(Image.open(io.BytesIO(thing._repr_png_())))
    assert np.array_equal(shown(game), game.picture(seat, all_hands=True))
    assert np.array_equal(shown(game.turn()), game.picture(seat))
    assert game.resample(seat, 5).turn()._repr_png_() == game.turn()._repr_png_()
    assert sellsword.new_game(TOY)._repr_png_() is None


def test_public_objects_have_a_short_repr(name):
    batch, agent = sellsword.Batch(name, 3), sellsword.load_agent("population-v0", name)
    things = [
        *(
            batch,
            batch.turns(),
            batch.game(0),
            batch.game(0).turn(),
            agent,
            sellsword.Pool(agent.parts() * 5),
        ),
        *(sellsword.env(name), sellsword.parallel_env(name), gymnasium.make(GYM_IDS[name]).unwrapped),
        *(training.Collector(name, 2), training.SB3VecEnv(name, 2), sellsword.TextAgent(print)),
        recipe_of({"game": name}, seed=3),
    ]
    for shown in map(repr, things):
        assert len(shown) < 100 and " at 0x" not in shown, shown


def test_help_lists_the_settings_and_the_options():
    settings, options = Recipe.model_fields, ("num_players", "rules", "difficulty", "hand_size")
    for function, keys in (
        (training.train, settings),
        (training.evaluate, options),
        (sellsword.env, options),
    ):
        shown = pydoc.render_doc(function, renderer=pydoc.plaintext)
        assert all(re.search(rf"- {key}[=:]", shown) for key in keys)


@pytest.mark.parametrize("package", [sellsword, training])
def test_every_signature_fits_on_a_screen(package):
    for thing in (getattr(package, name) for name in package.__all__):
        if inspect.isfunction(thing) or (inspect.isclass(thing) and "__init__" in vars(thing)):
            assert len(str(inspect.signature(thing))) < 20 * 80, thing


def test_neither_the_environments_nor_printing_a_result_import_pandas():
    program = "import sys, sellsword_training as t; str(t.evaluate('condottiere', 'random', games=1))"
    assert run_python("-c", f"{program}; print('pandas' in sys.modules)") == "False"
