"""The trainer's league: changing it, drawing from it, its log, and resuming with it."""

import shutil
from collections import Counter

import pytest
from stable_baselines3.common.callbacks import BaseCallback

import sellsword
import sellsword_training
from sellsword import InputError, Pool, load_agent
from sellsword_training import Collector, SelfPlayPPO
from sellsword_training.recipes.experiment import RunIdentity
from sellsword_training.storage.run_folder import RunFolder
from tests.helpers import first_legal, recipe_of, write_random_checkpoint
from tests.toy import ROCK_PAPER_SCISSORS
from tests.training.runs import MODEL, QUIET, read_log, train, weights

SHORT = {"num_players": 2, "max_steps": 12}


class Shows(sellsword.BatchAgent):
    def __init__(self, name, chances=None):
        self.name, self.chances = name, chances or {name: 1}

    def act_batch(self, turns, rng):
        hands = [turns.spec.actions.index(hand) for hand in self.chances]
        return rng.choice(hands, len(turns), p=list(self.chances.values()))


class Nth:
    """An agent that can't be imported, since it holds a number."""

    def __init__(self, place):
        self.place = place

    def act(self, turn, rng):
        return turn.legal_actions()[self.place]


def tables_of(collector, policy="random", steps=40):
    """The players of each game that ends."""
    seen = []
    collector.collect(policy, steps, lambda _: seen.extend(one.players for one in collector.endings))
    return seen


def shares_in(tables):
    counts = Counter(name for players in tables for name in players if name != "learner")
    return {name: count / counts.total() for name, count in counts.items()}


@pytest.mark.parametrize("replaces", [False, True])
def test_the_recipes_opponents_leave_at_opponents_until_and_those_that_are_set_stay(name, replaces):
    settings = {"opponents": "random", "opponent_share": 1, "opponents_until": 0.5, **SHORT}
    model, met = SelfPlayPPO({"game": name, **MODEL}, **settings), []
    if replaces:
        model.set_opponents("heuristic")
    model.after_update = lambda: not met.append(bool(model.collector.win_rates))
    model.learn(32 * 8 * 12)
    assert any(met[:6]) and any(met[-3:]) == replaces
    model.set_opponents("heuristic")
    model.learn(32 * 8 * 12)
    assert any(met[-3:])
    assert recipe_of("condottiere-quick").opponents_until < 1
    assert recipe_of("condottiere-quick", opponent_share=1).opponents_until == 1


def test_new_opponents_sit_down_with_each_tables_next_game(name):
    collector = Collector(name, 16, 0, "heuristic", 1, num_players=3, max_steps=10)
    collector.collect("random", 4)
    collector.set_opponents("random")
    tables = [sorted(players) for players in tables_of(collector, steps=16)]
    assert (
        tables == [["heuristic-v0", "heuristic-v0", "learner"]] * 16 + [["learner", "random", "random"]] * 16
    )
    assert [agent.name for agent in collector.opponents.line_up.agents] == ["random"]
    collector.set_opponents([])
    collector.collect("random", 10)
    assert set(tables_of(collector)) == {("learner",) * 3}


def test_opponents_that_are_set_before_the_first_move_play_the_first_games(name):
    collector = Collector(name, 16, 0, **SHORT)
    collector.set_opponents("heuristic", share=1)
    assert shares_in(tables := tables_of(collector, steps=12)) == {"heuristic-v0": 1}
    assert len(tables) == 16 and all("heuristic-v0" in players for players in tables)


@pytest.mark.parametrize("pool", [Pool(["snapshots", "random"], [3, 1]), "pool:snapshots@3,random"])
def test_a_pool_may_weigh_the_snapshots(pool):
    collector = Collector(ROCK_PAPER_SCISSORS, 256, 0)
    collector.set_opponents(pool, 1)
    assert shares_in(tables_of(collector)) == {"random": 1}
    for hand in ("rock", "paper"):
        collector.add_snapshot(Shows(hand))
    assert shares_in(tables_of(collector)[256:]) == pytest.approx(
        {"snapshots": 0.75, "random": 0.25}, abs=0.02
    )


