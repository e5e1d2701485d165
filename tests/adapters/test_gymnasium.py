import gymnasium
import pytest
from sb3_contrib import MaskablePPO

import sellsword
from sellsword import InputError
from tests.helpers import GYM_IDS, OTHERS, random_legal


class Witness:
    """Notes, for each copy of itself, the seats that it played and the history that it was shown."""

    def __init__(self, log):
        self.log = log

    def __deepcopy__(self, memo):
        return Witness(self.log)

    def reset(self):
        self.turns = []
        self.log.append(self.turns)

    def act(self, turn, rng):
        self.turns.append((turn.seat, len(turn.history)))
        return turn.action_name(turn.legal_actions()[0])


def play_out(env, rng, seed=None):
    info, seats, over = env.reset(seed=seed)[1], [], False
    while not over:
        seats.append(info["seat"])
        _, _, terminated, truncated, info = env.step(random_legal(info["action_mask"], rng))
        over = terminated or truncated
    return seats


def test_the_seat_is_random_unless_fixed(name):
    for seat, expected in ((None, {0, 1, 2, 3}), (2, {2})):
        env = gymnasium.make(GYM_IDS[name], seat=seat, **{OTHERS[name]: "heuristic"})
        assert {env.reset(seed=seed)[1]["seat"] for seed in range(30)} == expected


def test_without_teammates_the_caller_plays_every_seat(rng):
    assert set(play_out(gymnasium.make(GYM_IDS["samurai_spirit"], num_players=3), rng, seed=1)) == {0, 1, 2}


def test_a_list_seats_agents_clockwise_each_with_a_memory_for_one_game(name, rng):
    log = []
    env = gymnasium.make(GYM_IDS[name], num_players=3, seat=1, **{OTHERS[name]: [Witness(log), "random"]})
    play_out(env, rng, seed=0)
    play_out(env, rng)
    assert [{seat for seat, _ in turns} for turns in log] == [{2}, {2}]
    assert log[0] == sorted(set(log[0]))


def test_a_cap_truncates_and_pays_nothing(name):
    env = gymnasium.make(GYM_IDS[name], max_steps=1, **({"seat": 0} if name == "condottiere" else {}))
    mask = env.reset(seed=0)[1]["action_mask"]
    assert env.step(mask.argmax())[1:4] == (0.0, False, True)
    with pytest.raises(InputError, match="game is over"):
        env.step(0)


@pytest.mark.parametrize(
    ("game", "arguments", "complaint"),
    [
        ("condottiere", {"opponents": ["random"]}, "a list of 3"),
        ("condottiere", {"teammates": "random"}, "opponents="),
        ("condottiere", {"seat": 4}, "from 0 to 3"),
        ("samurai_spirit", {"seat": 0}, "needs teammates"),
        ("samurai_spirit", {"num_players": 1}, "Solo play"),
    ],
)
def test_a_wrong_table_is_refused_when_it_is_made(game, arguments, complaint):
    with pytest.raises(InputError, match=complaint):
        gymnasium.make(GYM_IDS[game], **arguments)


def test_stock_maskable_ppo_trains_beside_a_checkpoint(name, checkpoint):
    env = gymnasium.make(GYM_IDS[name], num_players=2, on_illegal="raise", **{OTHERS[name]: checkpoint})
    model = MaskablePPO("MlpPolicy", env, n_steps=256, n_epochs=1, seed=0, device="cpu").learn(256)
    assert len(model.ep_info_buffer) > 0


def test_after_an_opponent_fails_the_learner_is_not_handed_its_seat(rng):
    def fails_in_play(observations, masks, rng):
        return masks.argmax(axis=1) + 1000 * (masks[:, :17].sum(axis=1) == 0)

    arguments = {"num_players": 2, "seat": sellsword.new_game("condottiere", 0, num_players=2).current_seat}
    env = gymnasium.make(GYM_IDS["condottiere"], opponents=fails_in_play, **arguments).unwrapped
    env.reset(seed=0)
    env.step("attack roma")
    with pytest.raises(InputError, match="fails_in_play"):
        env.step("pass")
    with pytest.raises(InputError, match="an agent failed"):
        env.step("pass")
