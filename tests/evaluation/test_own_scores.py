"""`report` scores only what is a run's own, and takes for seeds only the runs of one experiment."""

import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn

from sellsword import InputError, new_game
from sellsword_training import SelfPlayPPO, evaluate, exploit, report, score_suite, train
from tests.evaluation.helpers import shorten_suites
from tests.helpers import GAMES, ROOT, TINY, write_random_checkpoint

RELEASES = ROOT / "tests" / "releases"
SMALL = TINY | {"tables": 8, "total_steps": 128, "eval_every": 64, "eval_games": 2, "final_eval_games": 2}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(out, game="condottiere", **settings):
    recipe = {"game": game, "options": {"num_players": 2}, "baselines": ["random"], **SMALL}
    return train(recipe, out, quiet=True, **settings)


def seeds_in(*sources):
    """How many rows each algorithm has."""
    report(sources, scores="scores.npz")
    with np.load("scores.npz") as arrays:
        return {name: len(rows) for name, rows in arrays.items()}


def scores_in(*sources):
    report(sources, scores="scores.csv")
    header, *rows = csv.reader(Path("scores.csv").read_text("utf-8").splitlines())
    return header[1:], {name: [*map(float, rates)] for name, *rates in rows}


def charts_in(*sources):
    """The legend of each chart, by its title."""
    page = report(sources).read_text("utf-8")
    charts = re.findall(r"<h3>([^<]*)</h3>\s*<svg.*?<ul(.*?)</ul>", page, re.DOTALL)
    return {title: re.findall(r"</span>(.*?)</li>", legend) for title, legend in charts}


def saved(file, result):
    Path(file).write_text(result.model_dump_json(), "utf-8")
    return file


def with_loss_times(factor):
    class Variant(SelfPlayPPO):
        def loss(self, minibatch):
            return factor * super().loss(minibatch)

    return Variant


def playing(index):
    return lambda observations, masks, rng: [np.flatnonzero(mask)[index] for mask in masks]


def as_released(folder):
    """Format 2 had no identities."""
    for file in Path(folder).rglob("sellsword.json"):
        manifest = json.loads(file.read_text())
        del manifest["identities"], manifest["changes"]
        file.write_text(json.dumps(manifest | {"format": 2}))


def test_seeds_are_one_algorithm_whatever_does_not_change_what_they_learn(name):
    run("runs/a", name)
    run(
        "runs/b",
        f"{name}-v0",
        seed=1,
        eval_every=128,
        final_eval_games=4,
        save_seconds=5,
        baselines=["random"],
    )
    run("runs/c", name, seed=2, entropy=0.5)
    assert seeds_in("runs") == {"runs/a": 2, "runs/c": 1}
    assert set(map(tuple, charts_in("runs").values())) == {("runs/a, runs/b", "runs/c")}


def test_a_users_result_in_a_run_folder_is_not_the_runs(name):
    own = run("run", name, final_eval_games=20)
    others = {"against" if name == "condottiere" else "teammates": "random"}
    theirs = evaluate(name, "ppo", games=20, num_players=2, **others)
    for file in ("eval-ppo.json", "eval-9.json"):
        saved(f"run/{file}", theirs.model_copy(update={"win_rate": 0.999}))
    assert scores_in("run")[1] == {"run": [one.win_rate for one in own.evaluations]}
    assert "ppo-v2" not in Path("report.html").read_text("utf-8")


def test_a_stopped_run_is_no_finished_seed_and_does_not_cut_their_curve_short(name):
    run("runs/0", name)
    run("runs/1", name, seed=1, callback=lambda *_: False)
    with pytest.warns(UserWarning, match=r"leave out runs/1 \(at 64 of 128 steps\)"):
        assert seeds_in("runs") == {"runs/0": 1}
    assert set(map(tuple, charts_in("runs").values())) == {("runs/0", "runs/1 (at 64 of 128 steps)")}
    train("runs/1", resume=True, quiet=True)
    assert seeds_in("runs") == {"runs/0": 2}


def test_a_run_that_was_made_longer_followed_other_schedules():
    run("runs/0")
    for seed in (1, 2):
        run(f"runs/{seed}", seed=seed, total_steps=64)
        train(f"runs/{seed}", resume=True, quiet=True, total_steps=128)
    assert seeds_in("runs") == {"runs/0": 1, "runs/1": 2}