def test_a_recipes_pool_may_weigh_the_snapshots_too(tmp_path):
    run = train(
        tmp_path, opponents="pool:snapshots@3,random", opponent_share=1, total_steps=2048, options=SHORT
    )
    assert {"wins/snapshots", "wins/random"} <= {column for row in read_log(run.folder) for column in row}


@pytest.mark.parametrize(
    ("agents", "share", "complaint"),
    [
        ("random", None, "give share="),
        (None, 1, "empty list"),
        ("nobody", 1, "unknown agent"),
        ("random", 2, "share"),
    ],
)
def test_a_doubtful_league_is_refused_and_changes_nothing(agents, share, complaint):
    collector = Collector("condottiere", 4, 0, "heuristic", 0, **SHORT)
    with pytest.raises(InputError, match=complaint):
        collector.set_opponents(agents, share)
    assert not shares_in(tables_of(collector))


@pytest.mark.parametrize("form", [list, Pool, "snapshots"])
def test_hardest_sends_more_games_to_the_opponent_that_wins_more(form):
    # Against rock they win always, half the time, and never.
    rivals = [Shows("paper"), Shows("either", {"paper": 0.5, "scissors": 0.5}), Shows("scissors")]
    shown = {}
    for sampling in ("even", "hardest"):
        opponents = form if form == "snapshots" else form(rivals)
        collector = Collector(ROCK_PAPER_SCISSORS, 256, 0, opponents, 1, opponent_sampling=sampling)
        for rival in rivals if form == "snapshots" else ():
            collector.add_snapshot(rival)
        seated = Counter()
        for _ in range(30):
            collector.collect(Shows("rock"), 4)
            line_up = collector.opponents.line_up
            seated.update(line_up.agents[index].name for index in line_up.by_seat.max(axis=1))
        shown[sampling] = [seated[rival.name] / seated.total() for rival in rivals]
    assert shown["even"] == pytest.approx([1 / 3] * 3, abs=0.03)
    assert shown["hardest"] == pytest.approx([0.78, 0.2, 0.02], abs=0.04) and shown["hardest"][2] > 0


def test_a_team_gets_more_games_with_the_partner_with_whom_it_loses():
    collector = Collector(
        "samurai_spirit", 64, 0, ["ppo", "random"], 1, opponent_sampling="hardest", num_players=2
    )
    tables = [tables_of(collector, "heuristic", 150) for _ in range(4)][-1]
    assert collector.win_rates["random"] < 0.3 and shares_in(tables)["random"] > 0.85


def test_the_win_rates_and_the_return_are_those_of_the_games():
    collector = Collector(ROCK_PAPER_SCISSORS, 64, 0, [Shows("paper"), Shows("rock"), Shows("scissors")], 1)
    tables = tables_of(collector, Shows("rock"))
    assert collector.win_rates == {"paper": 0, "rock": 0.5, "scissors": 1}
    shares = shares_in(tables)
    assert collector.mean_return == pytest.approx(shares["scissors"] - shares["paper"])


def test_the_return_has_the_extra_rewards_of_a_whole_game():
    collector = Collector("samurai_spirit", 1, 0, as_team=True, shaping=2.0, stage_reward=0.3)
    rewards = 0.0
    while not collector.games:
        rewards += collector.collect("heuristic", 7, lambda _: not collector.games).rewards.sum()
    assert collector.mean_return == pytest.approx(rewards, abs=1e-4) and rewards not in (0, 1)


def test_two_agents_of_one_name_get_a_column_each_and_one_agent_keeps_its_own():
    collector = Collector(
        ROCK_PAPER_SCISSORS, 64, 0, opponents=(first := Shows("x", {"paper": 1})), opponent_share=1
    )
    for agent, rates in ((Shows("x", {"scissors": 1}), {"x #2": 1}), (first, {"x": 0})):
        collector.set_opponents(agent)
        collector.collect(Shows("rock"), 2)
        collector.collect(Shows("rock"), 2)
        assert collector.win_rates == rates


