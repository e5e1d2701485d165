import csv
import io
import json
import re

import pytest

import sellsword
from sellsword_training.cli import main
from tests.helpers import TINY, as_flags, run_python
from tests.play.games import add_newer_version


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, code=0):
        assert main([str(word) for word in words]) == code
        out, err = capsys.readouterr()
        return err if code else out

    return run


def test_train_ends_with_win_rates_and_a_line_of_code_that_loads_the_agent(run, name):
    said = run("train", f"{name}-quick", *as_flags(TINY))
    assert re.search(r"wins \d+\.\d% \(.* to .*\)", said)
    scope = {}
    exec(said.splitlines()[-1].strip(), scope)
    assert scope["env"].reset(seed=0)[1]["action_mask"].any()


def test_eval_prints_a_table_for_people_json_for_programs_and_rows_on_request(run):
    words = ["eval", "condottiere", "heuristic", "--against", "random", "--players", 3, "--games", "3e1"]
    table = run(*words, "--option", "rules=rulebook", "--csv", "rows.csv")
    result = json.loads(run(*words, "--option", "rules=rulebook", "--json"))
    assert (result["games"], len(result["win_rate_ci"]), result["options"]["rules"]) == (30, 2, "rulebook")
    assert all(
        part in table
        for part in (f"{result['win_rate']:.1%}", "33.3%", "in seat 2", "sampled", "0 truncated")
    )
    with open("rows.csv") as file:  # noqa: PTH123
        assert sum(float(row["win"]) for row in csv.DictReader(file)) == pytest.approx(
            30 * result["win_rate"]
        )


def test_a_list_option_needs_no_quotes(run):
    words = ["eval", "samurai_spirit", "heuristic", "--with", "random", "--games", 2, "--json"]
    assert json.loads(run(*words, "--option", "samurai=Kyuzo,kanbei"))["options"]["samurai"] == [
        "kyuzo",
        "kanbei",
    ]


def test_results_of_the_other_commands_go_into_a_report(run, tmp_path):
    small = as_flags({key: value for key, value in TINY.items() if key != "total_steps"})
    commands = {
        "tournament.json": ["tournament", "condottiere", "heuristic", "--games", 8],
        "exploit.json": ["exploit", "condottiere", "random", "--steps", 512, "--games", 8, *small],
    }
    for file, words in commands.items():
        (tmp_path / file).write_text(run(*words, "--json"))
    assert "Ratings" in run(*commands["tournament.json"])
    assert "report.html" in run("report", *commands, "runs")
    assert "no bound, as the response failed to reach par" in (tmp_path / "report.html").read_text()
    luckier = json.loads((tmp_path / "exploit.json").read_text()) | {"gain": 0.1}
    (tmp_path / "exploit.json").write_text(json.dumps(luckier))
    run("report", "exploit.json")
    assert "a lower bound on exploitability" in (tmp_path / "report.html").read_text()


def test_list_names_games_agents_and_recipes(run):
    said = run("list")
    assert all(
        word in said for word in ("samurai_spirit", "heuristic-v0", "condottiere-quick", "sellsword-v0")
    )


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("eval chess random", "condottiere, samurai_spirit"),
        ("eval condottiere nobody", "unknown agent"),
        ("eval condottiere random --players 7", "from 2 to 6"),
        ("eval condottiere random --games 0", "games must be from 1"),
        ("eval condottiere random --games lots", "not a whole number"),
        ("eval condottiere random --option seed=1", "unknown key 'seed'"),
        ("eval condottiere random --option rules", "KEY=VALUE"),
        ("eval condottiere random --with random", "--against"),
        ("eval samurai_spirit random --players 1", "Solo play"),
        ("eval condottiere", "Missing argument"),
        ("eval condottiere random --players 2 --option num_players=3", "differ"),
        ("exploit condottiere random --set opponents=heuristic", "can't be set"),
        ("suite heuristic random", "no task is left"),
        ("report ~nobody.json", "no run folder or result at ~nobody.json"),
        ("evaluate", "No such command"),
        ("train condotiere-quick", "Did you mean 'condottiere-quick'"),
        ("train missing.toml", "not a file"),
        ("train condottiere-quick --set totl_steps=5", "Did you mean 'total_steps'"),
        ("train condottiere-quick --resume", "no run to resume"),
        ("suite random --suite v1", "sellsword-v0"),
        ("eval condottiere random --csv games --records games", "can't be both"),
        ("report a.json --out both --scores both", "can't both be"),
        ("report .", "no run folder"),
        ("import-sb3 missing.zip", "not a .zip"),
    ],
)
def test_bad_input_is_one_line_and_exit_code_2_and_writes_nothing(run, tmp_path, command, complaint):
    (line,) = run(*command.split(), code=2).splitlines()
    assert complaint in line and not list(tmp_path.iterdir())


def test_a_failing_agent_leaves_a_record(run, tmp_path):
    (tmp_path / "my_failing_agent.py").write_text("def act(observations, masks, rng): raise KeyError('oops')")
    said = run("eval", "condottiere", "my_failing_agent:act", code=2)
    (record,) = tmp_path.glob("failed-*.json")
    assert "my_failing_agent:act raised KeyError" in said and record.name in said
    assert not sellsword.from_record(record).is_over
    record.write_text("mine")
    again = run("eval", "condottiere", "my_failing_agent:act", code=2)
    assert not eval(again.partition("To reproduce it: ")[2]).is_over and record.read_text() == "mine"


