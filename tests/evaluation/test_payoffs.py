"""A tournament as a payoff table: labels, columns of its own, growth, and what it says as a whole."""

import json
import shutil

import numpy as np
import pytest
from scipy import special

from sellsword import InputError, TextAgent, new_game
from sellsword_training import evaluate, tournament
from sellsword_training.cli import main
from sellsword_training.evaluation import payoffs
from sellsword_training.evaluation.playing import dispatch
from sellsword_training.evaluation.results import read_result
from tests.helpers import ROOT, first_legal, write_random_checkpoint
from tests.toy import ROCK_PAPER_SCISSORS

DUEL = {"games": 8, "num_players": 2}


def shows(*hands):
    def agent(observations, masks, rng):
        return rng.choice([ROCK_PAPER_SCISSORS.actions.index(hand) for hand in hands], len(masks))

    return agent


def toy_table(*hands, games=200, **keywords):
    return tournament(ROCK_PAPER_SCISSORS, {hand: shows(*hand.split()) for hand in hands}, games, **keywords)


@pytest.fixture
def played(monkeypatch):
    """The names of the agents of each part that is played."""
    pairs, play = [], dispatch._Work.play

    def noting(work, number):
        match = work.parts[number].match
        pairs.append({one.name for one in (match.agent, *match.others)})
        play(work, number)

    monkeypatch.setattr(dispatch._Work, "play", noting)
    return pairs


def test_rock_paper_scissors_is_even_and_cyclic():
    table = toy_table("rock", "paper", "scissors")
    assert table.nash == pytest.approx({"rock": 1 / 3, "paper": 1 / 3, "scissors": 1 / 3})
    assert table.cyclic_share == pytest.approx(1) and table.cyclic_share_ci == pytest.approx((1, 1))
    assert table.win_rates.tolist() == [[0.5, 0, 1], [1, 0.5, 0], [0, 1, 0.5]]


def test_the_anchor_that_a_list_gets_is_no_part_of_the_mixture():
    table = tournament(ROCK_PAPER_SCISSORS, [shows("rock"), shows("paper"), shows("scissors")], 20)
    assert table.agents[0].name == "random"
    assert table.nash == pytest.approx({"agent": 1 / 3, "agent #2": 1 / 3, "agent #3": 1 / 3})


def test_a_transitive_game_has_one_best_agent_and_no_cycle():
    table = toy_table("two", "one", "top", "three")
    assert table.nash == {"two": 0, "one": 0, "top": 1, "three": 0}
    assert table.cyclic_share_ci[1] < 0.01
    assert [one.rating_ci == (0, 0) for one in table.ratings] == [True, False, False, False]


def test_luck_is_not_taken_for_a_cycle(rng):
    ratings, shares = np.linspace(0, 0.4, 6), []
    for _ in range(20):
        won = rng.random((6, 6, 300)) < special.expit(np.subtract.outer(ratings, ratings))[..., None]
        scores = np.where(np.tri(6, dtype=bool)[..., None], won, 1 - won.transpose(1, 0, 2))
        shares.append(payoffs.cyclic_share(payoffs.resampled_margins(scores, rng), 300))
    assert np.mean([share for share, _ in shares]) < 0.05  # With the luck left in, it is 0.14.
    assert sum(low == 0 for _, (low, _) in shares) >= 19


def test_equal_agents_may_have_any_cyclic_share():
    table = toy_table("rock paper scissors", "paper scissors rock", "scissors rock paper")
    assert table.cyclic_share_ci == (0, 1)


@pytest.mark.parametrize(("alone", "mixed"), [(0.6, 0.55), (0.02, 0)])
def test_the_gaps_interval_covers_the_truth(rng, alone, mixed):
    chances, held = np.where(np.eye(4), alone, mixed)[..., None], 0
    for _ in range(400):
        luck = rng.random(200)  # Most games of a deal go the same way.
        won = np.where(rng.random((4, 4, 200)) < 0.5, luck, rng.random((4, 4, 200))) < chances
        low, high = payoffs.cross_play_gap(won * 1.0)[1]
        held += low <= alone - mixed <= high
    assert 0.93 <= held / 400 <= 0.99


