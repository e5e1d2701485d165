"""An evaluation that goes on from its kept file gives the result of an unbroken one."""

import dataclasses
import io
import json
import runpy
import shutil
from functools import partial

import numpy as np
import pytest

import sellsword
from sellsword import InputError
from sellsword.kernel import rule
from sellsword.seating import behaviour
from sellsword_training import compare, evaluate, score_suite, tournament
from sellsword_training.cli import main
from sellsword_training.evaluation.playing import dispatch
from sellsword_training.evaluation.playing.kept_games import KeptGames
from tests.evaluation.helpers import beside, on_no_cluster, shorten_suites, write_positions
from tests.helpers import played, random_legal, start_python, write_random_checkpoint
from tests.toy import TOY


@pytest.fixture
def keep(tmp_path, monkeypatch):
    monkeypatch.setattr(dispatch, "_REPORT_SECONDS", 0)
    return tmp_path / "kept"


@pytest.fixture
def no_trials(monkeypatch):
    """For tests that count the calls of the games themselves."""
    monkeypatch.setattr(behaviour, "_MOST_MOVES", 0)


class Impatient:
    """A function that presses Ctrl-C at one of its calls. It also makes generators of its own."""

    def __init__(self, stop_at=None):
        self.calls, self.last_call = 0, stop_at

    def __call__(self, observations, masks, rng):
        self.calls += 1
        if self.calls == self.last_call:
            raise KeyboardInterrupt
        return random_legal(masks, rng.spawn(1)[0] if len(masks) % 2 else rng)


@pytest.mark.parametrize("share", [0.1, 0.6])
def test_after_ctrl_c_no_agent_is_asked_again_for_a_move(name, keep, share, no_trials):
    table = {**beside(name, "pool:random,heuristic"), "games": 24, "num_players": 2}
    whole = evaluate(name, unbroken := Impatient(), **table)
    agent = Impatient(stop_at=int(share * unbroken.calls))
    with pytest.raises(KeyboardInterrupt):
        evaluate(name, agent, **table, keep=keep)
    for _ in range(2):
        assert evaluate(name, agent, **table, keep=keep) == whole
        assert agent.calls == unbroken.calls + 1
    assert [file.name for file in keep.parent.iterdir()] == ["kept"]


@pytest.mark.parametrize("command", ["eval", "positions", "compare", "tournament", "suite"])
def test_a_file_that_is_cut_off_anywhere_gives_the_same_result(command, name, checkpoint, keep, monkeypatch):
    shorten_suites(monkeypatch)
    folder = write_positions(keep.with_name("positions"), one=played(name, 9).position())
    small = {"games": 16, "num_players": 2}
    run = {
        "eval": lambda **how: evaluate(name, checkpoint, **beside(name, "search:2"), **small, **how),
        "positions": lambda **how: evaluate(name, checkpoint, positions=folder, games=8, **how),
        "compare": lambda **how: compare(name, checkpoint, "random", **small, **how),
        "tournament": lambda **how: tournament(name, [checkpoint, "heuristic"], **small, **how),
        "suite": lambda **how: score_suite(checkpoint, **how),
    }[command]
    whole = run(threads=1)
    assert run(keep=keep, threads=2) == whole
    for share in (0.9, 0.5, 0.2):
        keep.write_bytes(keep.read_bytes()[: int(share * keep.stat().st_size)])
        assert run(keep=keep, threads=1) == whole


def test_the_command_goes_on_after_a_kill(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mortal.py").write_text(
        "import os\ncalls = []\n"
        "def act(observations, masks, rng):\n"
        "    calls.append(len(masks))\n"
        "    if len(calls) == 2 * 128 + 100 and 'MORTAL' in os.environ: os._exit(9)\n"
        "    return (masks * (1 + rng.random(masks.shape))).argmax(axis=1)\n"
    )
    words = ["eval", "condottiere", "mortal.py:act", "--players", "2", "--games", "16", "--json"]
    killed = start_python("-m", "sellsword_training.cli", *words, "--keep", "kept", cwd=tmp_path, MORTAL="1")
    killed.communicate()
    assert killed.returncode == 9 and len((tmp_path / "kept").read_bytes().splitlines()) > 1
    assert main([*words, "--keep", "kept"]) == 0
    resumed = capsys.readouterr().out
    assert main(words) == 0 and capsys.readouterr().out == resumed


