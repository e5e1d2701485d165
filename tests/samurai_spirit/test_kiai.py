"""When a Kiai resolves, and the seven powers on both sides of the board."""

import pytest

from tests.oracle import samurai_spirit_box as box
from tests.samurai_spirit.tables import (
    FOUR,
    FOUR_HAT,
    ONE,
    ONE_HAT,
    RESERVE,
    THREE,
    THREE_HAT,
    TWO,
    TWO_HAT,
    kiai,
    table,
)

CARDS = [ONE_HAT, TWO_HAT, FOUR_HAT]
BOTH_SIDES = pytest.mark.parametrize(("animal", "count"), [(False, 2), (True, 3)])


def test_kiai_values():
    everyone = " ".join(box.SAMURAI)
    assert table(everyone).game.view(0)["kiai_values"] == [8, 8, 9, 9, 9, 10, 10]
    assert table(everyone, animal=list(range(7))).game.view(0)["kiai_values"] == [11, 11, 12, 12, 12, 13, 13]


@pytest.mark.parametrize("rules", ["house", "rulebook"])
def test_the_oldest_card_is_discarded_even_if_the_power_is_declined(rules):
    game = kiai("gorobei kyuzo", rules=rules, spare=[]).play("decline")
    assert (game.lines[0], game.discards, game.raiders) == ([THREE_HAT, FOUR], [TWO], RESERVE)


@pytest.mark.parametrize(("rules", "discards"), [("house", [TWO]), ("rulebook", [])])
def test_house_rules_discard_before_the_power_and_the_rulebook_after_it(rules, discards):
    game = kiai("gorobei kyuzo kanbei", rules=rules)
    assert (game.phase, game.discards) == ("discard raiders", discards)


def test_by_the_rulebook_a_power_can_leave_no_card_to_discard():
    game = table(
        "daisuke kyuzo gorobei",
        ["6 lose-defence flames"],
        lines=[["5 hat wound"]],
        animal=[0],
        rules="rulebook",
    )
    game.play("fight", "lift +0", "give +1", "lift +0", "give +2", "defend")
    assert (game.lines[0], game.discards) == ([], [])


@pytest.mark.parametrize("name", ["heihachi", "kanbei"])
def test_a_power_that_would_do_nothing_is_not_offered(name):
    game = kiai(f"{name} kyuzo")
    assert (game.lines[0], game.decision) == ([THREE_HAT, FOUR], (1, "action"))


def test_a_kiai_resolves_in_the_turn_of_another():
    game = table("kyuzo gorobei", [ONE], lines=[["3 hat left"], [FOUR, FOUR_HAT]])
    assert (game.decision, game.owner) == ((1, "discard raiders"), 0)
    assert game.play("decline").decision == (0, "action")


def test_a_transformation_can_cause_a_kiai():
    game = table("kyuzo gorobei", lines=[[FOUR, FOUR_HAT, "4 wound"]], wounded=[0])
    assert game.decision == (0, "lend")


def test_a_lost_card_can_cause_a_kiai():
    game = kiai("kikuchiyo gorobei", others=[[FOUR_HAT, "4 wound", ONE, TWO]]).play("strike +1")
    assert game.decision == (1, "discard raiders")


def test_a_samurai_who_has_passed_has_no_kiai():
    line = [FOUR, FOUR_HAT, ONE]
    game = table("kyuzo gorobei", ["3 wound"], lines=[[], line], passed=[1]).play("fight")
    assert game.lines[1] == line


def test_a_chain_goes_clockwise_from_the_owner_of_the_turn():
    # Seat 1's penalty gives Daisuke his Kiai, and he moves a card so that seats 0 and 1 both stand at 9.
    lines = [["4 wound", FOUR_HAT, ONE_HAT, "3 wound"], [TWO, "1 barricade", "3 hat left"], [THREE, ONE]]
    game = table("gorobei kyuzo daisuke", [FOUR], seat=1, lines=lines).play("lift +1", "give +2", "confront")
    assert game.decision == (1, "lend")
    assert game.play("decline").decision == (0, "discard raiders")


def test_totals_are_not_tested_in_the_middle_of_a_power():
    game = kiai("kikuchiyo gorobei", animal=True, others=[[FOUR_HAT, "4 wound", ONE, TWO]])
    assert game.play("strike +1").decision == (0, "strike")
    assert game.play("strike +1").decision == (0, "second fight")


def test_heihachi_adds_a_barricade():
    game = kiai("heihachi kyuzo", barricades=1, wounded=[1]).play("add barricade")
    assert (game.barricades, game.wounded, game.decision) == (2, [1], (1, "action"))


@pytest.mark.parametrize(("first_half", "barricades"), [("add barricade", 2), ("decline", 1)])
def test_heihachi_as_an_animal_also_heals_anyone_even_one_who_has_passed(first_half, barricades):
    game = kiai("heihachi kyuzo gorobei", animal=True, barricades=1, wounded=[0, 2], passed=[2])
    assert game.play(first_half).legal == {"heal +0", "heal +2", "decline"}
    assert (game.play("heal +2").wounded, game.barricades) == ([0], barricades)


