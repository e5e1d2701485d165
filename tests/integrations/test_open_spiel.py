"""The games as OpenSpiel's."""

import pickle
import re

import numpy as np
import pyspiel
import pytest
from open_spiel.python import observation, rl_environment
from open_spiel.python.algorithms import generate_playthrough, ismcts, mcts

import sellsword
from sellsword.adapters.open_spiel import SEED_BYTES
from sellsword.engine.registry import find_game
from sellsword_training import evaluate, tournament
from tests.helpers import GAMES, ROOT

SEED = [211, 223, 227, 229, 233, 239]  # No action has such a number.


@pytest.fixture(autouse=True, scope="module")
def registered():
    find_game(f"{ROOT}/examples/bounty.py:bounty")
    assert {"sellsword_bounty", "sellsword_condottiere_v0"} <= set(sellsword.register_open_spiel())


def dealt(game, seed=SEED):
    state = pyspiel.load_game(game).new_initial_state()
    for byte in seed:
        state.apply_action(byte)
    return state


@pytest.mark.parametrize(
    "name",
    [
        "sellsword_condottiere(players=3)",
        "sellsword_condottiere(players=2,rules=rulebook,deck=bishop:0+mercenary_1:2,max_steps=30)",
        "sellsword_samurai_spirit",
        "sellsword_samurai_spirit_v0(players=2,samurai=kanbei+kyuzo,barricades=0,spare_tokens=True)",
        "sellsword_bounty",
    ],
)
def test_open_spiels_own_test_passes(name):
    pyspiel.random_sim_test(pyspiel.load_game(name), num_sims=2, serialize=True, verbose=False)


def test_the_flags_are_true_and_the_parameters_are_options():
    rivals, team = (pyspiel.load_game(f"sellsword_{name}(players=3)") for name in GAMES)
    assert (rivals.get_type().utility.name, rivals.min_utility(), rivals.utility_sum()) == (
        "ZERO_SUM",
        -0.5,
        0,
    )
    assert (team.get_type().utility.name, team.min_utility(), team.max_utility()) == ("IDENTICAL", 0, 1)
    options = pyspiel.load_game("sellsword_condottiere(hand_size=4,deck=bishop:0+mercenary 1:2)").options
    assert (options.hand_size, options.deck) == (4, {"mercenary 1": 2, "bishop": 0})
    assert pyspiel.load_game("sellsword_samurai_spirit", {"barricades": 9}).options.barricades == 9
    assert pickle.loads(pickle.dumps(team)).options == team.options
    with pytest.raises(sellsword.InputError, match="num_players"):
        pyspiel.load_game("sellsword_condottiere(players=9)")
    with pytest.raises(sellsword.InputError, match="4 different names"):
        pyspiel.load_game("sellsword_samurai_spirit(players=4,samurai=kanbei+kyuzo)")


@pytest.mark.parametrize("name", GAMES)
def test_it_plays_the_game_of_the_seed_and_an_information_state_forgets_nothing(name):
    state, heuristic = dealt(f"sellsword_{name}(players=2)"), sellsword.load_agent("heuristic")
    game, earlier = sellsword.new_game(name, int.from_bytes(SEED, "little"), num_players=2), ["", ""]
    while not game.is_over:
        assert (state.current_player(), state.legal_actions()) == (game.current_seat, game.legal_actions())
        for seat in range(2):
            assert np.array_equal(state.observation_tensor(seat), game.observation(seat))
            now = state.information_state_string(seat)
            assert now.startswith(earlier[seat]) and now != earlier[seat]
            earlier[seat] = now
        action = heuristic.act(game.turn())
        game.apply(action)
        state.apply_action(action)
    assert state.is_terminal() and state.returns() == game.returns
    unasked = dealt(f"sellsword_{name}(players=2)", state.history())
    assert unasked.information_state_string(0) == state.information_state_string(0)


def test_an_information_state_is_the_same_whatever_a_rival_holds_and_keeps():
    game = pyspiel.load_game("sellsword_condottiere(players=2)")

    def after_keeping(*hand):
        position = {
            "game": "condottiere",
            "options": {"num_players": 2},
            "phase": "keep",
            "hands": [hand, []],
        }
        state = game.state_from(sellsword.from_position(position))
        state.apply_action(state.string_to_action(f"keep {hand[0]}"))
        return [state.information_state_string(seat) for seat in range(2)]

    first, second = after_keeping("heroine", "winter"), after_keeping("bishop", "spring")
    assert first[1] == second[1] and "keep a card" in first[1]
    assert "keep heroine" in first[0] and "keep bishop" in second[0]