class Counting:
    """Its moves depend on its memory."""

    calls = stop_at = 0

    def reset(self):
        self.turns = 0

    def act(self, turn, rng):
        Counting.calls, self.turns = Counting.calls + 1, self.turns + 1
        if Counting.calls == Counting.stop_at:
            raise KeyboardInterrupt
        return turn.legal_actions()[self.turns % len(turn.legal_actions())]


def test_an_agent_with_a_memory_starts_its_unfinished_games_again(keep, monkeypatch, no_trials):
    monkeypatch.setattr(Counting, "calls", 0)
    whole, calls = evaluate("condottiere", Counting, "random", games=8, num_players=2), Counting.calls
    monkeypatch.setattr(Counting, "stop_at", calls + int(0.6 * calls))
    with pytest.raises(KeyboardInterrupt):
        evaluate("condottiere", Counting, "random", games=8, num_players=2, keep=keep)
    assert evaluate("condottiere", Counting, "random", games=8, num_players=2, keep=keep) == whole
    assert 2 * calls < Counting.calls < 2.5 * calls


def test_a_cluster_goes_on_from_the_file_and_adds_to_it(keep, monkeypatch):
    monkeypatch.setattr(dispatch, "on_cluster", on_no_cluster)
    whole = evaluate("condottiere", "random", games=32, keep=keep, threads=1)
    keep.write_bytes(keep.read_bytes()[: keep.stat().st_size // 2])
    assert evaluate("condottiere", "random", games=32, keep=keep, ray="unused") == whole
    monkeypatch.setattr(dispatch, "Games", None)
    assert evaluate("condottiere", "random", games=32, keep=keep) == whole


def test_records_are_whole_after_a_stop_and_even_after_their_folder_is_deleted(keep, tmp_path, no_trials):
    def records_in(folder, agent, **how):
        evaluate("condottiere", agent, games=8, num_players=2, records=tmp_path / folder, **how)
        return {file.name: file.read_bytes() for file in (tmp_path / folder).iterdir()}

    whole = records_in("whole", unbroken := Impatient())
    with pytest.raises(KeyboardInterrupt):
        records_in("games", Impatient(unbroken.calls // 2), keep=keep)
    assert records_in("games", Impatient(), keep=keep) == whole
    shutil.rmtree(tmp_path / "games")
    assert records_in("games", Impatient(), keep=keep) == whole
    for file, complaint in [(keep, "it has records = "), (tmp_path / "new", "new or empty folder")]:
        with pytest.raises(InputError, match=complaint):
            records_in("whole", Impatient(), keep=file)


def refusal(keep, call):
    before = keep.read_bytes()
    with pytest.raises(InputError) as caught:
        call()
    assert keep.read_bytes() == before
    return str(caught.value)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"seed": 1}, "it has seed = 0, not 1"),
        ({"games": 12}, "it has games = 4, not 12"),
        ({"rules": "rulebook"}, "it has option rules = house, not rulebook"),
        ({"game": "samurai_spirit"}, "it has game = condottiere-v0, not samurai_spirit-v0"),
        ({"agent": "search:2"}, "not by 'search-v0:2'"),
        ({"agent": "heuristic", "against": "random"}, "the agents sat otherwise"),
    ],
)
def test_the_file_of_another_evaluation_is_refused_with_the_difference(keep, change, complaint):
    arguments = {"game": "condottiere", "agent": "random", "games": 4, "keep": keep}
    evaluate(**arguments)
    assert complaint in refusal(keep, lambda: evaluate(**arguments | change))


def test_a_checkpoint_may_move_but_not_change(name, checkpoint, keep):
    whole = evaluate(name, checkpoint, games=4, keep=keep)
    moved = shutil.copy(checkpoint, checkpoint.with_name("moved.safetensors"))
    assert evaluate(name, moved, games=4, keep=keep).rows == tuple(
        {column: str(moved) if cell == str(checkpoint) else cell for column, cell in row.items()}
        for row in whole.rows
    )
    assert "greedy" in refusal(keep, lambda: evaluate(name, checkpoint, games=4, greedy=True, keep=keep))
    write_random_checkpoint(checkpoint, sellsword.new_game(name).spec, seed=1)
    assert "has changed since" in refusal(keep, lambda: evaluate(name, checkpoint, games=4, keep=keep))


def test_lookahead_goes_on_from_the_middle_of_its_games_but_not_with_another_budget(name, keep):
    def run(budget, **how):
        return evaluate(name, f"ppo-v0+lookahead:{budget}", games=8, num_players=2, max_steps=30, **how)

    whole = run(40, keep=keep, threads=1)
    keep.write_bytes(keep.read_bytes()[: int(0.4 * keep.stat().st_size)])
    assert "not by 'ppo-v0+lookahead-v1:41'" in refusal(keep, lambda: run(41, keep=keep))
    moves = len(keep.read_bytes().splitlines())
    assert moves > 10 and run(40, keep=keep) == whole