def test_daisuke_moves_the_last_card_of_any_line_to_anyone_who_has_not_passed():
    game = kiai("daisuke gorobei kanbei kyuzo", others=[[TWO, ONE_HAT], [], [THREE]], passed=[3])
    assert game.legal == {"lift +0", "lift +1", "decline"}
    assert game.play("lift +1").legal == {"give +0", "give +1", "give +2"}
    assert game.play("give +2").decision == (2, "card")
    assert (game.play("confront").lines[1:3], game.decision) == ([[TWO], [ONE_HAT]], (1, "action"))


def test_daisuke_may_give_a_card_back_for_its_owner_to_defend():
    game = kiai("daisuke gorobei", others=[[TWO]]).play("lift +1", "give +1", "defend")
    assert (game.lines[1], game.defences[1]) == ([], [TWO])


def test_daisuke_as_an_animal_moves_up_to_two_cards():
    game = kiai("daisuke gorobei", animal=True)
    game.play("lift +0", "give +1", "confront", "lift +0", "give +1", "confront")
    assert (game.lines[1], game.decision) == ([FOUR, THREE_HAT], (1, "action"))


def test_a_card_from_daisuke_is_lifted_before_it_is_placed_so_it_can_go_over_again():
    game = kiai("daisuke gorobei", others=[[FOUR_HAT, "4 wound", THREE]]).play(
        "lift +1", "give +1", "confront"
    )
    assert game.barricades == 3


@pytest.mark.parametrize(("name", "talent"), [("heihachi", []), ("katsushiro", []), ("kyuzo", ["discard"])])
def test_a_card_from_daisuke_allows_no_talent_but_kyuzos(name, talent):
    game = kiai(f"daisuke {name} gorobei", others=[[TWO_HAT], [TWO]]).play("lift +2", "give +1")
    assert game.legal == {"confront", "defend", *talent}


@BOTH_SIDES
def test_gorobei_discards_the_top_raiders(animal, count):
    game = kiai("gorobei kyuzo", CARDS, animal).play("discard raiders")
    assert (game.raiders, set(game.discards)) == (CARDS[count:] + RESERVE, {TWO, *CARDS[:count]})


@BOTH_SIDES
def test_kanbei_discards_the_top_intruders(animal, count):
    game = kiai("kanbei kyuzo", animal=animal, intruders=[*CARDS, ONE]).play("discard intruders")
    assert (game.intruders, set(game.discards)) == ([*CARDS[count:], ONE], {TWO, *CARDS[:count]})


def test_a_power_that_finds_fewer_cards_takes_what_is_there():
    assert kiai("kanbei kyuzo", intruders=[ONE]).play("discard intruders").intruders == []


def test_kyuzo_picks_a_lender_whose_token_is_at_home_and_another_to_receive_it():
    game = kiai("kyuzo gorobei kanbei daisuke", token_at=[0, 1, 1, 3], passed=[3], barricades=1)
    assert game.legal == {"lend +0", "lend +1", "decline"}
    assert game.play("lend +1").legal == {"give +0", "give +2"}
    game.play("give +2")
    assert (game.token_at, game.intruders, game.decision) == ([0, 2, 1, 3], [], (1, "action"))


@pytest.mark.parametrize("first_half", ["lend +0", "decline"])
def test_kyuzo_as_an_animal_also_adds_a_barricade(first_half):
    assert kiai("kyuzo gorobei", animal=True, barricades=1).play(first_half, "add barricade").barricades == 2


def test_kikuchiyo_discards_the_last_card_of_any_line_but_that_of_one_who_has_passed():
    game = kiai("kikuchiyo gorobei kanbei", others=[[ONE, TWO], [ONE_HAT]], passed=[2])
    assert game.legal == {"strike +0", "strike +1", "decline"}
    assert (game.play("strike +1").lines[1], game.phase) == ([ONE], "second fight")


def test_kikuchiyo_as_an_animal_discards_up_to_two():
    game = kiai("kikuchiyo gorobei", animal=True, others=[[ONE_HAT, ONE, TWO]]).play("strike +1", "strike +1")
    assert (game.lines[1], game.phase) == ([ONE_HAT], "second fight")


def test_declining_the_first_use_ends_a_power_that_works_up_to_twice():
    assert kiai("kikuchiyo gorobei", animal=True).play("decline").phase == "second fight"


def test_katsushiro_reveals_two_raiders_and_orders_them():
    game = kiai("katsushiro gorobei", CARDS).play("reveal raiders", "sink card 1")
    assert (game.raiders[:3], game.face_up) == ([TWO_HAT, ONE_HAT, FOUR_HAT], CARDS[:2])


def test_katsushiro_as_an_animal_puts_three_raiders_in_any_order():
    orders = set()
    for first in "123":
        for second in "12":
            game = kiai("katsushiro gorobei", CARDS, animal=True)
            game.play("reveal raiders", f"sink card {first}", f"sink card {second}")
            assert (game.face_up, game.raiders[3:]) == (CARDS, RESERVE)
            orders.add(tuple(game.raiders))
    assert len(orders) == 6
