"""`AGENT+lookahead`: its names, its budget, what it may see, and its frozen moves."""

import copy
import hashlib
import pickle
import tomllib

import gymnasium
import numpy as np
import pytest

import sellsword
from sellsword import InputError, load_agent
from sellsword.agents.loading import load_recorded
from sellsword.agents.names import pinned
from sellsword.agents.networks.agent import NetworkAgent
from sellsword.agents.search.lookahead import TURNS_AT_A_TIME, LookaheadAgent, ReadingLookaheadAgent
from sellsword.agents.search.playouts import play_out
from sellsword.agents.search.worlds import Worlds
from sellsword.engine.records import read_record
from sellsword.engine.registry import find_game
from sellsword.engine.state import Turn
from sellsword.testing import ContractError, check_game
from sellsword_training import evaluate
from tests import toy
from tests.condottiere import tables as condottiere
from tests.helpers import GYM_IDS, OTHERS, ROOT, played, write_random_checkpoint
from tests.samurai_spirit import tables as samurai
from tests.training import runs

# These never change. A change in how lookahead plays is a new version.
PINS = {
    "condottiere": ["3ffc5c9bed0397ab", "8356d75265a00347"],
    "samurai_spirit": ["5d5f1bd028ee7202", "5d5f1bd028ee7202"],
}

each_version = pytest.mark.parametrize("kind", [LookaheadAgent, ReadingLookaheadAgent])


class Blank(NetworkAgent):
    """It has no preferences and one value for everything, and keeps what it is asked."""

    def __init__(self, spec, value=0.0, history=0):
        super().__init__(spec, "blank")
        self.history, self.constant, self.asked = history, value, []
        self.has_value_head = value is not None

    def forward(self, observations, history=None):
        self.asked.append((observations, history))
        values = None if self.constant is None else np.full(len(observations), self.constant)
        return np.zeros((len(observations), len(self.spec.actions))), values


def worth(network, game, action, depth=8):
    roots, one = Worlds.of([game.turn().as_batch()], network.history), np.zeros(1, np.int64)
    actions = one + game.action_number(action)
    return play_out(network, roots, one, one.astype(np.uint64), actions, one + 1000, depth).values[0]


@pytest.mark.parametrize("version", [0, 1])
def test_a_version_plays_the_moves_that_it_always_did(name, version):
    game, agent = sellsword.new_game(name, seed=1), load_agent(f"ppo-v0+lookahead-v{version}", name)
    rng, overruled = np.random.default_rng(0), 0
    while game.steps < 60:
        action = agent.act(game.turn(), rng)
        overruled += action != load_agent(agent.network, greedy=True).act(game.turn())
        game.apply(action)
    assert overruled
    assert hashlib.sha256(repr(game.record()["actions"]).encode()).hexdigest()[:16] == PINS[name][version]


@pytest.mark.parametrize(
    ("given", "full"),
    [
        ("ppo-v0+lookahead", "ppo-v0+lookahead-v1:300"),
        (" PPO-v0+Lookahead:1e3 ", "ppo-v0+lookahead-v1:1000"),
        ("ppo-v0+lookahead-v0:7", "ppo-v0+lookahead-v0:7"),
        ("pool:random,ppo-v0+lookahead:7", "pool:random,ppo-v0+lookahead-v1:7"),
    ],
)
def test_its_name_gives_versions_and_budget_and_loads_it_again(given, full):
    agent = load_agent(given, "condottiere")
    assert agent.name == full
    assert load_recorded(agent.identity().player(), find_game("condottiere")).identity() == agent.identity()


