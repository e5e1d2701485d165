"""The `heuristic` agent makes the plain choices that any player would."""

import sellsword
from tests.samurai_spirit.tables import FOUR, FOUR_HAT, ONE, THREE_HAT, TWO, defences, kiai, table


def choice(position):
    return position.game.action_name(sellsword.load_agent("heuristic").act(position.game.turn()))


def test_it_fights_while_it_has_room_and_lacks_defences():
    assert choice(table("kanbei gorobei")) == "fight"


def test_it_defends_a_doll_that_it_lacks():
    assert choice(table("kanbei gorobei", [TWO]).play("fight")) == "defend"


def test_it_hands_on_a_card_that_would_take_it_over():
    lines, held = [[FOUR_HAT, THREE_HAT]], defences("hat farm doll", "hat farm")
    assert choice(table("heihachi kanbei", [FOUR], lines=lines, defences=held).play("fight")) == "hand left"


def test_it_ignores_a_penalty_when_it_can():
    assert choice(table("kanbei gorobei", [ONE], lines=[["3 wound"]])) == "ignore penalty"


def test_it_uses_a_kiai_to_mend_a_barricade():
    assert choice(kiai("heihachi kanbei", barricades=1)) == "add barricade"
