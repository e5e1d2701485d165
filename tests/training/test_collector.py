import copy

import numpy as np
import pytest

import sellsword
from sellsword import InputError
from sellsword.seating.line_up import CALLER
from sellsword_training import Collector
from tests.helpers import first_legal, run_python


def uniform(observations, masks, history=None):
    return np.zeros(masks.shape), observations.mean(axis=1)


def joined(rollouts, *names):
    return [np.concatenate([getattr(rollout, name) for rollout in rollouts]) for name in names]


class Witness:
    """Plays at random, and keeps what each seat saw and did."""

    def __init__(self):
        self.turns = []

    def act(self, turn, rng):
        action = int(rng.choice(turn.legal_actions()))
        self.turns.append((turn, action))
        return action


def test_the_decisions_are_those_of_the_games_with_each_seats_own_result(name):
    """Against one table's games, played again move by move. Some rollouts end in the midst of each game."""
    collector, rollouts, seeds, moves = Collector(name, 1, seed=0, num_players=3, history=5), [], [], []
    while collector.games < 3:
        seeds.append(int(collector.batch.seeds[0]))
        rollouts.append(collector.collect(uniform, 7, lambda actions: moves.append(int(actions[0])) or True))
    expected, moves = {seat: [] for seat in range(3)}, iter(moves)
    for seed in dict.fromkeys(seeds):
        game, own = sellsword.new_game(name, seed, num_players=3), {seat: [] for seat in range(3)}
        while not game.is_over:
            turn, action = game.turn(), next(moves)
            others = [game.observation((turn.seat + places) % 3) for places in (1, 2)]
            if turn.mask.sum() > 1:
                own[turn.seat].append((turn.observation, turn.mask, turn.last_moves(5), action, others))
            game.apply(action)
        for seat, turns in own.items():
            ending = (0 * turn.observation, np.ones_like(turn.mask), np.full((5, 2), -1))
            for now, then in zip(turns, [*turns[1:], None], strict=True):
                reward = 0 if then else game.returns[seat]
                expected[seat].append((*now, *(then or ending)[:3], reward, not then))

    names = "observations masks history actions hidden next_observations next_masks next_history rewards done"
    *columns, seats = joined(rollouts, *names.split(), "seats")
    columns[4] = columns[4][:, :2]
    for seat, rows in expected.items():
        for column, wanted, what in zip(columns, zip(*rows, strict=True), names.split(), strict=True):
            assert np.allclose(column[seats == seat][: len(rows)], wanted), what


def test_advantages_are_made_of_the_public_arrays(name):
    collector = Collector(name, 16, seed=0)
    for _ in range(3):
        decisions = collector.collect(uniform, 100)
    assert decisions.done.any() and decisions.values == pytest.approx(decisions.observations.mean(axis=1))
    assert decisions.next_values == pytest.approx(decisions.next_observations.mean(axis=1))
    td_errors = decisions.rewards + 0.9 * decisions.next_values - decisions.values
    assert decisions.advantages(gamma=0.9, gae_lambda=0) == pytest.approx(td_errors, abs=1e-6)
    assert decisions.log_probs == pytest.approx(-np.log(decisions.masks.sum(axis=1)), abs=1e-6)


def test_decisions_that_are_kept_never_change_and_a_copy_goes_on_alike(name):
    collector = Collector(name, 8, seed=0, opponents=["heuristic"], opponent_share=0.5)
    collector.collect(uniform, 9)
    twin = copy.deepcopy(collector)
    kept = [collector.collect(uniform, 9) for _ in range(3)]
    for decisions in kept:
        assert np.array_equal(decisions.next_observations, twin.collect(uniform, 9).next_observations)


@pytest.mark.parametrize(("answer", "steps"), [(None, 5), (True, 5), (False, 1), (np.False_, 1)])
def test_on_step_stops_with_false_and_not_by_returning_nothing(answer, steps):
    collector = Collector("condottiere", 1, seed=0)
    collector.collect(uniform, 5, on_step=lambda actions: answer)
    assert collector.steps == steps


def test_threads_change_nothing(name):
    def collect(threads):
        collector = Collector(name, 600, seed=0, threads=threads, critic_sees=["to_act"])
        return collector.collect(lambda seen, masks, secrets: (masks * 1.0, secrets.sum(axis=1)), 12)

    for one, other in zip(
        *(joined([collect(threads)], "observations", "values") for threads in (1, 3)), strict=True
    ):
        assert np.array_equal(one, other)