def test_the_learner_may_have_several_seats(name):
    collector = Collector(name, 64, 0, "random", 1, learner_seats=2, num_players=[3, 5] * 32, max_steps=10)
    tables = tables_of(collector, steps=60)
    assert {(len(players), players.count("learner")) for players in tables} == {(3, 2), (5, 2)}
    assert len(set(tables)) == 3 + 10
    with pytest.raises(InputError, match="no seat for a frozen agent at a table of 2"):
        recipe_of({"game": name}, learner_seats=2, mix={"num_players": [2, 4]})
    with pytest.raises(InputError, match="no seat for a frozen agent"):
        Collector(name, 4, 0, "random", learner_seats=3, num_players=3)


def test_a_setting_of_the_league_warns_if_nobody_plays():
    with pytest.warns(UserWarning, match="opponent_sampling can have no effect"):
        recipe_of("samurai_spirit-quick", opponent_sampling="hardest")


@pytest.mark.parametrize("share", [0, 1])
def test_a_budget_may_count_the_learners_decisions_alone(share):
    settings = {"opponents": ["random"] * share, "opponent_share": share, "num_players": 4}
    model = SelfPlayPPO({"game": "condottiere", **MODEL}, count_steps="learner", **settings).learn(2000)
    assert 2000 <= model.steps == model.collector.learner_steps < 2000 + 32
    assert model.collector.steps / model.steps == pytest.approx(4 if share else 1, rel=0.25 * share)


def test_the_log_and_the_callbacks_say_who_played(name, tmp_path):
    class Watching(BaseCallback):
        tables = Counter()  # noqa: RUF012

        def _on_step(self):
            for info, done in zip(self.locals["infos"], self.locals["dones"], strict=True):
                assert ("players" in info) == done
                self.tables.update(info.get("players", ()))
            return True

    opponents = ["heuristic", "snapshots", "population-v0:2"]
    run = run_with(Watching(), tmp_path, game=name, opponents=opponents, opponent_share=0.8)
    names = {"heuristic-v0", "snapshots", "population-v0:2"}
    columns = {column for row in read_log(run.folder) for column in row}
    assert {column for column in columns if column.startswith("wins/")} == {f"wins/{name}" for name in names}
    assert "rollout/return" in columns and Watching.tables.keys() == {"learner", *names}


class Changing(BaseCallback):
    """Changes the league twice in the midst of a rollout, and stops once."""

    def __init__(self, agents, stop_at=None):
        super().__init__()
        self.agents, self.stop_at = agents, stop_at

    def _on_step(self):
        if self.num_timesteps == 320:
            self.model.set_opponents([Pool([self.model.agent(), "snapshots"], [1, 2]), *self.agents], 0.9)
        if self.num_timesteps == 992:
            self.model.set_opponents([self.model.agent(), "heuristic", *self.agents[:1]])
        return self.num_timesteps != self.stop_at


def run_with(callback, folder, resume=False, game="condottiere", **settings):
    recipe = {"game": game, **QUIET, "total_steps": 2048, "options": {"num_players": 3, "max_steps": 14}}
    recipe |= {"opponents": ["random", "snapshots"], "snapshot_every": 256, **settings}
    return sellsword_training.train(recipe, folder, resume, quiet=True, callback=callback)


def without_timings(folder):
    return [{key: row[key] for key in row if "second" not in key} for row in read_log(folder)]


@pytest.mark.parametrize("stop_at", [352, 1024])
@pytest.mark.parametrize("sampling", ["even", "hardest"])
def test_a_run_that_changes_its_opponents_resumes_to_the_same_weights(
    name, checkpoint, sampling, stop_at, tmp_path
):
    def agents():
        class Local(Nth):
            def __init__(self):
                super().__init__(0)

        return [
            Nth(-1),
            Local,
            checkpoint,
            first_legal,
            "population-v0",
            load_agent("ppo", name, greedy=True),
        ]

    settings = {"game": name, "opponent_sampling": sampling, "learner_seats": 2}
    whole = run_with(Changing(agents()), tmp_path / "whole", **settings)
    assert run_with(Changing(agents(), stop_at), tmp_path / "broken", **settings).steps < 2048
    again = agents()
    write_random_checkpoint(checkpoint, sellsword.new_game(name).spec, seed=1)  # The run has its own copy.
    moved = shutil.move(tmp_path / "broken", tmp_path / "moved")
    run_with(Changing(again), moved, resume=True, **settings)
    assert weights(moved) == weights(whole) and without_timings(moved) == without_timings(whole)
    assert weights(run_with(None, tmp_path / "plain", **settings)) != weights(whole)