def test_code_is_known_by_its_hash_and_not_by_its_name():
    for seed, factor in enumerate([1, -1, 1]):
        run(f"runs/{seed}", seed=seed, algorithm=with_loss_times(factor))
    assert seeds_in("runs") == {"runs/0": 2, "runs/1": 1}
    as_released("runs")
    assert seeds_in("runs") == {"runs/0": 1, "runs/1": 1, "runs/2": 1}


@pytest.mark.slow
@pytest.mark.parametrize("role", ["opponents", "teacher"])
def test_agents_are_known_by_their_hashes_and_not_by_their_paths(name, role):
    for seed, (file, weights) in enumerate([("a", 0), ("a", 1), ("b", 0)]):
        agent = write_random_checkpoint(Path(f"{file}.safetensors"), new_game(name).spec, weights)
        run(f"runs/{seed}", name, seed=seed, **{role: agent})
    assert seeds_in("runs") == {"runs/0": 2, "runs/1": 1}
    as_released("runs")
    assert seeds_in("runs") == {"runs/0": 2, "runs/1": 1}


def test_a_run_that_went_on_with_other_code_is_an_experiment_of_its_own():
    run("runs/0", algorithm=with_loss_times(1))
    run("runs/1", seed=1, algorithm=with_loss_times(-1), callback=lambda *_: False)
    run("runs/1", seed=1, algorithm=with_loss_times(1), resume=True, accept_changes=True)
    assert seeds_in("runs") == {"runs/0": 1, "runs/1": 1}


def test_the_seeds_of_a_released_sweep_stay_together_and_apart_from_any_others():
    for seed in (0, 1):
        run(f"study/seed={seed}", seed=seed, algorithm=with_loss_times(1))
    run("alone", seed=2, algorithm=with_loss_times(-1))
    as_released(".")
    Path("study/sweep.json").write_text(json.dumps({"format": 2, "runs": {"seed=0": {}, "seed=1": {}}}))
    assert seeds_in("study", "alone") == {"study": 2, "alone": 1}
    run("study/seed=1", seed=1, algorithm=with_loss_times(1), resume=True)
    assert seeds_in("study", "alone") == {"study": 2, "alone": 1}
    assert seeds_in(shutil.copytree(RELEASES / "1d9a1a1/files/sweep", "first")) == {"first": 2}


def test_a_run_counts_once_however_it_is_given_again(name):
    run("runs/one", name)
    run("runs/same", name)
    shutil.copytree("runs/one", "copy")
    assert seeds_in("runs", Path("runs/one").resolve(), "copy", "runs/one/eval-1.json") == {"runs/one": 1}


def test_a_copy_of_a_released_run_with_unknown_code_counts_once():
    run("one", algorithm=with_loss_times(1))
    as_released("one")
    assert seeds_in("one", shutil.copytree("one", "copy")) == {"one": 1}


def test_two_runs_with_one_seed_are_not_two_seeds():
    run("runs/a")
    run("runs/b", save_seconds=5)
    run("runs/c", seed=1)
    with pytest.raises(InputError, match="runs/a and runs/b have one recipe and one seed"):
        seeds_in("runs")
    assert [*charts_in("runs").values()] == [["runs/a", "runs/b", "runs/c"]]


@pytest.mark.filterwarnings("ignore:the response failed")
def test_a_best_response_is_on_the_page_and_not_in_the_scores(name):
    run("runs/mine", name)
    small = {key: SMALL[key] for key in ("tables", "rollout_steps", "minibatch", "device", "threads")}
    exploit(name, "random", 64, 2, out="runs/response", quiet=True, overrides=small, num_players=2)
    assert seeds_in("runs") == {"runs/mine": 1}
    assert "Exploiting random" in Path("report.html").read_text("utf-8")


@pytest.mark.slow
def test_a_users_network_shares_a_chart_with_ours():
    class Net(nn.Module):
        def __init__(self, spec):
            super().__init__()
            self.policy, self.value = (
                nn.Linear(spec.layout.size, len(spec.actions)),
                nn.Linear(spec.layout.size, 1),
            )

        def forward(self, observations):
            return self.policy(observations), self.value(observations)

    run("runs/ours")
    with pytest.warns(UserWarning, match="trunk can't shape"):
        run("runs/own", network=Net)
    assert [*charts_in("runs").values()] == [["runs/ours", "runs/own"]]


def test_a_chart_is_of_one_table_and_one_baseline():
    run("runs/a", baselines=["heuristic"])
    run("runs/b", baselines=["heuristic-v0"], seed=1)
    run("runs/c", baselines=["heuristic"], num_players=3)
    charts = charts_in("runs")
    assert [*charts.values()] == [["runs/a, runs/b"], ["runs/c"]]
    assert [re.search(r"against heuristic-v0 .*num_players=(\d)", title)[1] for title in charts] == ["2", "3"]


