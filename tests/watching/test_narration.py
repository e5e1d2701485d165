import pytest

import sellsword
from sellsword.engine.narration import narrate
from tests.samurai_spirit.tables import kiai
from tests.watching.games import GAMES, decisions


def position(name, num_players=2, **fields):
    return sellsword.from_position({"game": name, "options": {"num_players": num_players}, **fields})


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize("agent", ["heuristic", "random"])
def test_narration_tells_nothing_hidden(name, agent):
    for game, action in decisions(name, 3, agent, num_players=3):
        seat = (game.current_seat + 1) % 3
        before, retold = game.resample(seat, 1).view(seat), []
        for move, table in game.unfold(action):
            after = table.resample(seat, 2).view(seat)
            retold.append(" ".join(game.spec.narrate(before, game.spec.as_seen(move, seat), after)))
            before = after
        assert narrate(game, action, seat)[: len(retold)] == retold


@pytest.mark.parametrize("name", GAMES)
def test_every_legal_action_can_be_told_and_annotated(name):
    for game, _ in decisions(name, 4, "random", num_players=2, rules="rulebook"):
        seat = game.current_seat
        for action in game.legal_actions()[:4]:
            told = " ".join(
                [*narrate(game, action, seat), game.spec.annotate(game.view(seat), game.action_name(action))]
            )
            assert "None" not in told


def test_a_kept_card_is_named_only_to_its_seat():
    game = position("condottiere", phase="keep", refill_due=True, hands=[["heroine", "bishop", "winter"], []])
    assert narrate(game, "keep heroine", 0) == ["Seat 0 keeps Heroine."]
    assert narrate(game, "keep heroine", 1) == ["Seat 0 keeps a card."]


def test_a_battle_that_forced_passes_end_is_told_with_its_last_card():
    lines = [["mercenary 5"], ["mercenary 6", "courtesan"]]
    game = position("condottiere", battle="roma", hands=[["drummer"], []], lines=lines)
    assert narrate(game, "play drummer", 1) == [
        "Seat 0 plays Drummer. Strength: seat 0 from 5 to 10.",
        "Seat 1 has no cards, and passes.",
        "Seat 0 has no cards, and passes. The battle for Roma is over: seat 0 has 10, seat 1 has 7. "
        "Seat 0 takes Roma. Seat 1 gets the token, for the most Courtesans. "
        "The hands are refilled, to 11 and 10 cards.",
    ]
    assert game.steps == 0


def test_the_end_of_a_round_is_told_with_its_costs():
    game = position(
        "samurai_spirit",
        samurai=["kanbei", "kyuzo"],
        families=["heal", "barricade", "intruders"],
        passed=[1],
        raiders=["3 doll"],
        defences=[["4 hat"], ["2 doll"]],
    )
    assert narrate(game, "pass", 0) == [
        "Kanbei (seat 0) passes. Round 1 is over. Kyuzo defended no hat, which costs a wound. "
        "Kanbei and Kyuzo defended no farm, which costs a farm each. Kanbei defended no doll, which costs a family. "
        "The families mend a barricade and drive off every intruder. "
        "Kyuzo (seat 1) is wounded. The village now has 4 farms and 2 families. Round 2 begins, with 5 raiders."
    ]


def test_a_region_that_would_win_the_game_is_pointed_out():
    regions = [[], ["modena", "firenze", "spoleto"]]
    game = position("condottiere", phase="attack", regions=regions, hands=[["heroine"], ["heroine"]])
    assert game.spec.annotate(game.view(0), "attack ancona") == "would win the game for seat 1"
    assert narrate(game, "attack ancona", 0) == ["Seat 0 attacks Ancona. It would win the game for seat 1."]
    assert narrate(game, "attack torino", 0) == ["Seat 0 attacks Torino."]


def test_a_loss_to_the_last_raider_is_no_end_of_a_round():
    game = position(
        "samurai_spirit",
        samurai=["heihachi", "kyuzo"],
        phase="card",
        card="4 hat",
        held_by=[0],
        then="second fight",
        lines=[["3 doll", "2 doll"], []],
        barricades=0,
        farms=["blank"],
    )
    told = " ".join(narrate(game, "confront", 0))
    assert told.endswith("The last farm is gone. The team loses.")
    assert "is over" not in told


def test_a_second_kiai_in_a_row_by_daisuke_is_announced():
    table = kiai("daisuke kanbei", others=[["1 hat flames"]]).play("lift +1")
    assert "Kiai! Daisuke" in " ".join(narrate(table.play("give +0").game, "confront", 0))
