"""The `heuristic` agent makes the plain choices that any player would."""

import numpy as np
import pytest

import sellsword
from tests.condottiere.tables import choosing, keeping, play, scored, table


def choices(game):
    agent = sellsword.load_agent("heuristic")
    return {game.action_name(agent.act(game.turn(), np.random.default_rng(seed))) for seed in range(5)}


def test_it_passes_a_battle_that_is_won():
    assert choices(table("10 6 drummer / 1 1", lines="3 / 2", passed=[1])) == {"pass"}


def test_it_passes_a_hopeless_battle():
    assert choices(table("1 2 3 / 1 1 1", lines="/ 10 10 heroine")) == {"pass"}


def test_it_wins_with_the_cheapest_card_that_is_enough():
    assert choices(table("1 4 10 / 1 1", lines="/ 3", passed=[1])) == {"play mercenary 4"}


def test_it_attacks_next_to_its_own_regions():
    assert choices(choosing("10 10 6 / 1 1 1", regions="torino /")) <= {"attack milano", "attack genova"}


def test_it_attacks_the_region_that_wins_the_game():
    assert choices(choosing("10 10 6 / 1 / 1 / 1", regions="torino venezia / / /")) == {"attack milano"}


def test_it_does_not_attack_the_region_that_a_rival_needs():
    game = choosing("1 / 1 1 1 1 1 / 1 / 1", regions="genova / torino venezia / /")
    assert "attack milano" not in choices(game)


def test_it_spends_its_whole_hand_to_block_a_seat_about_to_win():
    def battle(regions):
        return table("10 6 5 4 / 1 1 1 1", lines="/ 10 10 4", regions=regions, passed=[1])

    assert choices(battle("/")) == {"pass"}
    assert "pass" not in choices(battle("/ siena napoli spoleto"))


def test_it_puts_the_pope_on_the_region_that_a_rival_needs():
    game = table("bishop 1 / 1 / 1 / 1", regions="/ torino venezia / /")
    assert choices(play(game, "play bishop")) == {"pope milano"}


@pytest.mark.parametrize(
    ("card", "lines"),
    [
        ("heroine", "/ 6"),
        ("courtesan", "3 / 3"),
        ("drummer", "5 4 / 10 3"),
        ("winter", "1 1 2 / 10 6"),
        ("spring", "6 6 / 5 5 4"),
        ("bishop", "3 / 10 10"),
    ],
)
def test_it_plays_the_special_card_that_turns_the_battle(card, lines):
    assert choices(table(f"{card} scarecrow / 1 1", lines=lines, passed=[1])) == {f"play {card}"}


def test_it_surrenders_when_ahead_of_a_rival_who_can_still_play():
    assert choices(table("surrender 1 / 1 1 1 1 1", lines="10 / 6")) == {"play surrender"}


def test_it_does_not_surrender_when_behind():
    assert "play surrender" not in choices(table("surrender 10 / 1 1", lines="2 / 6"))


def test_it_rescues_its_best_mercenary_from_a_lost_battle():
    game = table("scarecrow 1 / 1 1 1", lines="10 2 / heroine heroine heroine")
    assert choices(game) == {"play scarecrow"}
    assert choices(play(game, "play scarecrow")) == {"take back mercenary 10"}


def test_it_discards_a_hand_that_cannot_fight():
    assert choices(scored("5 /", hands="scarecrow drummer / 1")) == {"discard hand"}


def test_it_keeps_its_best_cards():
    assert choices(keeping("1 10 heroine scarecrow /")) <= {"keep heroine", "keep mercenary 10"}