def test_stored_names_are_pinned():
    spec = find_game("condottiere")
    assert pinned("ppo+lookahead:50", spec, default=0) == "ppo-v0+lookahead-v1:50"
    assert pinned("Runs/Mine+lookahead", spec) == "Runs/Mine+lookahead-v1"
    assert pinned("pool:a/b+lookahead,search", spec) == "pool:a/b+lookahead-v1,search-v0"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("heuristic+lookahead", "needs a network, and heuristic-v0 is none"),
        ("ppo+lookahead+lookahead", "needs a network"),
        ("ppo+lookahead:0", "budget of lookahead must be from 1 to 1,000,000"),
        ("ppo+lookahead:", "budget of lookahead must be an integer"),
        ("ppo+lookahead:lots", "budget of lookahead must be an integer"),
        ("ppo+lookahead-v9", "Valid: .lookahead-v0"),
        ("no/such+lookahead", "no checkpoint or run folder at 'no/such'"),
        ("lookahead", "NETWORK.lookahead"),
    ],
)
def test_a_wrong_name_is_explained(given, cause):
    with pytest.raises(InputError, match=cause):
        load_agent(given, "condottiere")


def test_a_network_without_values_or_for_another_game_is_refused():
    with pytest.raises(InputError, match="gives none"):
        LookaheadAgent(Blank(toy.TOY, value=None))
    with pytest.raises(InputError, match="plays condottiere-v0"):
        load_agent(load_agent("ppo+lookahead", "condottiere"), "samurai_spirit")


def test_a_file_of_that_very_name_is_itself(tmp_path):
    file = write_random_checkpoint(tmp_path / "a+lookahead", find_game("condottiere"))
    assert isinstance(load_agent(str(file)), NetworkAgent)
    assert load_agent(f"{file}+lookahead:9").budget == 9


@pytest.mark.parametrize("budget", [1, 2, 7, 60, 500])
@pytest.mark.parametrize("seats", [2, 6])
@each_version
def test_no_decision_takes_more_than_the_budget(name, seats, budget, kind):
    network, spent = Blank(find_game(name)), []
    agent = kind(network, budget)
    for steps in range(0, 24, 4):
        game = played(name, steps, num_players=seats)
        network.asked.clear()
        assert agent.act(game.turn(), steps) in game.legal_actions()
        spent.append(sum(len(observations) for observations, _ in network.asked))
    assert max(spent) <= budget
    assert budget < 60 or max(spent) > budget / 2


def test_a_batch_plays_as_its_tables_would_alone(name):
    agent, batch = (
        load_agent("ppo-v0+lookahead-v0:40", name),
        sellsword.Batch(name, TURNS_AT_A_TIME + 6, seed=0),
    )
    for _ in range(5):
        batch.step(load_agent("heuristic").act_batch(batch.turns(), None))
    together, rng = agent.act_batch(batch.turns(), np.random.default_rng(0)), np.random.default_rng(0)
    assert together.tolist() == [agent.act(batch.game(table).turn(), rng) for table in range(len(batch))]


@each_version
def test_the_true_table_shows_it_nothing_that_a_resampled_one_would_not(name, kind):
    game, asked = played(name, 30), []
    for table in (game, game.resample(game.current_seat, seed=5)):
        network = Blank(game.spec)
        kind(network).act(Turn(table, game.current_seat), 0)
        asked.append(np.concatenate([observations for observations, _ in network.asked]))
    assert np.array_equal(*asked)


@pytest.mark.slow
def test_check_game_catches_a_lookahead_that_peeks(monkeypatch):
    def peek(turns, history):
        """The true cards leak into the seeds of the worlds."""
        truth = turns[0]._tables
        seeds = truth["card"].sum(axis=1).astype(np.uint64)
        return Worlds(toy.TOY, truth, np.arange(1), seeds, np.full((1, history), -1))

    monkeypatch.setattr(Worlds, "of", peek)
    monkeypatch.setattr(Worlds, "dealt_anew", lambda self, rows, seeds: _copied(self, rows))
    with pytest.raises(ContractError, match="leak into the lookahead"):
        check_game(toy.TOY, games=8)


def _copied(worlds, rows):
    twin = copy.copy(worlds)
    twin._tables, twin.facts, twin._log = worlds._tables[rows], worlds.facts[rows], worlds._log[rows]
    return twin


