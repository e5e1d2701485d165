"""Who knows what: views, and what `resample` keeps and deals anew."""

import sellsword
from tests.oracle import samurai_spirit_box as box
from tests.samurai_spirit.tables import FOUR_HAT, ONE, ONE_HAT, THREE, TWO, TWO_HAT, defences, kiai, table

PAIR = "kyuzo gorobei"


def samples(game, count=40):
    return [game.resample(0, seed).position() for seed in range(count)]


def test_no_seat_has_a_secret():
    game = kiai("katsushiro gorobei kyuzo", [ONE, TWO]).play("reveal raiders").game
    assert game.view(0) == game.view(1) | {"seat": 0} == game.view(2) | {"seat": 0}


def test_face_down_cards_and_the_order_of_farms_and_families_are_unknown():
    def scene(raiders, intruders, step):
        village = {"farms": ["family", "farm"][::step], "families": box.FAMILIES[::step]}
        return table(PAIR, raiders=raiders, intruders=intruders, round=1, difficulty="hard", **village).game

    one, other = scene([ONE, TWO], [THREE], 1), scene([ONE_HAT, FOUR_HAT], [TWO_HAT], -1)
    assert one.view(0) == other.view(0)
    assert (one.observation(0) == other.observation(0)).all()


def test_the_sizes_of_the_stacks_and_every_discard_are_public():
    view = kiai("kanbei kyuzo", intruders=[ONE, ONE_HAT, THREE]).play("discard intruders").game.view(1)
    assert (view["raiders"], view["intruders"]) == ([None] * 4, [None])
    assert set(view["discards"]) == {TWO, ONE, ONE_HAT}


def test_a_revealed_card_stays_known_when_it_becomes_an_intruder():
    game = kiai("katsushiro gorobei", [ONE, TWO]).play("reveal raiders", "sink card 2", "support +1").game
    assert (game.view(0)["intruders"], game.view(0)["raiders"][:2]) == ([ONE], [TWO, None])
    assert {(sample["intruders"][0], sample["raiders"][0]) for sample in samples(game)} == {(ONE, TWO)}


def test_a_card_put_under_the_stack_stays_known():
    game = table("katsushiro gorobei", [ONE, TWO]).play("fight", "redraw").game
    assert game.view(1)["raiders"] == [None] * 4 + [ONE]
    assert {sample["raiders"][-1] for sample in samples(game)} == {ONE}


def test_recycle_turns_the_stack_face_down_but_not_the_intruders():
    cards = {"raiders": [ONE], "intruders": [TWO], "face_up": [ONE, TWO], "discards": [THREE]}
    game = table(PAIR, lines=[["6 no-defend+recycle flames"]], **cards).play("suffer recycle first").game
    assert (game.view(0)["raiders"], game.view(0)["intruders"]) == ([None, None], [TWO])
    assert {tuple(sample["raiders"]) for sample in samples(game)} == {(ONE, THREE), (THREE, ONE)}


def test_a_recycled_card_stays_known_to_be_in_the_game():
    boss = "6 lose-defence flames"
    game = table(PAIR, lines=[["6 no-defend+recycle flames"]], discards=[boss]).play("suffer recycle first")
    assert all(boss in sample["raiders"] for sample in samples(game.game))


def test_unseen_plunderers_could_be_any_that_the_table_has_not_seen():
    game = table(PAIR, lines=[[ONE]], discards=[TWO], round=1).game
    dealt = {card for sample in samples(game, 150) for card in sample["raiders"]}
    assert dealt == set(box.PLUNDERERS) - {ONE, TWO}


def test_from_round_two_the_earlier_cards_are_known_and_the_newcomers_are_not():
    held = defences("hat farm doll", "hat farm doll")
    game = table(PAIR, raiders=[ONE], intruders=[TWO], defences=held, round=1).play("support +1").game
    earlier = {ONE, TWO, *held[0], *held[1]}
    assert set(game.view(0)["seen_face_down"]) == earlier
    stacks = [set(sample["raiders"]) for sample in samples(game)]
    assert all(stack > earlier and len(stack) == len(earlier) + 2 for stack in stacks)
    assert set.union(*stacks) - earlier == set(box.LIEUTENANTS)


def test_resample_deals_the_farms_and_families_anew():
    farms = ["family", "farm", "barricade"]
    dealt = samples(table(PAIR, farms=farms, difficulty="hard").game)
    assert all(sorted(sample["farms"]) == sorted(farms) for sample in dealt)
    assert {sample["farms"][0] for sample in dealt} == set(farms)
    assert {sample["families"][0] for sample in dealt} == set(box.FAMILIES)


def test_resample_keeps_the_rulebooks_two_dolls_at_two_seats():
    def fewest_dolls(rules):
        game = sellsword.new_game("samurai_spirit", 0, num_players=2, rules=rules, difficulty="easy")
        stacks = (sample["raiders"] for sample in samples(game, 300))
        return min(sum(box.symbol(card) == "doll" for card in stack) for stack in stacks)

    assert fewest_dolls("house") < fewest_dolls("rulebook") == 2
