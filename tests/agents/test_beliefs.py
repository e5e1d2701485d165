"""`lookahead-v1`: taking moves back, and what it makes of a rival's hand from them."""

from dataclasses import replace

import numpy as np
import pytest

import sellsword
from sellsword import InputError, load_agent
from sellsword.agents.search.beliefs import SLIP, read_rivals
from sellsword.agents.search.lookahead import LookaheadAgent, ReadingLookaheadAgent
from sellsword.agents.search.worlds import Worlds, scrambled
from sellsword.engine.history import last_codes
from sellsword.engine.registry import find_game
from sellsword.kernel import rule
from sellsword.testing.trial import Trial
from sellsword_training import evaluate, review
from tests import toy
from tests.agents.test_lookahead import Blank
from tests.condottiere import tables
from tests.helpers import played

ONE = np.arange(1)


class Eager(Blank):
    """It attacks with a Heroine whenever it holds one, and otherwise passes."""

    def forward(self, observations, history=None):
        logits, values = super().forward(observations, history)
        logits[:, [self.spec.action_number(name) for name in ("play heroine", "pass")]] = 60, 30
        return logits, values


def roots_and_moves(game, history=0):
    return Worlds.of([game.turn().as_batch()], history), last_codes(game.spec, game.history, 1024)[None]


def share_with_a_heroine(worlds):
    dealt = worlds.dealt_anew(np.zeros(4000, np.int64), scrambled(np.arange(4000, dtype=np.uint64)))
    heroine = worlds.spec.action_number("play heroine") - worlds.spec.action_number("play mercenary 1")
    return (dealt._tables["hand"][:, 0, heroine] > 0).mean()


@pytest.mark.parametrize("rules", ["house", "rulebook"])
@pytest.mark.parametrize("seats", [2, 6])
def test_condottiere_goes_back_to_a_table_that_there_was(rules, seats):
    spec, deepest = find_game("condottiere"), 0
    trial = Trial(spec, {"rules": rules, "num_players": seats}, range(3), np.random.default_rng(0))
    for moments in trial.games.values():
        for now, game in enumerate(moments[:-1]):
            worlds, moves = roots_and_moves(game)
            worlds._tables[:] = game._tables
            [undone] = worlds.rewind(moves)
            then = moments[now - undone]
            got, expected = map(spec.layout.split, (worlds.show(ONE)[0][0], then.turn().observation))
            # The moves don't say whether a Mercenary that was played was known to be held.
            assert [name for name in got if (got[name] != expected[name]).any()] in (
                [],
                ["known"],
                ["known", "unseen"],
            )
            deepest = max(deepest, sum("attack" in move.action for move in game.history[now - undone :]))
    assert deepest >= 1


def test_a_rival_that_would_have_played_a_card_is_believed_not_to_hold_it():
    game = tables.play(tables.choosing("1 1 1 1 1 1 2 2 / 3 4"), "attack roma", "pass")
    network, (roots, moves) = Eager(game.spec), roots_and_moves(game)
    beliefs, spent = read_rivals(network, roots, moves, np.zeros(1, np.uint64), np.array([500]))
    prior = share_with_a_heroine(roots)
    assert prior == pytest.approx(0.21, abs=0.02)
    assert share_with_a_heroine(beliefs) == pytest.approx(SLIP * prior / (1 - prior), abs=0.004)
    assert spent == sum(len(observations) for observations, _ in network.asked) == 500


def test_a_move_that_the_network_would_never_make_tells_nothing():
    game = tables.play(tables.choosing("1 1 1 1 1 1 2 2 2 / 3 4"), "attack roma", "play mercenary 2")
    roots, moves = roots_and_moves(game)
    beliefs, _ = read_rivals(Eager(game.spec), roots, moves, np.zeros(1, np.uint64), np.array([500]))
    assert share_with_a_heroine(beliefs) == pytest.approx(share_with_a_heroine(roots), abs=0.05)


def test_a_network_gets_the_history_that_the_rival_had():
    game = tables.play(tables.choosing("1 1 2 / 3 4"), "attack roma", "pass")
    network, (roots, moves) = Blank(game.spec, history=2), roots_and_moves(game, history=2)
    read_rivals(network, roots, moves, np.zeros(1, np.uint64), np.array([32]))
    assert network.asked[0][1].tolist() == [[[-1, -1], [0, game.action_number("attack roma")]]] * 32


def test_too_few_worlds_are_not_weighed():
    game = tables.play(tables.choosing("1 1 2 / 3 4"), "attack roma", "pass")
    network, (roots, moves) = Blank(game.spec), roots_and_moves(game)
    assert read_rivals(network, roots, moves, np.zeros(1, np.uint64), np.array([31]))[1] == 0
    assert not network.asked


@rule
def forgets_the_seat(table, seats, actions):
    return len(actions)


@rule
def minds_the_hidden_card(table, seats, actions):
    table.seat = 0
    return len(actions) if table.card[0] else 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rewind", "cause"),
    [
        (forgets_the_seat, "can't be played again"),
        (minds_the_hidden_card, "depends on what the seat can't see"),
    ],
)
def test_a_wrong_rewind_is_refused(rewind, cause):
    spec = replace(toy.TOY, name="forgetful", rewind=rewind)
    game = sellsword.new_game(spec, seed=0)
    game.apply(int(np.greater(*game._tables["card"][0])))
    with pytest.raises(InputError, match=cause):
        ReadingLookaheadAgent(Blank(spec)).act(game.turn(), 0)


def test_without_the_moves_it_says_so_and_plays_as_version_0():
    turns = sellsword.Batch("condottiere", 4, seed=0).turns()
    old, new = (load_agent(f"ppo-v0+lookahead-v{version}:60", "condottiere") for version in (0, 1))
    with pytest.warns(UserWarning, match="from 128 moves, and gets 0"):
        actions = new.act_batch(turns, np.random.default_rng(0))
    assert np.array_equal(actions, old.act_batch(turns, np.random.default_rng(0)))


def test_an_agent_with_a_shorter_history_can_build_on_it():
    class Wrapper(sellsword.BatchAgent):
        history, inner = 8, load_agent("ppo-v0+lookahead:100", "condottiere")

        def act_batch(self, turns, rng):
            return self.inner.act_batch(turns, rng)

    with pytest.warns(UserWarning, match="from 128 moves, and gets 8"):
        assert evaluate("condottiere", Wrapper(), games=2, num_players=2, max_steps=16).games == 2


def test_an_evaluation_keeps_the_moves_for_it():
    network = Blank(find_game("condottiere"))
    evaluate("condottiere", ReadingLookaheadAgent(network, 100), games=2, num_players=2, max_steps=8)
    plain = Blank(network.spec)
    evaluate("condottiere", LookaheadAgent(plain, 100), games=2, num_players=2, max_steps=8)
    assert max(len(rows) for rows, _ in network.asked) > max(len(rows) for rows, _ in plain.asked)


def test_a_review_never_reads_the_rivals():
    record = played("condottiere", 8, num_players=2).record()
    assert review(record, "ppo-v0+lookahead:300") == review(record, "ppo-v0", budget=300)
    with pytest.raises(InputError, match="name its network alone"):
        review(record, "ppo-v0+lookahead-v1")