def test_a_network_that_is_only_in_memory_is_known_by_its_weights(name, checkpoint, keep):
    agent = sellsword.load_agent(checkpoint)
    agent.sha256 = None
    assert evaluate(name, agent, games=4, keep=keep) == evaluate(name, agent, games=4, keep=keep)
    agent.network.policy[0].bias[0] += 1
    assert "has changed since" in refusal(keep, lambda: evaluate(name, agent, games=4, keep=keep))


def sometimes_first(observations, masks, rng, share=0.0):
    return np.where(rng.random(len(masks)) < share, masks.argmax(axis=1), random_legal(masks, rng))


@dataclasses.dataclass
class Nth:
    place: int

    def act(self, turn, rng):
        return turn.legal_actions()[self.place]


@pytest.mark.parametrize(
    "make",
    [
        Nth,
        lambda number: partial(sometimes_first, share=number),
        lambda number: sellsword.Pool([Nth(number)]),
    ],
)
def test_a_users_agent_with_other_settings_is_another_agent(keep, make):
    def run(number):
        return evaluate("condottiere", make(number), games=1, max_steps=9, keep=keep)

    assert run(0) == run(0)
    assert "has changed since" in refusal(keep, lambda: run(-1))


def test_a_users_agent_whose_file_was_edited_is_another_agent(keep, tmp_path):
    def run(choice):
        file = tmp_path / "edited.py"
        file.write_text(f"def act(observations, masks, rng): return {choice}")
        return evaluate("condottiere", runpy.run_path(str(file))["act"], games=1, max_steps=9, keep=keep)

    run("masks.argmax(axis=1)")
    assert "has changed since" in refusal(keep, lambda: run("masks.cumsum(axis=1).argmax(axis=1)"))


@rule
def another_heuristic(table):
    return table.offers[0]


def test_edited_rules_and_positions_are_noticed(keep, tmp_path):
    evaluate(TOY, "random", "random", games=4, keep=keep)
    edited = dataclasses.replace(TOY, heuristic=another_heuristic)
    assert "the rules differ" in refusal(
        keep, lambda: evaluate(edited, "random", "random", games=4, keep=keep)
    )

    def from_step(steps):
        folder = write_positions(tmp_path / "positions", one=played("condottiere", steps).position())
        evaluate("condottiere", "random", games=1, positions=folder, keep=keep)

    keep.unlink()
    from_step(5)
    assert "the positions differ" in refusal(keep, lambda: from_step(6))


def test_a_users_file_a_newer_one_and_a_damaged_one_stay_as_they_are(keep):
    def run():
        return evaluate("condottiere", "random", games=16, keep=keep)

    whole = run()
    heading, first, *rest = keep.read_bytes().splitlines(keepends=True)
    newer = json.dumps(json.loads(heading) | {"format": 3}).encode()
    for lines, complaint in [
        ([b"my notes"], "not a file of kept games"),
        ([whole.model_dump_json().encode()], "not a file of kept games"),
        ([newer], "upgrade"),
        ([heading, first.swapcase(), *rest], "damaged at line 2"),
    ]:
        keep.write_bytes(b"".join(lines))
        assert complaint in refusal(keep, run)
    as_on_windows = b"\xef\xbb\xbf" + b"".join([heading, first, *rest[:3]]).replace(b"\n", b"\r\n")
    for content in (b"", heading[:-1], heading[:60], heading + first + bytes(100), as_on_windows):
        keep.write_bytes(content)
        assert run() == whole == run()


def test_two_evaluations_cannot_share_a_file(keep):
    def intruder(observations, masks, rng):
        evaluate("condottiere", intruder, games=1, keep=keep)
        return np.zeros(len(masks), int)

    with pytest.raises(InputError, match="another evaluation is using"):
        evaluate("condottiere", intruder, games=1, keep=keep)


def test_no_line_follows_one_that_a_full_disk_has_torn():
    class FullOnce(io.BytesIO):
        def write(self, line):
            if self.tell():
                return super().write(line)
            super().write(line[:5])
            raise OSError("the disk is full")

    once = KeptGames(file := FullOnce(), keys=[0]).receipts_for(0).at(0, [])
    for reply in ("first", "second"):
        with pytest.raises(OSError, match="the disk is full"):
            once(str)(reply)
    assert len(file.getvalue()) == 5