def test_a_teams_gap_is_self_play_minus_cross_play():
    table = tournament("samurai_spirit", ["ppo", "heuristic", "random"], games=30, num_players=3)
    rates = table.win_rates
    assert table.cross_play_gap == pytest.approx(rates.trace() / 3 - (rates.sum() - rates.trace()) / 6)
    assert table.cross_play_gap_ci[0] < table.cross_play_gap < table.cross_play_gap_ci[1]
    assert table.nash is None and table.cyclic_share is None
    assert tournament("samurai_spirit", ["random"], games=1).cross_play_gap is None


def test_at_two_seats_a_pair_is_played_once(name, played):
    table = tournament(name, {"a": "ppo", "b": "heuristic", "c": "ppo-v0"}, games=60, num_players=2)
    scores, pairs = table.scores, {frozenset(pair) for pair in played}
    assert len(played) == 4 * len(pairs) and len(pairs) == (3 if table.par else 6)
    mirrored = scores.transpose(1, 0, 2)
    assert np.array_equal(scores, 1 - mirrored if table.par else mirrored, equal_nan=True)
    assert scores.shape == (3, 3, 30) and scores[0, 1].mean() == table.matrix[0][1].win_rate
    role = "against" if table.par else "teammates"
    assert any(
        table.matrix[row][1 - row].win_rate
        == evaluate(name, pair[row], **{role: pair[1 - row]}, games=60, num_players=2).win_rate
        for row in (0, 1)
        if (pair := ("ppo", "heuristic"))
    )


def test_a_game_that_nobody_wins_counts_for_neither():
    table = toy_table("top", "top top", games=4)
    assert table.win_rates.tolist() == [[0.5, 0], [0, 0.5]] and table.ratings[1].rating == pytest.approx(0)
    cut = tournament("condottiere", {"a": "random", "b": "heuristic"}, **DUEL, max_steps=3)
    assert (cut.matrix[0][1].win_rate, cut.matrix[1][0].win_rate, cut.truncated) == (0, 0, 8)


