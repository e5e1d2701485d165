"""`game_log`: its tables are those of the games, and its events those of the second implementations."""

import gc
import json
import pickle
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sellsword
from sellsword import InputError, kernel
from sellsword_training import compare, evaluate, game_log, read_result
from tests.helpers import ROOT, played
from tests.oracle import condottiere, samurai_spirit
from tests.oracle.lockstep import noisy_heuristic, play_in_lockstep
from tests.toy import ROCK_PAPER_SCISSORS as HANDS

SMALL = {"games": 6, "num_players": 3}


def others(name, agent):
    return {"against" if name == "condottiere" else "teammates": agent}


def test_an_evaluation_gives_the_tables_of_its_records(name, tmp_path):
    result = evaluate(name, "ppo", **others(name, "pool:random,heuristic"), **SMALL, records=tmp_path)
    log, recorded = game_log(result, "seated"), game_log(tmp_path, ["seated"])
    pd.testing.assert_frame_equal(log.moves, recorded.moves)
    pd.testing.assert_frame_equal(log.events, recorded.events)
    shared = recorded.games.columns.drop("record")
    pd.testing.assert_frame_equal(log.games[shared], recorded.games[shared])
    assert log.games.win.mean() == pytest.approx(result.win_rate)
    assert list(log.moves.groupby("game").size()) == [row["steps"] for row in result.rows]

    joined = log.moves.merge(log.games, on="game")
    assert list(joined.agent == "ppo-v2") == list(joined.seat == joined.agent_seat)
    assert len(log.events.merge(log.moves, on=["game", "step"])) == (log.events.step >= 0).sum()


def test_the_tables_are_those_of_the_game(name):
    record = played(name, 40, seed=3).record()
    game, piece = sellsword.new_game(name, 3), "line" if name == "condottiere" else "phase"
    log = game_log(record, [piece])
    [row], dealt = log.games.itertuples(), "hands" if name == "condottiere" else "samurai"
    assert (row.seed, row.first_seat, row.steps, row.winners) == (3, game.current_seat, 40, None)
    assert getattr(row, dealt) == game.position()[dealt]
    seen = log.moves.filter(like=piece).to_numpy()
    for move, action, numbers in zip(log.moves.itertuples(), record["actions"], seen, strict=True):
        facts = game.steps, game.current_seat, action, len(game.legal_actions())
        assert (move.step, move.seat, move.action, move.legal_actions) == facts
        assert np.array_equal(numbers, game.spec.layout.split(game.turn().observation)[piece].ravel())
        game.apply(action)
    assert log.moves.agent.isna().all()


def spied_on(model, method, note):
    """What `note` makes of each call of one of a model's rules, before it takes effect."""
    calls, rule = [], getattr(model, method)
    setattr(model, method, lambda *arguments: calls.append(note(*arguments)) or rule(*arguments))
    return calls


@pytest.mark.parametrize("rules", ["house", "rulebook"])
def test_the_battles_are_those_of_the_second_implementation(rules, rng):
    ties = 0
    for seed in range(12):
        game = sellsword.new_game("condottiere", seed, num_players=2 + seed % 5, rules=rules)
        model = condottiere.Model(game.position())
        battles = spied_on(model, "end_battle", lambda model=model: (model.battle, model.strengths()))
        winners = spied_on(model, "pass_token", lambda winner: winner)
        play_in_lockstep(game, model, noisy_heuristic(0.4, rng))
        ends = game_log(game).events.query("event == 'battle over'").astype(object).replace({pd.NA: None})
        assert list(zip(ends.region, ends.strengths, strict=True)) == battles
        assert list(ends.winner[ends.region.notna()]) == winners
        ties += winners.count(None)
    assert ties