def test_a_stored_league_needs_no_callback_unless_an_agent_cant_be_imported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "class Last:\n    def act(self, turn, rng):\n        return turn.legal_actions()[{}]\n"
    (tmp_path / "league_of_mine.py").write_text(code.format(-1))
    agents = ["league_of_mine.py:Last"]
    whole = run_with(Changing(agents), "whole")
    run_with(Changing(agents, 1024), "broken")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    sellsword_training.train(tmp_path / "broken", resume=True, quiet=True)
    assert weights(tmp_path / "broken") == weights(tmp_path / whole.folder)

    run_with(Changing([Nth(0)], 1024), "object")
    with pytest.raises(InputError, match=r"was playing Nth, .* holds it in an attribute"):
        sellsword_training.train("object", resume=True, quiet=True)


def test_a_changed_opponent_is_refused_unless_that_is_meant(tmp_path):
    run_with(Changing([Nth(0)], 1024), tmp_path / "changed")
    shutil.copytree(tmp_path / "changed", tmp_path / "same")
    with pytest.raises(InputError, match="the opponent Nth has changed"):
        run_with(Changing([Nth(-1)]), tmp_path / "changed", resume=True)
    for folder, place in (("changed", -1), ("same", 0)):
        callback = Changing([Nth(place)])
        sellsword_training.train(
            tmp_path / folder, resume=True, quiet=True, callback=callback, accept_changes=True
        )
    assert len({RunIdentity(RunFolder(tmp_path / folder)).experiment for folder in ("changed", "same")}) == 2


def test_a_stored_network_that_was_replaced_is_refused(tmp_path):
    run = run_with(Changing([], 1024), tmp_path)
    for file in (run.folder / "opponents").iterdir():
        write_random_checkpoint(file, sellsword.new_game("condottiere").spec)
    with pytest.raises(InputError, match="not the one that this run stored"):
        run_with(Changing([]), tmp_path, resume=True)


def test_setting_the_same_league_again_on_resuming_changes_nothing(checkpoint, name, tmp_path):
    class AtTheStart(Changing):
        def _on_training_start(self):
            self.model.set_opponents(self.agents, 1)

        def _on_step(self):
            return self.num_timesteps != self.stop_at

    agents = [checkpoint, "ppo", first_legal]
    whole = run_with(AtTheStart(agents), tmp_path / "whole", game=name)
    run_with(AtTheStart(agents, 512), tmp_path / "broken", game=name)
    assert weights(run_with(AtTheStart(agents), tmp_path / "broken", True, name)) == weights(whole)
    assert not any("wins/random" in row for row in read_log(whole.folder))


class Stateful(Nth):
    def __init__(self):
        super().__init__(0)


def test_a_callback_that_builds_on_the_league_resumes_exactly(tmp_path):
    unnamed = Nth(-1)

    class Growing(BaseCallback):
        stop_at = None

        def _on_rollout_end(self):
            (copy := self.model.agent()).name = "PPO"  # It is not the shipped agent.
            self.model.set_opponents([*self.model.get_opponents(), copy, Stateful, unnamed], 1)

        def _on_step(self):
            return self.num_timesteps != self.stop_at

    stopping = Growing()
    stopping.stop_at = 768
    whole = run_with(Growing(), tmp_path / "whole", opponent_sampling="hardest")
    run_with(stopping, tmp_path / "broken", opponent_sampling="hardest")
    resumed = run_with(Growing(), tmp_path / "broken", resume=True, opponent_sampling="hardest")
    assert weights(resumed) == weights(whole)
    assert list(resumed.progress.filter(like="wins/Stateful")) == ["wins/Stateful"]


def test_a_pool_may_be_a_snapshot():
    collector = Collector("condottiere", 8, 0, ["snapshots"], 1, pool_snapshots=1, **SHORT)
    for snapshot in ("pool:heuristic,random,ppo", "random"):
        collector.add_snapshot(snapshot)
        assert shares_in(tables_of(collector)) == {"snapshots": 1}
