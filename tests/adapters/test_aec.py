import numpy as np
import pettingzoo
import pytest

import sellsword
from sellsword import InputError


def test_the_registered_id_takes_options(name):
    env = pettingzoo.make("aec", f"sellsword/{name}-v0", num_players=3)
    with pytest.warns(UserWarning, match="ignores"):
        env.reset(seed=4, options={"options": 1})
    assert env.unwrapped.game.position() == sellsword.new_game(name, 4, num_players=3).position()


def test_resets_without_a_seed_follow_from_the_last_seed(name):
    def deals():
        env = sellsword.env(name)
        return [str(env.reset(seed=seed) or env.game.position()) for seed in (1, None, None)]

    assert deals() == deals()
    assert len(set(deals())) == 3


def test_a_step_before_reset_or_after_the_end_is_refused(name):
    env = sellsword.env(name, max_steps=3)
    for call in (lambda: env.step(0), env.last, env.state):
        with pytest.raises(InputError, match="reset"):
            call()
    env.reset(seed=0)
    for _ in range(3):
        env.step(env.game.legal_actions()[0])
    assert (
        all(env.truncations.values()) and not any(env.terminations.values()) and not any(env.rewards.values())
    )
    with pytest.raises(InputError, match="game is over"):
        env.step(0)


def test_an_illegal_action_raises_by_default_and_can_forfeit(name):
    for on_illegal in ("raise", "forfeit"):
        env = sellsword.env(name, **({} if on_illegal == "raise" else {"on_illegal": on_illegal}))
        env.reset(seed=0)
        offender, illegal = env.agent_selection, env.last()[0]["action_mask"].argmin()
        with (
            pytest.raises(ValueError)
            if on_illegal == "raise"
            else pytest.warns(UserWarning, match="forfeited")
        ):
            env.step(illegal)
        assert env.game.is_over == (on_illegal == "forfeit")
    assert env.infos[offender] == {"illegal_action": 1}
    assert env.rewards[offender] == min(env.rewards.values()) <= 0


def test_sampling_without_a_mask_keeps_to_the_legal_actions(name):
    env = sellsword.env(name)
    env.reset(seed=0)
    space = env.action_space(env.agent_selection)
    space.seed(0)
    assert {space.sample() for _ in range(300)} == set(env.game.legal_actions())


def test_the_global_state_holds_every_seats_observation(name):
    env = sellsword.env(name, num_players=2)
    env.reset(seed=0)
    seats = env.state().reshape(env.game.spec.max_players, -1)
    assert env.state_space.contains(env.state())
    assert np.array_equal(seats[1], env.observe("player_1")["observation"]) and not seats[2:].any()


def test_text_shows_the_selected_seats_view(name):
    env = sellsword.env(name, render_mode="ansi")
    env.reset(seed=0)
    assert f"> Seat {env.game.current_seat}" in env.render()