@pytest.mark.parametrize("options", [{}, {"rules": "rulebook"}, {"difficulty": "hard", "num_players": 3}])
def test_the_village_has_the_events_of_the_second_implementation(options, rng):
    rules = {"kiai": "kiai", "wounded": "wound", "farm lost": "lose_farm", "family lost": "lose_family"}
    rules["round over"], seen = "end_round", Counter()
    for seed in range(10):
        game = sellsword.new_game("samurai_spirit", seed, **options)
        model = samurai_spirit.Model(game.position())
        calls = {event: spied_on(model, rule, lambda *facts: facts) for event, rule in rules.items()}
        play_in_lockstep(game, model, noisy_heuristic(0.15, rng))
        events = game_log(game).events
        for event, expected in calls.items():
            found = events[events.event == event]
            assert len(found) == len(expected), event
            assert event not in ("kiai", "wounded") or [(seat,) for seat in found.seat] == expected
            seen[event] += len(found)
        assert events.loc[0, ["step", "event", "round"]].tolist() == [-1, "round begins", 1]
    assert all(seen.values())


def test_every_report_of_the_games_has_names_for_its_facts(name):
    source = "".join(file.read_text() for file in (ROOT / "envs/sellsword/games" / name).glob("*.py"))
    assert set(re.findall(r'\breport\("([^"]+)"', source)) == sellsword.new_game(name).spec.events.keys()


def test_a_users_game_has_events_with_or_without_names():
    result = evaluate(HANDS, "random", games=4)
    events = game_log(result).events
    assert list(events.columns) == ["game", "step", "event", "fact_0", "fact_1"]
    assert list(events.fact_1) == [HANDS.actions.index(action) for action in game_log(result).moves.action]

    named = replace(HANDS, events={"shown": {"step": kernel.seat_or_none, "hand": HANDS.actions}})
    log = game_log(evaluate(named, "random", games=4))
    assert list(log.events.hand) == list(log.moves.action) and list(log.events.own_step) == list(
        log.moves.seat
    )
    with pytest.raises(InputError, match="events name the facts"):
        _ = game_log(evaluate(replace(HANDS, events={"shown": {}}), "random", games=1)).events


def test_kept_games_positions_and_copies_have_their_moves(name, tmp_path):
    (tmp_path / "start.json").write_text(json.dumps(played(name, 30).position()))
    arguments = {"games": 4, "positions": tmp_path / "start.json", "keep": tmp_path / "kept"}
    first, again = (evaluate(name, "ppo", **arguments) for _ in range(2))
    assert game_log(first).moves.step.min() == 30 and set(game_log(first).games.position) == {"start.json"}
    for result in (again, pickle.loads(pickle.dumps(first))):
        pd.testing.assert_frame_equal(game_log(result).moves, game_log(first).moves)


def test_a_folder_may_hold_any_records_and_no_seed_loses_a_digit(tmp_path):
    forfeited = sellsword.from_position(played("samurai_spirit", 9).position())
    forfeited.forfeit()
    for file, game in {"a": played("condottiere", 3, seed=2**64 - 1), "b": forfeited}.items():
        (tmp_path / f"{file}.json").write_text(json.dumps(game.record()), "utf-16")
    log = game_log(tmp_path)
    assert log.games.seed[0] == 2**64 - 1 and pd.isna(log.games.seed[1]) and log.games.forfeited[1]
    assert len(log.moves) == 3 and set(game_log(tmp_path / "b.json").events.columns) == {
        "game",
        "step",
        "event",
    }


def test_tables_that_python_has_read_are_freed(name):
    def alive():
        gc.collect()
        return sum(issubclass(type(one), np.void) for one in gc.get_objects())  # A dead proxy has no class.

    before = alive()
    log = game_log(evaluate(name, "random", **SMALL))
    assert len(log.events) and len(log.games) and played(name, 5).position()
    del log
    assert alive() <= before


def test_what_has_no_moves_is_refused(tmp_path):
    both = compare("condottiere", "random", "heuristic", **SMALL)
    (tmp_path / "result.json").write_text(both.a.model_dump_json())
    (tmp_path / "wrong.json").write_text(json.dumps({"game": "condottiere", "seed": 0, "actions": ["pass"]}))
    for source, pieces, complaint in [
        (both, (), "a comparison's `a`"),
        (read_result(tmp_path / "result.json"), (), "has no moves"),
        (both.a, "hnad", "Did you mean 'hand'"),
        (tmp_path / "wrong.json", (), r"wrong\.json: record: action 1"),
    ]:
        with pytest.raises(InputError, match=complaint):
            game_log(source, pieces)
