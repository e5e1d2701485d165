"""The end of a round, the start of the next, reward and score."""

import pytest

from tests.oracle import samurai_spirit_box as box
from tests.samurai_spirit.tables import (
    FOUR,
    FOUR_HAT,
    ONE,
    ONE_HAT,
    THREE,
    THREE_HAT,
    TWO,
    TWO_HAT,
    defences,
    kiai,
    table,
)

TRIO = "kyuzo gorobei kanbei"
ALL = "hat farm doll"
SAFE = defences(ALL, ALL, ALL)


def last_turn(held=(ALL, ALL, ALL), **fields):
    """Seat 0 is the last one in. Unless `fields` say otherwise, the only bonus finds no flames to stop."""
    defaults = {"round": 1, "raiders": [ONE], "passed": [1, 2], "families": ["intruders"]}
    return table(TRIO, defences=defences(*held), **defaults | fields)


def end_round(*held, **fields):
    return last_turn(*held, **fields).play("pass")


def test_when_all_have_passed_the_stack_goes_in_its_order_on_top_of_the_intruders():
    # The rulebook's bonus discards the top intruder only.
    cards = {"intruders": [TWO], "rules": "rulebook"}
    assert end_round(raiders=[ONE_HAT, ONE], **cards).barricades == 5
    assert end_round(raiders=[ONE, ONE_HAT], **cards).barricades == 4


@pytest.mark.parametrize("action", ["fight", "support +1"])
def test_the_round_ends_when_an_action_empties_the_stack(action):
    assert last_turn(passed=[]).play(action).round == 2


def test_the_round_ends_when_a_penalty_empties_the_stack_and_the_action_is_skipped():
    game = last_turn(lines=[["1 hat intruder"]])
    assert (game.round, game.decision) == (2, (1, "action"))


def test_the_round_ends_only_once_the_last_kiai_is_resolved_and_the_second_fight_is_skipped():
    game = table("kikuchiyo gorobei", raiders=[FOUR], lines=[[THREE, THREE_HAT]], defences=SAFE[:2], round=1)
    assert (game.play("fight").phase, game.round) == ("strike", 1)
    assert (game.play("decline").decision, game.round) == ((1, "action"), 2)


def test_a_power_can_empty_the_stack():
    assert kiai("gorobei kyuzo", raiders=[ONE], round=1).play("discard raiders").round == 2


def test_each_samurai_without_a_hat_takes_a_wound_even_if_he_has_passed():
    assert end_round(["farm doll", ALL, "farm doll"]).wounded == [0, 2]


def test_a_transformation_at_the_end_of_a_round_causes_no_kiai():
    lines = [[], [], ["4 wound", FOUR, FOUR_HAT]]
    game = last_turn([ALL, ALL, "farm doll"], lines=lines, wounded=[2], passed=[]).play("support +1")
    assert (game.animal, game.round) == ([2], 2)


def test_each_samurai_without_a_farm_costs_a_farm_and_barricades_are_no_help():
    game = end_round(["hat doll", ALL, "hat doll"])
    assert (len(game.farms), game.barricades) == (4, 5)


def test_a_barricade_back_loses_a_barricade():
    game = end_round(["hat doll", ALL, ALL], farms=["barricade", "farm"], difficulty="hard")
    assert (game.farms, game.barricades) == (["farm"], 3)


def test_each_samurai_without_a_doll_costs_a_family_and_its_bonus():
    game = end_round(["hat farm", ALL, "hat farm"], families=["barricade", "heal", "intruders"], barricades=1)
    assert (game.families, game.barricades) == (["intruders"], 1)


def test_hats_are_paid_for_before_farms_and_farms_before_dolls():
    last = {"farms": ["blank"], "animal": [2], "wounded": [2]}
    assert end_round(["hat farm", "hat doll", "farm doll"], **last).cause == "wounds"
    assert end_round(["hat farm", "hat doll", ALL], **last).cause == "farms"


def test_the_first_family_heals_a_random_samurai_if_he_is_wounded():
    games = (end_round(families=["heal"], wounded=[0, 1], rng=rng) for rng in range(30))
    assert {tuple(game.wounded) for game in games} == {(0,), (1,), (0, 1)}


