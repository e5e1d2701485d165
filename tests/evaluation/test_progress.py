import re
from types import SimpleNamespace

import pytest

from sellsword_training import evaluate
from sellsword_training.cli import main
from sellsword_training.evaluation.evaluate import make_match
from sellsword_training.evaluation.playing import dispatch, progress
from tests.helpers import random_legal


@pytest.fixture
def clock(monkeypatch):
    """It stands still unless a test moves it."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    for module in (progress, dispatch):
        monkeypatch.setattr(module, "time", clock)
    return clock


def test_the_time_left_is_known_before_any_game_has_ended(name, clock, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_LONGEST_PAUSE", 5.0)

    class Slow:
        def act(self, turn, rng):
            clock.now += 0.05
            return heuristic.act(turn, rng)

    heuristic = make_match(name, "heuristic", None, None, 1, 0, False, {}).agent
    evaluate(name, Slow(), games=32, num_players=2, progress=True)
    out, err = capsys.readouterr()
    first = re.match(r"\d+% done, 0 of 32 games ended, about (\d+) (s|min) left\n", err)
    assert not out and 0.6 < int(first[1]) * (60 if first[2] == "min" else 1) / (clock.now - 5) < 1.6


def test_each_match_goes_at_its_own_pace_which_kept_games_and_compiling_leave_alone(clock):
    slow, quick = (make_match("condottiere", "random", None, None, 400, 0, False, {}) for _ in range(2))
    shown = progress.Progress([*slow.parts(), *quick.parts()], is_shown=False)
    shown.finished(0, is_kept=True)
    clock.now += 1000
    shown.finished(1)
    assert shown.seconds_left() is None
    clock.now += 100
    shown.finished(2)
    assert shown.seconds_left() == pytest.approx(500)
    clock.now += 1000  # Another agent's code is compiled.
    shown.finished(4)
    assert shown.seconds_left() == pytest.approx(400)
    clock.now += 1
    shown.finished(5)
    assert shown.seconds_left() == pytest.approx(102)


def test_a_library_call_says_nothing_unless_asked(clock, capsys):
    def slow(observations, masks, rng):
        clock.now += 1
        return random_legal(masks, rng)

    evaluate("condottiere", slow, games=4)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("command", ["eval {} random", "compare {} random random", "tournament {} heuristic"])
def test_a_terminal_gets_a_bar_on_standard_error_unless_quiet(command, monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    words = [*command.format("condottiere").split(), "--games", "8", "--json"]
    assert main(words) == 0
    out, err = capsys.readouterr()
    assert "games ended" in err
    assert main([*words, "--quiet"]) == 0 and capsys.readouterr() == (out, "")