@pytest.mark.parametrize("name", [*GAMES, "bounty"])
def test_nothing_gives_away_a_hidden_card_or_the_seed(name):
    """Two tables that a seat can't tell apart must look alike, and so must all that is resampled from them."""
    state, rng = dealt(f"sellsword_{name}(players=3)"), np.random.default_rng(0)
    game, seed = state.get_game(), int.from_bytes(SEED, "little")
    while not state.is_terminal() and state.move_number() < 60:
        seat = state.current_player()
        sample = state.resample_from_infostate(seat, rng.random)
        assert sample.information_state_string(seat) == state.information_state_string(seat)
        assert (sample.current_player(), sample.legal_actions()) == (seat, state.legal_actions())
        assert sample.history() == [] and str(seed) not in state.information_state_string(seat)
        assert seed.to_bytes(SEED_BYTES, "little") not in pickle.dumps(vars(sample)) and not sample._seed

        twin = game.state_from(state.table.resample(seat, seed=1))
        assert twin.information_state_string(seat) == game.state_from(state.table).information_state_string(
            seat
        )
        samples = [one.resample_from_infostate(seat, lambda: 0.5) for one in (state, twin)]
        assert samples[0].table._tables.tobytes() == samples[1].table._tables.tobytes()
        for other in {0, 1, 2} - {seat}:
            assert len({one.information_state_string(other) for one in samples}) == 1
        state.apply_action(rng.choice(state.legal_actions()))
    assert state.move_number() > SEED_BYTES + 5


def test_a_resampled_state_survives_copying_and_its_sampler_decides_the_cards():
    state = dealt("sellsword_condottiere")
    sample, other = (
        state.resample_from_infostate(0, pyspiel.UniformProbabilitySampler(seed, 0, 1)) for seed in (1, 2)
    )
    assert str(sample) == str(sample.clone()) == str(pickle.loads(pickle.dumps(sample))) != str(other)


@pytest.mark.parametrize("name", GAMES)
def test_an_observer_that_a_game_lacks_is_none_and_a_playthrough_does_without_it(name):
    game = f"sellsword_{name}(players=2,max_steps=10)"
    for private in (pyspiel.PrivateInfoType.NONE, pyspiel.PrivateInfoType.ALL_PLAYERS):
        kind = pyspiel.IIGObservationType(perfect_recall=False, private_info=private)
        assert observation.make_observation(pyspiel.load_game(game), kind) is None
    assert "IsTerminal() = True" in generate_playthrough.playthrough(game, None, seed=0)


def test_open_spiels_rl_environment_plays_whole_games():
    env, rng = rl_environment.Environment("sellsword_condottiere", players=2), np.random.default_rng(0)
    env.seed(0)
    step = env.reset()
    while not step.last():
        step = env.step([rng.choice(step.observations["legal_actions"][step.current_player()])])
    assert sorted(step.rewards) == [-1, 1]


def test_open_spiels_information_set_search_beats_random_as_an_agent():
    game = pyspiel.load_game("sellsword_bounty(players=2)")

    class Searcher:
        def act(self, turn, rng):
            numbers = np.random.RandomState(rng.integers(2**32))
            bot = ismcts.ISMCTSBot(
                game, mcts.RandomRolloutEvaluator(1, numbers), 2.0, 60, random_state=numbers
            )
            bot.set_resampler(lambda state, seat: state.resample_from_infostate(seat, rng.random))
            return bot.step(game.state_from(turn.sample_state(seed=0)))

    assert evaluate("bounty", Searcher(), against="random", games=50, num_players=2).win_rate_ci[0] > 0.5


def test_a_payoff_table_goes_to_alpha_rank_as_the_manual_says():
    agents = {"random": "random", "ppo": "ppo", "heuristic": "heuristic"}
    names = {"table": tournament("condottiere", agents, 100, num_players=2)}
    for line in re.findall(
        r"^>>> (.*)", (ROOT / "docs/reference/evaluation.md").read_text("utf-8"), re.MULTILINE
    ):
        exec(line, names)
    assert names["weights"] == pytest.approx([0, 1, 0], abs=0.01)