@pytest.mark.parametrize(
    "agent", ["heuristic", "random", "ppo-v0", "search:2", "pool:random,heuristic", first_legal]
)
def test_any_agent_gives_a_data_set(name, agent):
    decisions = Collector(name, 4, seed=0).collect(agent, 20)
    chosen = decisions.masks[np.arange(len(decisions)), decisions.actions]
    assert len(decisions) > 40 and chosen.all() and np.isfinite(decisions.advantages()).all()
    assert np.isfinite(decisions.log_probs).all() == (agent in ("heuristic", "random", "ppo-v0"))
    if agent is first_legal:
        assert np.array_equal(decisions.actions, decisions.masks.argmax(axis=1))


def test_a_network_agent_gives_its_own_values_and_may_be_greedy(name):
    agent = sellsword.load_agent("ppo-v0", name, greedy=True)
    decisions = Collector(name, 4, seed=0).collect(agent, 20)
    logits = np.where(decisions.masks, agent.logits(decisions.observations), -np.inf)
    assert np.array_equal(decisions.actions, logits.argmax(axis=1)) and not decisions.log_probs.any()
    assert decisions.values == pytest.approx(agent.values(decisions.observations), abs=1e-4)


def test_an_agent_that_takes_turns_gets_the_whole_game_and_a_new_one_takes_over_at_once(name):
    collector, first, second = Collector(name, 1, seed=0, num_players=2), Witness(), Witness()
    collector.collect(first, 4)
    collector.collect(second, 4)
    assert [len(turn.history) for turn, _ in first.turns + second.turns] == list(range(8)) and len(
        first.turns
    ) == 4


def test_only_the_learners_seat_is_collected_among_frozen_agents(name):
    collector = Collector(name, 16, seed=0, opponents=first_legal, opponent_share=1, num_players=3)
    seats = (collector.opponents.line_up.by_seat == CALLER).argmax(axis=1)
    decisions = collector.collect(uniform, 12)
    assert len(set(seats)) == 3 and np.array_equal(decisions.seats, seats[decisions.tables])


def test_each_entry_of_the_opponents_is_equally_likely_even_if_listed_twice():
    twice, once, snapshot = (sellsword.load_agent("random") for _ in range(3))
    collector = Collector("condottiere", 3000, 0, [twice, twice, once, *["snapshots"] * 3], opponent_share=1)
    collector.add_snapshot(snapshot)
    collector.opponents.draw_line_ups(np.arange(3000))
    by_seat = collector.opponents.line_up.by_seat
    assert np.bincount(by_seat.max(axis=1)) / 3000 == pytest.approx([2 / 6, 1 / 6, 3 / 6], abs=0.03)
    assert ((by_seat == CALLER).sum(axis=1) == 1).all()


def test_the_critic_sees_the_other_hands_clockwise_and_nothing_of_absent_seats():
    collector, seen = Collector("condottiere", 8, seed=0, critic_sees=["hand"], num_players=[2, 5] * 4), []
    games, hand = [collector.batch.game(table) for table in range(8)], collector.spec.layout.slices["hand"]
    collector.collect(
        lambda observations, masks, secrets: seen.append(secrets) or uniform(observations, masks), 1
    )
    for game, secrets in zip(games, seen[0].reshape(8, 5, -1), strict=True):
        others = np.roll(range(game.num_players), -game.current_seat)[1:]
        assert np.array_equal(secrets[: len(others)], [game.observation(seat)[hand] for seat in others])
        assert not secrets[len(others) :].any()


def test_shaping_pays_in_training_only():
    collector = Collector("samurai_spirit", 32, seed=0)
    for collector.shaping in (0.0, 1.0):
        assert collector.collect(uniform, 8).rewards.any() == bool(collector.shaping)
        assert not collector.batch.rewards.any()


