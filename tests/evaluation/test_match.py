import hashlib
import importlib

import pytest

import sellsword
from sellsword_training import evaluate
from sellsword_training.evaluation.playing import dispatch
from sellsword_training.evaluation.playing.match import EvaluationError
from tests.evaluation.helpers import beside, on_no_cluster
from tests.helpers import first_legal
from tests.toy import TOY


def test_each_deal_is_played_to_its_end_in_every_seat(name):
    result = evaluate(name, "heuristic", **beside(name, "random"), games=20, num_players=3)
    assert (result.games, result.deals, len(result.by_seat)) == (21, 7, 3)
    assert [(row["deal"], row["seat"]) for row in result.rows] == [divmod(game, 3) for game in range(21)]
    assert len({(row["deal"], row["seed"]) for row in result.rows}) == 7


def test_a_row_is_the_game_of_its_seed_with_the_others_clockwise(name, rng):
    clockwise = ["heuristic", first_legal, "heuristic"]
    for row in evaluate(
        name, clockwise[0], **beside(name, clockwise[1:]), games=6, num_players=3, max_steps=300
    ).rows:
        game = sellsword.new_game(name, row["seed"], num_players=3, max_steps=300)
        while not game.is_over:
            game.apply(
                sellsword.load_agent(clockwise[(game.current_seat - row["seat"]) % 3]).act(game.turn(), rng)
            )
        assert (game.steps, game.returns[row["seat"]]) == (row["steps"], row["return"])


def test_the_deals_depend_on_the_seed_alone(name):
    def deals(agent, games, seed):
        return list(dict.fromkeys(row["seed"] for row in evaluate(name, agent, games=games, seed=seed).rows))[
            :2
        ]

    assert deals("random", 8, 1) == deals("heuristic", 40, 1) != deals("random", 8, 2)


def test_the_thread_count_changes_nothing(name, checkpoint):
    one, three = (evaluate(name, checkpoint, **beside(name, "search:2"), games=16, threads=n) for n in (1, 3))
    assert one == three and one.rows == three.rows


def test_a_report_says_what_was_measured(name, checkpoint):
    result = evaluate(
        name, checkpoint, **beside(name, "heuristic"), games=4, seed=9, greedy=True, rules="Rulebook"
    )
    assert result.agent.sha256 == hashlib.sha256(checkpoint.read_bytes()).hexdigest()
    assert [other.name for other in result.others] == ["heuristic-v0"] * 3
    assert (result.version, result.seed, result.play, result.options["rules"]) == (0, 9, "greedy", "rulebook")
    assert result.par == (0.25 if name == "condottiere" else None)


def test_truncated_games_are_counted_and_win_nothing(name):
    result = evaluate(name, "heuristic", games=40, max_steps=5)
    assert (result.truncated, result.win_rate, result.win_rate_ci[0]) == (40, 0, 0)
    assert result.win_rate_ci[1] > 0.08


def test_a_shared_win_counts_as_its_share():
    result = evaluate(TOY, "random", games=400)
    assert {row["win"] for row in result.rows} == {0, 0.5, 1}


def test_a_team_gets_its_rounds_its_score_and_its_causes_of_loss():
    result = evaluate("samurai_spirit", "heuristic", games=200)
    assert sum(result.counts["cause"].values()) == round(200 * (1 - result.win_rate))
    assert 3 * result.win_rate < result.means["rounds_survived"] < 3
    assert 2 <= result.means["score"] <= 10


class Faulty:
    def __init__(self, fault):
        self.fault = fault

    def act(self, turn, rng):
        return self.fault(turn) if len(turn.history) >= 3 else turn.legal_actions()[0]


def plays_illegally(observations, masks, rng):
    return masks.argmin(axis=1)


@pytest.mark.parametrize(
    ("agent", "complaint"),
    [
        (Faulty(lambda turn: 1 / 0), "Faulty raised ZeroDivisionError"),
        (Faulty(lambda turn: turn.mask.argmin()), "Faulty played .* is illegal"),
        (Faulty(lambda turn: 1.5), "Faulty played 1.5"),
        (plays_illegally, "plays_illegally played .* is illegal"),
        (lambda observations, masks, rng: masks.argmax(axis=1) + 500, "no such action"),
        (lambda observations, masks, rng: None, "raised .*must be integers"),
    ],
)
def test_a_failing_agent_stops_it_with_its_name_the_seed_and_a_record(name, agent, complaint):
    with pytest.raises(EvaluationError, match=complaint) as caught:
        evaluate(name, agent, games=8)
    game = sellsword.from_record(caught.value.record)
    assert f"in seat {game.current_seat}" in str(caught.value)
    assert f"seed {caught.value.record['seed']}" in str(caught.value)
    assert game.steps >= 3 or not isinstance(agent, Faulty)


def test_a_result_says_greedy_only_if_a_network_played_greedily(name, checkpoint):
    with pytest.warns(UserWarning, match="greedy has no effect"):
        assert evaluate(name, first_legal, games=2, greedy=True).play == "sampled"
    assert evaluate(name, "random", **beside(name, checkpoint), games=2, greedy=True).play == "greedy"
    assert evaluate(name, sellsword.load_agent(checkpoint, greedy=True), games=2).play == "greedy"


def test_only_agents_that_differ_get_different_names(name, checkpoint):
    def names(agent, others):
        result = evaluate(name, agent, **beside(name, others), games=1, num_players=3)
        return [player.name for player in (result.agent, *result.others)]

    one, other = (lambda *given: first_legal(*given) for _ in range(2))
    assert names(one, [other, one]) == ["<lambda>", "<lambda> #2", "<lambda>"]
    assert names("random", ["random", "random"]) == ["random"] * 3
    greedy = sellsword.load_agent(checkpoint, greedy=True)
    assert names(checkpoint, [checkpoint, greedy]) == [str(checkpoint)] * 2 + [f"{checkpoint} #2"]


def test_the_packed_rows_of_a_huge_evaluation_read_as_the_plain_ones_do(name, monkeypatch):
    plain = evaluate(name, "random", games=40)
    monkeypatch.setattr(importlib.import_module(evaluate.__module__), "_MOST_ROWS_AS_DICTS", 10)
    packed = evaluate(name, "random", games=40)
    assert (type(plain.rows), type(packed.rows).__name__) == (tuple, "Rows") and packed == plain
    for index in (0, 17, -1, slice(5, 30, 3), slice(None, None, -1)):
        assert packed.rows[index] == plain.rows[index]


def test_a_folder_for_records_that_cannot_be_made_is_refused_before_any_game(name, tmp_path):
    (tmp_path / "notes").touch()
    with pytest.raises(sellsword.InputError, match="notes is not a folder"):
        evaluate(name, plays_illegally, games=2, records=tmp_path / "notes" / "games")


def test_threads_beside_ray_get_a_warning(monkeypatch):
    monkeypatch.setattr(dispatch, "on_cluster", on_no_cluster)
    with pytest.warns(UserWarning, match="threads has no effect"):
        evaluate("condottiere", "random", games=2, threads=2, ray="unused")