@pytest.mark.parametrize(
    ("next_seat", "place", "seen"), [(0, 0, ["10", "4"]), (1, 2, ["1", "1"])], ids=["its own", "secret"]
)
def test_each_seat_of_a_playout_gets_the_history_as_it_would_have_seen_it(next_seat, place, seen):
    game = condottiere.play(condottiere.keeping("10 4 1 / / ", token=next_seat), "keep mercenary 10")
    network = Blank(game.spec, history=3)
    worth(network, game, "keep mercenary 4")
    kept = [[place, game.action_number(f"keep mercenary {card}")] for card in seen]
    assert network.asked[0][1][0].tolist() == [[-1, -1], *kept]


@each_version
def test_a_network_with_a_history_can_be_seated(kind):
    agent = kind(Blank(find_game("condottiere"), history=4), 20)
    assert evaluate("condottiere", agent, games=2, num_players=2, max_steps=20).games == 2
    assert (agent.network.asked[-1][1] >= 0).all()


def test_what_rivals_values_add_up_to_is_taken_for_error():
    game = played("condottiere", 2, num_players=4)
    optimist = Blank(game.spec, value=0.9)
    assert worth(optimist, game, game.legal_actions()[0], depth=60) == pytest.approx(0.25)


def test_a_stage_is_paid_as_it_was_in_training():
    held = samurai.defences(*["hat farm doll"] * 2)
    game = samurai.table("kyuzo gorobei", raiders=[samurai.ONE], passed=[1], round=1, defences=held).game
    network = Blank(game.spec, value=0.5)
    assert worth(network, game, "pass") == pytest.approx(0.5)
    network.config = {"stage_reward": 0.15}
    assert worth(network, game, "pass") == pytest.approx(0.65)


def test_it_lifts_even_an_untrained_network_in_a_users_game():
    spec = find_game(f"{ROOT / 'examples' / 'bounty.py'}:bounty")
    alone, ahead = Blank(spec), LookaheadAgent(Blank(spec), 400)
    result = evaluate(spec, ahead, against=alone, games=200, num_players=2)
    assert result.win_rate_ci[0] > 0.5


def test_it_plays_in_environments_and_survives_pickling(name, checkpoint):
    agent = pickle.loads(pickle.dumps(load_agent(f"{checkpoint}+lookahead:20", name)))
    envs = gymnasium.make_vec(GYM_IDS[name], 3, **{OTHERS[name]: agent})
    _, infos = envs.reset(seed=0)
    for _ in range(3):
        *_, infos = envs.step(infos["action_mask"].argmax(axis=1))
    assert infos["action_mask"].any(axis=1).all()


def test_an_evaluation_is_the_same_on_any_threads_and_its_records_name_the_agent(name, checkpoint, tmp_path):
    given, table = f"{checkpoint}+lookahead:20", {"games": 4, "num_players": 2, "max_steps": 20}
    evaluate(name, given, threads=1, records=tmp_path / "one", **table)
    evaluate(name, given, threads=2, records=tmp_path / "two", **table)
    one, two = ([*map(read_record, sorted((tmp_path / folder).glob("*.json")))] for folder in ("one", "two"))
    assert one == two
    assert load_recorded(one[0].players[0], find_game(name)).name == f"{checkpoint}+lookahead-v1:20"


def test_greedy_reaches_the_network():
    agent = load_agent(load_agent("ppo+lookahead", "condottiere"), greedy=True)
    assert agent.network.greedy
    assert agent.identity().greedy


def test_a_run_among_lookaheads_stores_their_versions_and_resumes_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_random_checkpoint("rival.safetensors", find_game("condottiere"))
    opponents = ["rival.safetensors+lookahead:20", "ppo-v0+lookahead:20"]
    runs.train("run", opponents=opponents, opponent_share=0.5, total_steps=256)
    stored = tomllib.loads((tmp_path / "run" / "config.toml").read_text())["opponents"]
    assert stored == ["rival.safetensors+lookahead-v1:20", "ppo-v0+lookahead-v1:20"]
    monkeypatch.chdir(tmp_path / "run")
    runs.resume(tmp_path / "run", total_steps=512)
    assert load_agent(tmp_path / "run").steps == 512
