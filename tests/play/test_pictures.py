import copy
import os
import re
import subprocess
import sys
from itertools import combinations, islice

import gymnasium
import numpy as np
import pytest

import sellsword
from sellsword.display.help import help_for
from sellsword.display.painting import svg_element
from sellsword.games.condottiere.artwork import outline
from sellsword.games.condottiere.italy import REGION_NAMES, neighbours_of
from sellsword.kernel.canvas import Area, Box, Polygon, Text
from tests.play.games import GAMES, decisions, finished, strip_to_text


@pytest.mark.parametrize("name", GAMES)
def test_a_picture_shows_nothing_hidden(name):
    for game, _ in islice(decisions(name, 1), 0, None, 5):
        for seat in range(game.num_players):
            assert game.canvas(seat).shapes == game.resample(seat, seed=7).canvas(seat).shapes
    assert np.array_equal(game.picture(1), game.resample(1, seed=7).picture(1))


def test_all_hands_are_shown_only_when_asked_for():
    game = sellsword.new_game("condottiere", 0)
    assert not np.array_equal(game.picture(0, all_hands=True), game.resample(0, 7).picture(0, all_hands=True))
    for all_hands in (False, True):
        env = sellsword.env("condottiere", render_mode="rgb_array", render_all_hands=all_hands)
        env.reset(seed=0)
        assert np.array_equal(env.render(), game.picture(game.current_seat, all_hands))


@pytest.mark.parametrize(("name", "seats"), [(GAMES[0], 2), (GAMES[0], 6), (GAMES[1], 2), (GAMES[1], 7)])
def test_pictures_have_one_size_and_hold_every_shape(name, seats):
    last = finished(name, 2, num_players=seats)
    assert (last.picture(0).shape, last.picture(0).dtype) == ((672, 1024, 3), np.uint8)
    for game, _ in islice(decisions(name, 2, num_players=seats), 0, None, 4):
        for shape in game.canvas(0, all_hands=True).shapes:
            if isinstance(shape, Box):
                assert min(shape.area.width, shape.area.height) > 0
                points = [shape.area.at(0, 0), shape.area.at(1, 1)]
            else:
                points = shape.points if isinstance(shape, Polygon) else [shape.at]
            assert all(0 <= x <= 1024 and 0 <= y <= 672 for x, y in points)


def test_between_battles_no_region_is_named():
    words = [
        shape.text
        for shape in sellsword.new_game("condottiere", 0).canvas(0).shapes
        if isinstance(shape, Text)
    ]
    assert "No region is at stake" in words
    assert not any("None" in text for text in words)


def test_regions_touch_on_the_map_exactly_where_they_border():
    for one, other in combinations(REGION_NAMES, 2):
        shared = set(outline(one)) & set(outline(other))
        assert len(shared) == (2 if other in neighbours_of(one) else 0), (one, other)


@pytest.mark.parametrize("name", ["sellsword/Condottiere-v0", "sellsword/SamuraiSpirit-v0"])
def test_record_video(name, tmp_path):
    env = gymnasium.make(name, render_mode="rgb_array", max_steps=12)
    with gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"), lambda episode: True) as env:
        _, info = env.reset(seed=0)
        env.step(info["action_mask"].argmax())
    (video,) = (tmp_path / "videos").glob("*.mp4")
    assert video.stat().st_size > 10_000


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be left without a display")
def test_human_mode_prints_each_step_where_there_is_no_display(monkeypatch, capsys):
    monkeypatch.delenv("DISPLAY", raising=False)
    env = sellsword.env("condottiere", render_mode="human")
    with pytest.warns(UserWarning, match="shown as text"):
        env.reset(seed=0)
    env.step("attack roma")
    printed = capsys.readouterr().out
    assert printed.count("Hand of seat") == 2
    assert "Battle for Roma" in printed


@pytest.mark.skipif(not os.environ.get("DISPLAY"), reason="there is no display: run under xvfb-run")
def test_human_mode_opens_a_window(capsys):
    env = sellsword.env("condottiere", render_mode="human")
    env.reset(seed=0)
    photo = env._renderer.screen._window._photo
    assert photo.get(100, 300) == tuple(env.game.picture(env.game.current_seat)[300, 100])
    assert copy.deepcopy(env).game.record() == env.game.record()
    env.close()
    assert not capsys.readouterr().out


def test_a_game_without_a_drawing_refuses_pictures(monkeypatch):
    strip_to_text(monkeypatch)
    with pytest.raises(sellsword.InputError, match="has no pictures"):
        sellsword.env("condottiere", render_mode="rgb_array")
    assert sellsword.env("condottiere").metadata["render_modes"] == ["ansi", "human"]


def test_importing_loads_no_pillow_and_no_tkinter():
    check = "import sys, sellsword; assert not {'PIL', 'tkinter'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize(("name", "seats"), [(GAMES[0], 2), (GAMES[0], 6), (GAMES[1], 2), (GAMES[1], 7)])
def test_a_narrow_picture_has_the_same_spots_and_each_explains_itself(name, seats):
    for game, _ in islice(decisions(name, 2, num_players=seats), 0, None, 9):
        spec, view = game.spec, game.view(game.current_seat)
        wide, narrow = spec.draw(view, []), spec.draw_narrow(view, [])
        assert [spot[1:5] for _, spot in wide.spots] == [spot[1:5] for _, spot in narrow.spots]
        for _, spot in narrow.spots:
            corners = (
                [spot.outline.at(0, 0), spot.outline.at(1, 1)]
                if isinstance(spot.outline, Area)
                else spot.outline
            )
            assert all(0 <= x <= narrow.width and 0 <= y <= narrow.height for x, y in corners)
            assert set(spot.topics) <= set(help_for(spec, game.options).glossary)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        (GAMES[0], {"num_players": 2, "hand_size": 30}),
        (GAMES[0], {"num_players": 6, "rules": "rulebook"}),
        (GAMES[1], {"num_players": 2, "rules": "rulebook", "difficulty": "heroic", "barricades": 20}),
        (GAMES[1], {"num_players": 7}),
    ],
)
@pytest.mark.parametrize("agent", ["heuristic", "random"])
def test_no_text_of_a_narrow_picture_is_under_9_pixels_at_400(name, options, agent):
    texts = set()
    for step, (game, _) in enumerate(islice(decisions(name, 2, agent, **options), 0, None, 3)):
        views = [game.view(seat) | {"you": 0} for seat in range(game.num_players)]
        canvas = game.spec.draw_narrow(views[0], views if step % 5 == 0 else [])
        texts |= {shape for shape in canvas.shapes if isinstance(shape, Text)}
    scale = (400 - 15) / canvas.width  # A scroll bar takes the rest.
    sizes = [(text.text, float(re.search(r'font-size="(.*?)"', svg_element(text))[1])) for text in texts]
    assert [(text, size) for text, size in sizes if size * scale < 9] == []
