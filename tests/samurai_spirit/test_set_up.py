"""The options, the deal, and positions that are refused."""

import pytest

import sellsword
from tests.oracle import samurai_spirit_box as box
from tests.samurai_spirit.tables import Table


def deal(seed=0, **options):
    return Table(sellsword.new_game("samurai_spirit", seed, **options))


def dolls(cards):
    return sum(box.symbol(card) == "doll" for card in cards)


@pytest.mark.parametrize("seats", range(2, 8))
@pytest.mark.parametrize(
    ("difficulty", "extra_barricades", "plunderers_each", "backs"),
    [("easy", 3, 6, False), ("normal", 2, 7, False), ("hard", 1, 7, True), ("heroic", 0, 7, True)],
)
def test_the_deal_follows_the_difficulty(seats, difficulty, extra_barricades, plunderers_each, backs):
    game = deal(num_players=seats, difficulty=difficulty)
    assert game.barricades == seats + extra_barricades
    assert len(set(game.raiders)) == len(game.raiders) == plunderers_each * seats
    assert set(game.unseen) == set(game.raiders) <= set(box.PLUNDERERS)
    assert sorted(game.farms) == (sorted(box.FARM_BACKS["house"]) if backs else ["blank"] * 6)
    assert sorted(game.families) == sorted(box.FAMILIES)
    assert len(set(game.samurai)) == seats
    assert (game.round, game.token_at) == (1, list(range(seats)))
    assert game.lines == game.defences == [[]] * seats
    assert game.passed == game.animal == game.wounded == game.intruders == game.discards == game.face_up == []


def test_the_defaults_are_house_rules_at_normal_difficulty_without_spare_tokens():
    game = deal()
    assert (game.options["rules"], game.options["difficulty"]) == ("house", "normal")
    assert (game.options["max_steps"], game.spare) == (2000, [])


def test_samurai_starter_plunderers_and_village_are_random():
    games = [deal(seed, num_players=3, difficulty="hard").game.position() for seed in range(60)]
    assert {game["samurai"][0] for game in games} == set(box.SAMURAI)
    assert {game["seat"] for game in games} == {0, 1, 2}
    assert {card for game in games for card in game["raiders"]} == set(box.PLUNDERERS)
    assert {game["farms"][0] for game in games} == set(box.FARM_BACKS["house"])
    assert {game["families"][0] for game in games} == set(box.FAMILIES)


def test_the_rulebook_has_one_wound_among_its_farm_backs():
    assert sorted(deal(rules="rulebook", difficulty="hard").farms) == sorted(box.FARM_BACKS["rulebook"])


def test_named_samurai_take_the_seats_in_order_in_any_letter_case():
    assert deal(samurai=["KYUZO", "Kanbei", "gorobei"]).samurai == ["kyuzo", "kanbei", "gorobei"]


def test_shichiroji_is_daisuke():
    assert deal(samurai=["Shichiroji", "kyuzo"]).samurai == ["daisuke", "kyuzo"]


def test_epic_is_heroic():
    assert deal(difficulty="epic").game.position() == deal(difficulty="heroic").game.position()


@pytest.mark.parametrize(
    ("options", "has_spare"),
    [({}, False), ({"spare_tokens": True}, True), ({"rules": "rulebook"}, True)],
)
def test_two_seats_have_spare_tokens_on_request_or_by_the_rulebook(options, has_spare):
    game = deal(samurai=["heihachi", "daisuke"], **options)
    assert game.spare == (box.SAMURAI[2:] if has_spare else [])


def test_the_rulebook_gives_three_seats_no_spare_tokens():
    assert deal(num_players=3, rules="rulebook").spare == []


def test_only_the_rulebook_deals_two_seats_again_until_there_are_two_dolls():
    def fewest_dolls(rules):
        games = (deal(seed, num_players=2, rules=rules, difficulty="easy") for seed in range(300))
        return min(dolls(game.raiders) for game in games)

    assert fewest_dolls("house") < fewest_dolls("rulebook") == 2


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"num_players": 1}, "(?i)solo"),
        ({"num_players": 8}, "num_players"),
        ({"difficulty": "brutal"}, "heroic"),
        ({"rules": "mine"}, "rulebook"),
        ({"samurai": ["kyuzo", "musashi"]}, "musashi"),
        ({"samurai": ["daisuke", "shichiroji"]}, "samurai"),
        ({"samurai": ["kyuzo", "kanbei"], "num_players": 3}, "samurai"),
    ],
)
def test_bad_options_are_refused(options, complaint):
    with pytest.raises(sellsword.InputError, match=complaint):
        deal(**options)