def test_the_second_family_adds_a_barricade_before_the_flames():
    game = end_round(families=["barricade"], barricades=0, raiders=[ONE_HAT])
    assert (game.barricades, len(game.farms)) == (0, 6)


def test_barricades_never_exceed_their_starting_number():
    assert end_round(families=["barricade"]).barricades == 5


@pytest.mark.parametrize(("rules", "barricades"), [("house", 5), ("rulebook", 3)])
def test_the_third_family_discards_all_intruders_or_by_the_rulebook_the_top_one(rules, barricades):
    assert end_round(raiders=[ONE_HAT, TWO_HAT, THREE_HAT], rules=rules).barricades == barricades


def test_heroic_has_no_family_bonuses():
    game = end_round(difficulty="heroic", families=box.FAMILIES, wounded=[0, 1, 2], raiders=[ONE_HAT])
    assert (game.wounded, game.barricades) == ([0, 1, 2], 2)


def test_each_intruder_with_flames_costs_a_barricade():
    game = end_round(families=["heal"], intruders=[ONE_HAT, "1 barricade", TWO_HAT], barricades=1)
    assert (game.barricades, len(game.farms)) == (0, 5)


@pytest.mark.parametrize(("difficulty", "count"), [("easy", 2), ("normal", 3), ("hard", 3), ("heroic", 3)])
@pytest.mark.parametrize(("ended", "newcomers"), [(1, box.LIEUTENANTS), (2, box.BOSSES)])
def test_every_card_is_gathered_and_the_newcomers_join_unseen(difficulty, count, ended, newcomers):
    game = end_round(round=ended, difficulty=difficulty, lines=[[TWO]], intruders=[THREE], discards=[FOUR])
    assert len(game.unseen) == count
    assert set(game.unseen) <= set(newcomers)
    assert sorted(game.raiders) == sorted([ONE, TWO, THREE, FOUR, *SAFE[0], *SAFE[1], *SAFE[2], *game.unseen])


def test_the_newcomers_are_random():
    assert {card for rng in range(20) for card in end_round(rng=rng).unseen} == set(box.LIEUTENANTS)


def test_between_rounds_boards_are_cleared_and_tokens_go_home_but_wounds_stay():
    game = last_turn(lines=[[TWO]], passed=[2], wounded=[1], animal=[2]).play("support +1")
    assert game.lines == game.defences == [[], [], []]
    assert (game.passed, game.token_at, game.wounded, game.animal) == ([], [0, 1, 2], [1], [2])


def test_spent_spare_tokens_do_not_come_back():
    assert last_turn(spare_tokens=True, spare=["daisuke"]).play("spend daisuke", "pass").spare == []


def test_the_seat_after_the_last_turns_owner_starts():
    assert end_round(seat=2, passed=[0, 1]).decision == (0, "action")


@pytest.mark.parametrize(("wounded", "score"), [([], 6), ([1], 5)])
def test_surviving_the_third_round_wins_for_everyone(wounded, score):
    game = end_round(round=3, farms=["blank"] * 4, wounded=wounded, animal=[0]).game
    assert (game.returns, game.result["winners"]) == ([1, 1, 1], [0, 1, 2])
    assert (game.result["rounds_survived"], game.result["cause"], game.result["score"]) == (3, None, score)


def test_a_round_is_not_survived_until_the_last_intruder_is_turned_up():
    game = end_round(round=3, families=["heal"], farms=["blank"], barricades=0, intruders=[ONE_HAT]).game
    assert game.returns == [0, 0, 0]
    assert (game.result["rounds_survived"], game.result["cause"], game.result["score"]) == (2, "farms", None)


def test_there_is_no_reward_before_the_end():
    game = end_round().game
    assert (game.returns, game.result) == ([0, 0, 0], None)


def test_kyuzo_can_stall_under_the_recycle_boss_until_the_game_is_truncated():
    line, spare = ["3 wound", "6 no-defend+recycle flames"], [THREE, THREE_HAT]
    game = table(
        "kyuzo gorobei",
        raiders=spare[:1],
        discards=spare[1:],
        lines=[line],
        animal=[0],
        passed=[1],
        max_steps=30,
    )
    game.play(*["suffer recycle first", "fight", "discard"] * 10)
    assert (game.game.is_truncated, game.game.returns, game.cause) == (True, [0, 0], None)