def test_stage_reward_pays_a_team_for_each_new_round_and_not_for_a_new_game():
    collector = Collector("samurai_spirit", 32, seed=0, stage_reward=0.25, as_team=True)
    decisions, rounds = collector.collect("ppo-v0", 200), collector.spec.layout.slices["round_number"]
    now, then = (
        seen[:, rounds].argmax(axis=1) for seen in (decisions.observations, decisions.next_observations)
    )
    rewards, done = decisions.rewards, decisions.done
    assert (rewards[~done] == 0.25 * (then - now)[~done]).all() and done.sum() == collector.games
    assert (set(rewards[~done]), set(rewards[done])) == ({0, 0.25}, {0, 1})


@pytest.mark.parametrize(
    ("policy", "complaint"),
    [
        (lambda seen, masks: masks, r"must return \(logits, values\)"),
        (lambda seen, masks: (masks[:, 1:], None), "logits of shape"),
        (lambda seen, masks: (masks, masks), "values of shape"),
        (lambda seen, masks: (masks * np.nan, None), "NaN or infinite logits"),
        (lambda seen, masks: (masks - np.inf, None), "NaN or infinite logits"),
        (lambda seen, masks: (masks, masks[:, 0] * np.nan), "NaN or infinite values"),
        (lambda seen, masks, history: (masks, None), "history=K"),
        (lambda seen, masks, rng: masks.argmin(axis=1), "illegal"),
        ("nobody", "unknown agent"),
    ],
)
def test_a_faulty_policy_is_named_and_loses_no_open_decision(policy, complaint):
    collector, twin = (Collector("condottiere", 4, seed=0) for _ in range(2))
    for one in (collector, twin):
        one.collect(uniform, 5)
    with pytest.raises(InputError, match=complaint), np.errstate(invalid="ignore"):
        collector.collect(policy, 5)
    for name in ("observations", "actions"):
        assert np.array_equal(*(one.state_dict()[0]["carried"][name] for one in (collector, twin)))


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"opponents": "ppo", "opponent_share": 20}, "from 0 to 1"),
        ({"shaping": 1}, "needs a measure of progress"),
        ({"as_team": True}, "co-operative"),
        ({"critic_sees": ["hands"]}, "Did you mean 'hand'"),
        ({"history": -1}, "history must be"),
        ({"players": 3}, "num_players"),
    ],
)
def test_bad_arguments_are_refused(arguments, complaint):
    with pytest.raises(InputError, match=complaint):
        Collector("condottiere", 4, **arguments)


def test_a_policy_may_return_tensors_that_have_a_gradient(name):
    import torch

    def in_torch(observations, masks):
        return [torch.tensor(one, requires_grad=True) for one in uniform(observations, masks)]

    own, plain = (Collector(name, 4, seed=0).collect(policy) for policy in (in_torch, uniform))
    assert np.array_equal(own.actions, plain.actions) and np.array_equal(own.values, plain.values)


def test_a_function_is_told_from_an_agent_by_what_it_takes():
    collector = Collector("condottiere", 4, seed=0, history=2)
    decisions = collector.collect(lambda observations, masks, rng=None: masks.argmax(axis=1))
    assert len(decisions) and np.array_equal(decisions.actions, decisions.masks.argmax(axis=1))
    with pytest.raises(InputError, match=r"calls policy\(observations, masks, history\)"):
        collector.collect(lambda observations, masks: (masks, None))
    with pytest.warns(UserWarning, match="there are no opponents"):
        Collector("condottiere", 4, opponents=[], opponent_share=0.5)


def test_only_false_from_on_step_stops_it():
    collector, seen = Collector("condottiere", 4, seed=0), []
    collector.collect(uniform, 5, seen.append)
    collector.collect(uniform, 5, lambda actions: np.False_)
    assert (len(seen), collector.steps) == (5, 24)


def test_it_needs_no_torch():
    code = "import sys, sellsword_training as t; t.Collector('condottiere', 4).collect('ppo')"
    assert run_python("-c", f"{code}; print('torch' in sys.modules)") == "False"


def test_a_lean_collector_plays_the_same_games_and_says_what_it_lacks(name):
    lean, full = (Collector(name, 4, seed=0, lean=lean) for lean in (True, False))
    decisions = lean.collect(uniform)
    assert np.array_equal(decisions.observations, full.collect(uniform).observations)
    with pytest.raises(InputError, match="hidden was not kept"):
        _ = decisions.hidden
    with pytest.raises(InputError, match="gives no logits"):
        lean.collect("heuristic")
