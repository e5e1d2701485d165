import numpy as np
import pytest

from sellsword_training.collection.advantages import Trajectories

TABLE, YES, NO = np.array([0]), np.array([True]), np.array([False])


def trajectories_of(*decisions):
    """One three-seat table. Each decision is a seat and the critic's value for it."""
    trajectories = Trajectories(tables=1, streams=3, capacity=10)
    for seat, value in decisions:
        trajectories.add(TABLE, np.array([seat]), np.array([value]))
    return trajectories


def test_advantages_run_along_each_seats_own_decisions_and_the_losers_get_their_result():
    trajectories = trajectories_of((0, 0.1), (1, 0.2), (2, -0.1), (0, 0.4), (2, -0.3), (0, 0.8))
    trajectories.pay(YES, np.array([[1.0, -0.5, -0.5]]))
    trajectories.end_games(YES, NO)
    closed, advantages = trajectories.closed_indices(), trajectories.advantages(gamma=1.0, gae_lambda=0.5)

    # Seat 0: 1 - 0.8 = 0.2, then (0.8 - 0.4) + 0.1 = 0.5, then (0.4 - 0.1) + 0.25 = 0.55.
    # Seat 1: -0.5 - 0.2 = -0.7.    Seat 2: -0.5 + 0.3 = -0.2, then (-0.3 + 0.1) - 0.1 = -0.3.
    assert advantages[closed] == pytest.approx([0.55, -0.7, -0.3, 0.5, -0.2, 0.2])


def test_each_seats_newest_decision_stays_open_and_lends_its_value():
    trajectories = trajectories_of((0, 0.1), (1, 0.2), (0, 0.4))
    closed, advantages = trajectories.closed_indices(), trajectories.advantages(gamma=1.0, gae_lambda=0.5)
    assert (closed.tolist(), advantages[0]) == ([0], pytest.approx(0.3))
    assert trajectories.open_indices().tolist() == [2, 1]


def test_a_truncation_is_not_an_ending_and_nothing_crosses_into_the_next_game():
    trajectories = trajectories_of((0, 0.1), (0, 0.4))
    trajectories.end_games(NO, YES)
    trajectories.add(TABLE, np.array([0]), np.array([0.9]))
    closed, advantages = trajectories.closed_indices(), trajectories.advantages(gamma=1.0, gae_lambda=1.0)
    assert (closed.tolist(), advantages[0]) == ([0], pytest.approx(0.3))


def test_a_seat_that_never_decided_passes_its_reward_to_nobody():
    trajectories = trajectories_of((0, 0.0))
    trajectories.pay(YES, np.array([[-0.5, 1.0, -0.5]]))
    trajectories.end_games(YES, NO)
    assert trajectories.advantages(gamma=1.0, gae_lambda=1.0)[0] == -0.5