@pytest.mark.slow
def test_without_torch_eval_works_and_train_names_the_extra(tmp_path):
    code = """
import sys
sys.modules["torch"] = None
sys.stderr = sys.stdout
from sellsword_training.cli import main
print(main("eval condottiere random --games 4".split()), main("train condottiere-quick".split()))
"""
    said = run_python("-c", code, cwd=tmp_path)
    assert "sellsword[train]" in said and said.endswith("0 2")


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from sellsword_training.cli import main; main(['--help']); print('numpy' in sys.modules)"
    )
    assert run_python("-c", code).endswith("False")


def test_two_agent_files_of_one_name_are_two_agents(run, tmp_path):
    for folder, body in (("good", "return masks.argmax(axis=1)"), ("bad", "raise KeyError")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "twin.py").write_text(f"def act(observations, masks, rng): {body}")
    said = run("eval", "condottiere", "good/twin.py:act", "--against", "bad/twin.py:act", code=2)
    assert "bad/twin.py:act raised KeyError" in said


def test_an_output_never_replaces_a_file_of_another_kind(run, tmp_path):
    result = run("eval", "condottiere", "random", "--games", 4, "--json")
    (tmp_path / "result.json").write_text(result)
    run("report", "result.json", "--out", "result.json", code=2)
    run("eval", "condottiere", "random", "--csv", "result.json", code=2)
    assert (tmp_path / "result.json").read_text() == result


def test_a_csv_replaces_an_earlier_one_but_not_a_users_own(run, tmp_path):
    for games in (8, 4):
        run("eval", "condottiere", "random", "--games", games, "--csv", "games.csv")
    assert len((tmp_path / "games.csv").read_text().splitlines()) == 5
    (tmp_path / "games.csv").write_text("agent,budget")
    assert "already exists" in run("eval", "condottiere", "random", "--csv", "games.csv", code=2)
    assert (tmp_path / "games.csv").read_text() == "agent,budget"


@pytest.mark.parametrize("place", ["notes/out", "x" * 300], ids=["below a file", "too long"])
@pytest.mark.parametrize(
    "command",
    [
        "eval condottiere fails.py:act --csv {}.csv",
        "eval condottiere fails.py:act --records {}",
        "report missing.json --out {}.html",
        "report missing.json --scores {}.csv",
        "replay missing.json --out {}.gif",
        "play condottiere --against fails.py:act --save {}.json",
    ],
)
def test_an_output_that_cannot_be_written_is_found_before_the_work(run, tmp_path, command, place):
    (tmp_path / "notes").touch()
    (tmp_path / "fails.py").write_text("def act(observations, masks, rng): raise KeyError")
    assert "can't write" in run(*command.format(place).split(), code=2)
    assert {file.name for file in tmp_path.iterdir()} <= {"notes", "fails.py", "__pycache__"}


def test_a_pipe_with_a_narrow_code_page_loses_no_result(checkpoint, name, monkeypatch):
    agent = str(checkpoint.rename(checkpoint.with_name("模型.safetensors")))

    def printed(*flags):
        monkeypatch.setattr(
            "sys.stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
        )
        assert main(["eval", name, agent, "--games", "1", *flags]) == 0
        return pipe.buffer.getvalue()

    assert json.loads(printed("--json"))["agent"]["name"] == agent
    assert b"win rate" in printed()


@pytest.mark.parametrize("length", [20, 60])
def test_a_narrow_terminal_breaks_no_name_and_loses_no_cell(run, checkpoint, name, monkeypatch, length):
    agent = checkpoint.rename(checkpoint.with_name("a-long_name." * (length // 12))).name
    words = ["tournament", name, agent, *["random"] * 5, "--games", 2, "--players", 2]
    wide = run(*words)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "70")
    narrow = re.sub(r"\x1b\[\d+m", "", run(*words))
    assert max(map(len, narrow.splitlines())) <= 70 < max(map(len, wide.splitlines()))
    assert set(narrow.split()) == set(wide.split()) and narrow.count("%") == wide.count("%")


def test_list_shows_each_version(run, name, monkeypatch):
    add_newer_version(monkeypatch, name)
    said = run("list")
    assert f"{name}-v0: " in said and f"{name}-v1, {name}\n" in said and f"{name}-v0, {name}" not in said


def test_results_that_repeat_a_task_each_get_a_row_of_scores(run, tmp_path):
    for seed in (1, 2):
        (tmp_path / f"{seed}.json").write_text(
            run("eval", "condottiere", "random", "--games", 4, "--seed", seed, "--json")
        )
    run("report", "1.json", "2.json", "--scores", "scores.csv")
    assert len((tmp_path / "scores.csv").read_text().splitlines()) == 3


@pytest.mark.slow
def test_ctrl_c_stops_a_long_evaluation():
    code = """
import os, signal, sellsword
from sellsword.agents.search.monte_carlo import SearchAgent
from sellsword_training.cli import main
act = SearchAgent.act_batch
def interrupt_once(*arguments):
    SearchAgent.act_batch = act
    os.kill(os.getpid(), signal.SIGINT)
    return act(*arguments)
sellsword.load_agent("search:1").act(sellsword.new_game("condottiere").turn())
SearchAgent.act_batch = interrupt_once
print(main("eval condottiere search:1e6 --threads 2".split()), flush=True)
os._exit(0)
"""
    assert run_python("-c", code) == "130"
