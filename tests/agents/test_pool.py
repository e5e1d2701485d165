import pickle
import shutil
from collections import Counter, defaultdict

import gymnasium
import numpy as np
import pytest

import sellsword
from sellsword import InputError, Pool, load_agent
from sellsword.agents.loading import load_recorded
from sellsword.agents.names import pinned
from sellsword.engine.records import Player
from sellsword.seating.line_up import LineUp, TableLineUp
from sellsword_training import evaluate
from tests.helpers import GYM_IDS, OTHERS, first_legal, write_random_checkpoint

SPEC = sellsword.games.condottiere.SPEC


class Witness:
    """Each copy plays one seat of one game, and notes how many of that seat's moves were not its own."""

    def __init__(self, name, missed):
        self.name, self.note = name, missed[name].append

    def reset(self):
        self.moves = 0

    def act(self, turn, rng):
        self.note(sum(move.seat == turn.seat for move in turn.history) - self.moves)
        self.moves += 1
        return rng.choice(turn.legal_actions())


def test_members_are_drawn_for_each_seat_by_their_weights(rng):
    pool = load_agent(Pool(["random", Pool(["heuristic", "search:1"], [3, 1]), "ppo"], [1, 4, 0]), SPEC)
    line_up = LineUp(sellsword.Batch(SPEC, 4000, seed=0), [pool])
    line_up.draw_from(rng)
    line_up.seat(np.arange(4000), line_up.clockwise([None, pool, pool])[0])
    names = np.array([agent.name if agent else "" for agent in line_up.agents])[line_up.by_seat[:, 1:3]]
    shares = {name: count / names.size for name, count in Counter(names.flat).items()}
    assert shares == pytest.approx({"random": 0.2, "heuristic-v0": 0.6, "search-v0:1": 0.2}, abs=0.02)
    assert (names[:, 0] == names[:, 1]).mean() == pytest.approx(0.2**2 + 0.6**2 + 0.2**2, abs=0.03)


@pytest.mark.parametrize("where", ["single", "vector", "evaluation", "by hand"])
def test_a_member_holds_its_seat_for_the_whole_game(name, where, rng):
    missed, options = defaultdict(list), {"num_players": 3, "max_steps": 12}
    pool = Pool([Witness("one", missed), Witness("other", missed)])
    if where == "evaluation":
        evaluate(name, pool, games=12, **options)
    elif where == "by hand":
        for seed in range(5):
            game = sellsword.new_game(name, seed, **options)
            pool.reset()
            while not game.is_over:
                game.apply(pool.act(game.turn(), rng))
    else:
        mode = "sync" if where == "single" else "vector_entry_point"
        envs = gymnasium.make_vec(GYM_IDS[name], 2, mode, **{OTHERS[name]: pool}, **options)
        infos = envs.reset(seed=0)[1]
        for _ in range(20):
            infos = envs.step(infos["action_mask"].argmax(axis=1))[-1]
    assert {member: set(counts) for member, counts in missed.items()} == {"one": {0}, "other": {0}}


def test_built_in_members_play_in_compiled_code(monkeypatch):
    monkeypatch.delattr(LineUp, "choose")
    results = [
        evaluate(SPEC, "heuristic", "pool:ppo,random", games=64, threads=threads) for threads in (1, 2)
    ]
    assert results[0].rows == results[1].rows


def test_a_saved_game_goes_on_with_the_same_members():
    def members(game):
        line_up = TableLineUp(game)
        line_up.begin_with(game, dict.fromkeys(range(4), load_agent("pool:random,heuristic", SPEC)))
        return tuple(line_up.by_seat[0])

    games = [sellsword.new_game(SPEC, seed) for seed in range(6)]
    at_first = [*map(members, games)]
    for game in games:
        game.apply("attack roma")
    assert [members(sellsword.from_record(game.record())) for game in games] == at_first
    assert len(set(at_first)) > 1


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("pool:ppo,heuristic", "pool:ppo-v2,heuristic-v0"),
        (" Pool: PPO @ 3, search:20@0.5 ", "pool:ppo-v2@3,search-v0:20@0.5"),
        ("pool:random", "pool:random"),
        ("pool:ppo,tests.helpers:first_legal", "pool:ppo-v2,tests.helpers:first_legal"),
    ],
)
def test_a_pools_name_is_stored_with_versions(given, stored):
    assert pinned(given, SPEC) == load_agent(given, SPEC).name == stored
    assert pickle.loads(pickle.dumps(load_agent(stored, SPEC))).name == stored


def test_its_identity_covers_members_and_weights_but_not_where_files_lie(tmp_path):
    one, other = (write_random_checkpoint(tmp_path / f"{seed}.safetensors", SPEC, seed) for seed in (1, 2))
    moved = shutil.copy(one, tmp_path / "moved.safetensors")

    def sha256(*members, weights=None):
        return load_agent(Pool(members, weights), SPEC).identity().sha256

    assert sha256(one, "ppo") == sha256(moved, "ppo", weights=[2, 2])
    assert len({sha256(one, "ppo"), sha256(other, "ppo"), sha256(one, "ppo", weights=[1, 2])}) == 3
    assert load_agent(Pool([one, "random"]), SPEC, greedy=True).identity().greedy
    assert load_agent(Pool([first_legal, "random"])).identity().source_sha256


def test_a_stored_pool_loads_again_until_a_member_changes(tmp_path):
    member = write_random_checkpoint(tmp_path / "member.safetensors", SPEC)
    player = evaluate(SPEC, Pool([member, "heuristic"], [1 / 3, 1]), games=2, num_players=2).agent
    assert load_recorded(player, SPEC).weights == (1 / 3, 1)
    write_random_checkpoint(member, SPEC, seed=1)
    with pytest.raises(InputError, match="has changed"):
        load_recorded(player, SPEC)
    with pytest.raises(InputError, match="not built in"):
        load_recorded(Player(name="pool:random,tests.helpers:first_legal"), SPEC)


def test_a_module_called_pool_keeps_its_agents(tmp_path, monkeypatch):
    (tmp_path / "pool.py").write_text(
        "def mine(observations, masks, rng):\n    return masks.argmax(axis=1)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert load_agent("pool:mine").policy.__module__ == "pool"


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: Pool([]), "one or more agents"),
        (lambda: Pool("ppo"), "a list"),
        (lambda: Pool(["ppo", "random"], [1]), "2 weights"),
        *(
            (lambda bad=bad: Pool(["ppo", "random"], [0, bad]), "from 0 up")
            for bad in (0, -1, np.nan, np.inf, "1")
        ),
        (lambda: "pool:", "lacks a member"),
        (lambda: "pool:ppo,,random", "lacks a member"),
        (lambda: "pool:ppo@1.2.3,random", "not a number"),
        (lambda: "pool:ppo,heurstic", "Did you mean 'heuristic'"),
    ],
)
def test_a_faulty_pool_is_refused(make, complaint):
    with pytest.raises(InputError, match=complaint):
        load_agent(make(), SPEC)