@pytest.mark.parametrize("seats", [2, 3])
def test_against_gives_the_columns(name, seats):
    agents, table = {"mine": "ppo", "old": "ppo-v0"}, {"games": 12, "num_players": seats}
    result = tournament(name, agents, against=["heuristic", "random", "ppo"], **table)
    assert [one.name for one in result.against] == ["heuristic-v0", "random", "ppo-v2"]
    assert result.scores.shape == (2, 3, 12 // seats) and not np.isnan(result.scores).any()
    assert not result.ratings and result.nash is None and result.cross_play_gap is None
    square = tournament(name, {**agents, "h": "heuristic", "r": "random"}, **table)
    assert np.array_equal(result.win_rates[:, :2], square.win_rates[:2, 2:])


def test_a_population_enters_each_of_its_agents_unless_it_has_a_label(name):
    result = tournament(name, {"all": "population-v0"}, against="population-v0", **DUEL)
    assert [one.name for one in (*result.agents, *result.against)] == [
        "all",
        *(f"population-v0:{number}" for number in range(6)),
    ]


@pytest.mark.parametrize("seats", [2, 3])
def test_one_more_agent_plays_only_its_own_cells(name, seats, played, tmp_path):
    spec = new_game(name).spec
    files = [write_random_checkpoint(tmp_path / f"{seed}.safetensors", spec, seed) for seed in range(9)]
    ten, table = ["random", first_legal, *files[:8]], {"games": seats, "num_players": seats, "max_steps": 40}
    tournament(name, ten, keep=tmp_path / "kept", **table)
    eleven = [*ten[:4:-1], files[8], *ten[:5]]
    played.clear()
    grown = tournament(name, eleven, keep=tmp_path / "kept", **table)
    cells = (10 if seats == 2 else 20) + spec.cooperative
    assert len(played) == cells and all(str(files[8]) in pair for pair in played)
    assert grown == tournament(name, eleven, **table)


def test_a_grown_table_has_the_scores_of_a_fresh_one(tmp_path):
    hands = ["rock paper", "paper scissors", "scissors rock rock", "rock one", "paper"]
    toy_table(*hands[:4], keep=tmp_path / "kept")
    grown = toy_table(*hands[::-1], keep=tmp_path / "kept")
    assert grown == toy_table(*hands[::-1])
    assert np.array_equal(grown.win_rates[::-1, ::-1], toy_table(*hands).win_rates)


def test_an_agent_that_has_changed_plays_its_cells_again(tmp_path):
    kept = {"games": 4, "keep": tmp_path / "kept"}
    for hand, wins in (("paper", 1), ("scissors", 0), ("paper", 1)):
        table = tournament(ROCK_PAPER_SCISSORS, {"mine": shows(hand), "rock": shows("rock")}, **kept)
        assert table.matrix[0][1].win_rate == wins


def test_two_models_that_cant_be_tried_keep_their_own_cells(tmp_path):
    calls = []

    def model(hand):
        return TextAgent(lambda messages: calls.append(hand) or f"Move: {hand}")

    agents, kept = {"a": model("rock"), "b": model("paper")}, {"games": 2, "keep": tmp_path / "kept"}
    tournament(ROCK_PAPER_SCISSORS, agents, **kept)
    calls.clear()
    table = tournament(ROCK_PAPER_SCISSORS, {"c": model("scissors"), **agents}, **kept)
    assert table.win_rates.tolist() == [[0.5, 0, 1], [1, 0.5, 0], [0, 1, 0.5]]
    assert sorted(calls) == ["paper"] * 2 + ["rock"] * 2 + ["scissors"] * 4


def test_a_table_that_an_earlier_release_kept_goes_on_but_does_not_grow(played, tmp_path):
    kept = shutil.copy(ROOT / "tests/releases/dfc0f67/files/kept/duels.kept", tmp_path)
    agents = ["heuristic-v0", "ppo-v0", "ppo-v1"]
    table = tournament("condottiere", agents, keep=kept, **DUEL)
    assert not played and table == tournament("condottiere", agents, **DUEL)
    with pytest.raises(InputError, match="not by 'search-v0:1'"):
        tournament("condottiere", [*agents, "search:1"], keep=kept, **DUEL)


def test_a_kept_table_refuses_other_deals_and_other_evaluations(tmp_path):
    kept = tmp_path / "kept"
    tournament("condottiere", ["heuristic"], keep=kept, **DUEL)
    before = kept.read_bytes()
    with pytest.raises(InputError, match="seed = 0, not 1"):
        tournament("condottiere", ["heuristic"], keep=kept, seed=1, **DUEL)
    with pytest.raises(InputError, match="only one of the two is a tournament"):
        evaluate("condottiere", "heuristic", "random", keep=kept, **DUEL)
    assert kept.read_bytes() == before


@pytest.mark.parametrize(
    ("agents", "against", "complaint"),
    [
        ({"": "random", "b": "random"}, None, "a label must be some text"),
        ({1: "random", 2: "random"}, None, "a label must be some text"),
        ({"alone": "random"}, None, "number of agents"),
        (["random"], [], "agents to play against"),
        ("random", None, "a list, or a dict"),
    ],
)
def test_a_doubtful_table_is_refused(agents, against, complaint):
    with pytest.raises(InputError, match=complaint):
        tournament("condottiere", agents, against=against, **DUEL)


def test_the_command_takes_labels_and_columns_and_saves_the_scores(name, tmp_path, capsys):
    words = ["tournament", name, "ppo", "heuristic", "--players=2", "--games=8", "--label=new", "--label=old"]
    assert main([*words, "--against", "random", "--json"]) == 0
    (tmp_path / "table.json").write_text(printed := capsys.readouterr().out)
    result = tournament(name, {"new": "ppo", "old": "heuristic"}, against="random", **DUEL)
    assert json.loads(printed) == result.model_dump(mode="json")
    assert np.array_equal(read_result(tmp_path / "table.json").scores, result.scores)
    assert main(words) == 0
    out = capsys.readouterr().out
    assert ("Nash mixture" in out and "with new at 0" in out) if result.par else "cross-play gap" in out
    assert main(words[:-1]) == 2