def test_two_baselines_with_one_name_share_neither_a_chart_nor_a_task():
    for seed, index in enumerate([0, -1, 0]):
        run(f"runs/{seed}", seed=seed, baselines=[playing(index)])
    assert [*charts_in("runs").values()] == [["runs/0, runs/2"], ["runs/1"]]
    assert seeds_in("runs/0", "runs/2") == {"runs/0": 2}
    with pytest.raises(InputError, match="gap"):
        seeds_in("runs")
    both = run("both", baselines=[playing(0), playing(-1)], final_eval_games=20)
    assert scores_in("both")[1] == {"both": [one.win_rate for one in both.evaluations]}


def test_a_baseline_that_changed_on_the_way_parts_the_curve_and_not_the_seeds():
    run("runs/0", baselines=[playing(0)])
    run("runs/1", seed=1, baselines=[playing(-1)], callback=lambda *_: False)
    run("runs/1", seed=1, baselines=[playing(0)], resume=True, accept_changes=True)
    assert [*charts_in("runs").values()] == [["runs/0, runs/1"], ["runs/1"]]
    assert seeds_in("runs") == {"runs/0": 2}


def test_one_baseline_at_two_paths_is_one_task(name, checkpoint):
    for seed, file in enumerate([checkpoint, shutil.copy(checkpoint, "moved.safetensors")]):
        run(f"runs/{seed}", name, seed=seed, baselines=[file])
    assert seeds_in("runs") == {"runs/0": 2}


def test_a_result_counts_once_and_so_do_its_deals(name, checkpoint):
    first = saved("first.json", evaluate(name, checkpoint, games=4))
    moved = saved("moved.json", evaluate(name, shutil.copy(checkpoint, "moved.safetensors"), games=4))
    assert [*seeds_in(first, Path(first).resolve(), shutil.copy(first, "copy.json"), moved).values()] == [1]
    assert [*seeds_in(first, saved("other.json", evaluate(name, checkpoint, games=4, seed=1))).values()] == [
        2
    ]
    with pytest.raises(InputError, match="on the same deals"):
        seeds_in(first, saved("more.json", evaluate(name, checkpoint, games=8)))


def test_runs_that_a_callback_steers_otherwise_are_not_seeds_of_one_algorithm(name):
    class Steering(BaseCallback):
        def __init__(self, entropy, log):
            super().__init__()
            self.entropy, self.log = entropy, log

        def _on_step(self):
            self.model.ent_coef = self.entropy
            return True

    for seed, entropy in enumerate([0.1, 0.1, 0.5]):
        run(f"runs/{seed}", name, seed=seed, callback=Steering(entropy, f"{seed}.log"))
    assert seeds_in("runs") == {"runs/0": 2, "runs/2": 1}


def test_two_variants_of_a_users_agent_on_the_same_deals_are_not_two_runs(name):
    def nth(index):
        return lambda observations, masks, rng: [row.nonzero()[0][index] for row in masks]

    files = [saved(f"{index}.json", evaluate(name, nth(index), games=4)) for index in (0, -1)]
    with pytest.raises(InputError, match="give each a name"):
        seeds_in(*files)


def test_a_suites_result_counts_once_wherever_the_checkpoint_lay(checkpoint, monkeypatch):
    shorten_suites(monkeypatch)
    agents = [checkpoint, shutil.copy(checkpoint, "moved.safetensors")]
    files = [saved(f"{at}.json", score_suite(one, "sellsword-text-v0")) for at, one in enumerate(agents)]
    assert [*seeds_in(*files).values()] == [1]


def test_a_network_and_its_lookahead_are_two_algorithms():
    agents = ["ppo-v1", "ppo-v1+lookahead-v0:30"]
    files = [
        saved(f"{at}.json", evaluate(GAMES[0], one, games=1, max_steps=4)) for at, one in enumerate(agents)
    ]
    assert seeds_in(*files) == dict.fromkeys(agents, 1)


def test_the_agents_in_folders_named_by_seed_are_one_algorithm_only_if_their_runs_are():
    runs = [run(f"study/seed={seed}", seed=seed, entropy=seed // 2) for seed in range(3)]
    files = [saved(f"{at}.json", evaluate(GAMES[0], one, games=2)) for at, one in enumerate(runs)]
    assert [*seeds_in(*files).values()] == [2, 1]
