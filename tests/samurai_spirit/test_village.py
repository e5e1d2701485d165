"""Wounds, barricades, farms and families, and the ways to lose."""

from tests.samurai_spirit.tables import kiai, table

PAIR = "kyuzo gorobei"


def wound(**fields):
    return table(PAIR, lines=[["3 wound"]], **fields)


def breach(farms, **fields):
    """Seat 0 has just lost the village a barricade when none was left."""
    return table(PAIR, lines=[["1 barricade"]], barricades=0, farms=farms, **{"difficulty": "hard", **fields})


def test_the_second_wound_removes_the_token_and_turns_the_board():
    game = wound(wounded=[0])
    assert (game.wounded, game.animal) == ([], [0])


def test_an_animals_first_wound_is_a_token_again():
    game = wound(animal=[0])
    assert (game.wounded, game.animal, game.status) == ([0], [0], "running")


def test_a_wound_on_top_of_an_animals_token_loses_the_game():
    assert wound(animal=[0], wounded=[0]).game.result["cause"] == "wounds"


def test_healing_never_turns_a_board_back():
    game = kiai("heihachi gorobei", animal=True, wounded=[0]).play("heal +0")
    assert (game.wounded, game.animal) == ([], [0])


def test_losing_a_barricade_when_none_is_left_loses_a_farm():
    game = breach(["blank"] * 6, difficulty="normal")
    assert (game.barricades, len(game.farms), len(game.families)) == (0, 5, 3)


def test_a_family_back_loses_a_family():
    game = breach(["family", "farm"], families=["heal", "barricade"])
    assert (game.farms, game.families) == (["farm"], ["barricade"])


def test_a_farm_back_loses_another_farm_whose_back_applies_too():
    game = breach(["farm", "family", "barricade"])
    assert (game.farms, len(game.families)) == (["barricade"], 2)


def test_a_barricade_back_loses_another_farm_when_no_barricade_is_left():
    assert breach(["barricade", "family", "farm"]).farms == ["farm"]


def test_a_wound_back_wounds_a_random_samurai_even_one_who_has_passed():
    games = (breach(["wound", "farm"], rules="rulebook", passed=[1], spare=[], rng=rng) for rng in range(20))
    assert {tuple(game.wounded) for game in games} == {(0,), (1,)}


def test_the_game_is_lost_the_moment_the_last_farm_goes():
    game = breach(["family"], families=["heal"])
    assert (game.game.result["cause"], game.families) == ("farms", ["heal"])


def test_the_game_is_lost_the_moment_the_last_family_goes():
    assert breach(["family", "farm"], families=["heal"]).game.result["cause"] == "families"
