"""Options for curricula. The lockstep tests and the soak play them too."""

import json

import pytest

import sellsword
import sellsword_training
from sellsword import InputError
from sellsword_training.cli import main
from tests.helpers import GAMES, TINY, played, recipe_of

TURNED = {
    "condottiere": {"hand_size": 4, "deck": {"bishop": 0, "scarecrow": 2}, "bigger_kingdoms": True},
    "samurai_spirit": {"barricades": 14, "plunderers": 17},
}
DEFAULTS = {
    "condottiere": {"hand_size": 10, "deck": {"bishop": 6}, "bigger_kingdoms": False},
    "samurai_spirit": {"barricades": None, "plunderers": None},
}


@pytest.mark.parametrize(
    ("name", "dials"), [*TURNED.items(), ("samurai_spirit", {"barricades": 0, "plunderers": 1})]
)
def test_a_game_keeps_the_contract_with_its_dials_turned(name, dials):
    sellsword.testing.check_game(name, games=1, num_players=3, **dials)


@pytest.mark.parametrize("name", GAMES)
def test_files_name_only_the_dials_that_are_turned(name):
    assert played(name, 20, **DEFAULTS[name]).position() == played(name, 20).position()
    assert not played(name, 20).record()["options"].keys() & TURNED[name].keys()
    game = played(name, 20, **TURNED[name])
    assert game.record()["options"].items() >= TURNED[name].items()
    assert sellsword.from_record(json.loads(json.dumps(game.record()))).position() == game.position()


@pytest.mark.parametrize(
    ("seats", "connected"), [(2, ["lucca", "siena", "firenze"]), (4, ["siena", "firenze"])]
)
def test_bigger_kingdoms_take_one_more_connected_region_and_as_many_in_all(seats, connected):
    def wins_with_roma(regions, **dials):
        position = {
            "game": "condottiere",
            "options": {"num_players": seats, **dials},
            "phase": "attack",
            "regions": [regions, *[[]] * (seats - 1)],
        }
        return "roma" in sellsword.from_position(position).view(0)["wins_with"][0]

    assert wins_with_roma(connected) and not wins_with_roma(connected, bigger_kingdoms=True)
    assert wins_with_roma([*connected, "napoli"], bigger_kingdoms=True)
    assert wins_with_roma([*connected, "torino", "venezia"], bigger_kingdoms=True)


def test_a_position_has_only_the_cards_of_its_deck():
    position = {
        "game": "condottiere",
        "options": {"num_players": 2, "deck": {"Mercenary_10": 1}},
        "battle": "roma",
    }
    game = sellsword.from_position(position | {"hands": [["mercenary 10", "winter"], ["spring"]]})
    assert game.view(0)["unseen"]["mercenary 10"] == 0 and game.view(0)["draw_pile_size"] == 100
    with pytest.raises(InputError, match="2 copies of mercenary 10, and the deck has 1"):
        sellsword.from_position(position | {"hands": [["mercenary 10"], ["mercenary 10"]]})


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("condottiere", {"hand_size": 0}, "hand_size"),
        (
            "condottiere",
            {"num_players": 6, "hand_size": 16},
            "hand_size = 16 can't be dealt to num_players = 6",
        ),
        ("condottiere", {"hand_size": 20, "deck": {"scarecrow": 1}}, "takes 96 cards, and the deck has 95"),
        ("condottiere", {"deck": {"bishop": 7}}, "deck: bishop must be from 0 to 6"),
        ("condottiere", {"deck": {"pope": 1}}, "unknown card 'pope'"),
        ("condottiere", {"deck": {"bishop": 1, "Bishop": 2}}, "names a card twice"),
        ("condottiere", {"deck": "bishop"}, "copies by card"),
        ("samurai_spirit", {"barricades": -1}, "barricades"),
        ("samurai_spirit", {"plunderers": 53}, "plunderers: must be from 1 to 52"),
        ("samurai_spirit", {"num_players": 2, "rules": "rulebook", "plunderers": 1}, "plunderers = 1"),
    ],
)
def test_what_cannot_be_dealt_is_refused_by_name(name, options, cause):
    with pytest.raises(InputError, match=cause):
        sellsword.new_game(name, **options)


def test_a_stored_position_keeps_its_dials_and_one_written_by_hand_takes_the_environments():
    env = sellsword.env("condottiere", num_players=2, bigger_kingdoms=True)
    env.reset(options={"position": played("condottiere", 5, num_players=2).position()})
    assert not env.game.options.bigger_kingdoms
    env.reset(options={"position": {"game": "condottiere", "phase": "attack"}})
    assert env.game.options.bigger_kingdoms


def test_a_recipe_says_default_for_a_dial_that_is_untouched():
    recipe = recipe_of({"game": "samurai_spirit", "mix": {"barricades": ["default", 9]}})
    assert [recipe.spec.parse_options(one).barricades for one in recipe.table_options(0)] == [None, 9]
    with pytest.raises(InputError, match='write "default"'):
        recipe_of({"game": "samurai_spirit", "mix": {"barricades": [None, 9]}})
    assert recipe_of({"game": "condottiere"}, **{"deck.bishop": 0}).options == {"deck": {"bishop": 0}}


def test_a_mix_and_a_curriculum_turn_them_and_turn_them_back(tmp_path):
    recipe = TINY | {
        "game": "condottiere",
        "mix": {"deck": [{}, {"bishop": 0}], "bigger_kingdoms": [False, True]},
        "curriculum": [{"until": 0.1, "options": {"hand_size": 2}}],
        "options": {"num_players": 2, "max_steps": 12},
    }
    model = sellsword_training.SelfPlayPPO(recipe)

    def options():
        return [model.collector.batch.game(table).options for table in range(recipe["tables"])]

    assert {one.hand_size for one in options()} == {2}
    model.learn()
    assert {(one.hand_size, len(one.deck), one.bigger_kingdoms) for one in options()} == {
        (10, cards, bigger) for cards in (0, 1) for bigger in (False, True)
    }
    run = sellsword_training.train(recipe, tmp_path / "run")
    assert (
        sellsword_training.train(tmp_path / "run", resume=True, total_steps=2 * run.steps).steps
        == 2 * run.steps
    )


def test_commands_take_them_and_kept_games_tell_them_apart(tmp_path, capsys):
    command = ["eval", "condottiere", "random", "--games", "4", "--json", "--keep", str(tmp_path / "kept")]
    assert main([*command, "--option", "deck={bishop=0, 'mercenary 1'=2}", "--option", "hand_size=10"]) == 0
    assert json.loads(capsys.readouterr().out)["options"]["deck"] == {"mercenary 1": 2, "bishop": 0}
    assert main(command) != 0
    assert "it has option deck" in capsys.readouterr().err
