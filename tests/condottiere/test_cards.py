"""What each card does."""

import pytest

from tests.condottiere.tables import (
    by_seat,
    cards,
    decision,
    field,
    for_each_seat,
    legal,
    play,
    strengths,
    table,
)

either_rules = pytest.mark.parametrize("rules", ["house", "rulebook"])


def strengths_of(lines, rules="house"):
    return strengths(table(for_each_seat("bishop", lines), lines=lines, rules=rules))


def after(card, lines, **fields):
    """Seat 0 has just played `card` on these lines."""
    return play(table(for_each_seat(f"{card} 1", lines), lines=lines, **fields), f"play {card}")


@either_rules
@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("10 10 5 4 /", [29, 0]),
        ("10 10 5 4 / winter", [4, 0]),
        ("2 5 5 / 1 4 heroine spring", [18, 15]),
        ("10 6 5 drummer /", [42, 0]),
        ("10 6 5 drummer / winter", [6, 0]),
        ("4 drummer / 5 spring", [8, 8]),
    ],
)
def test_worked_examples_of_strength(lines, expected, rules):
    assert strengths_of(lines, rules) == expected


@either_rules
@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("6 3 1 1 / 6 1 1", [5, 2]),
        ("1 3 heroine / 4 courtesan winter", [12, 1]),
        ("drummer 5 3 4 heroine / drummer 10 6 4", [34, 20]),
    ],
)
def test_worked_examples_of_a_bishop(lines, expected, rules):
    assert strengths(after("bishop", lines, rules=rules)) == expected


@pytest.mark.parametrize(("rules", "expected"), [("house", 18), ("rulebook", 15)])
def test_a_drummer_doubles_the_bonus_of_spring_under_house_rules_only(rules, expected):
    assert strengths_of("2 4 drummer / spring", rules) == [expected, 0]


@pytest.mark.parametrize("value", [1, 2, 3, 4, 5, 6, 10])
def test_a_mercenary_counts_as_printed(value):
    assert strengths(play(table(f"{value} / 1"), f"play mercenary {value}")) == [value, 0]


@pytest.mark.parametrize("other", ["", "drummer", "winter", "spring"])
def test_a_heroine_is_always_10_and_a_courtesan_always_1(other):
    assert strengths_of(f"heroine {other} / courtesan {other}") == [10, 1]


def test_a_drummer_doubles_its_own_mercenaries_played_before_or_after_it():
    game = after("drummer", "3 / 4")
    assert strengths(game) == [6, 4]
    assert strengths(play(game, "play mercenary 1", "play mercenary 1")) == [8, 5]


@pytest.mark.parametrize(("card", "expected"), [("drummer", 10), ("winter", 1), ("spring", 8)])
def test_a_second_drummer_winter_or_spring_adds_nothing(card, expected):
    assert strengths(after(card, f"5 {card} /")) == [expected, 0]


def test_winter_makes_every_mercenary_1_or_2_with_a_drummer():
    assert strengths(after("winter", "10 6 / 5 4 drummer")) == [2, 4]


@pytest.mark.parametrize(("season", "other"), [("winter", "spring"), ("spring", "winter")])
def test_a_season_discards_every_card_of_the_other(season, other):
    game = after(season, f"{other} / {other}")
    assert field(game, "lines") == [[season], []]
    assert field(game, "discards") == [other, other]


def test_spring_adds_3_to_each_mercenary_of_the_highest_value_on_the_table():
    assert strengths(after("spring", "6 6 2 / 6 / 5 heroine")) == [20, 9, 15]


def test_spring_looks_at_the_table_when_the_battle_is_scored():
    game = play(table("spring 1 / 6 1", lines="5 2 /"), "play spring", "play mercenary 6", "pass", "pass")
    assert field(game, "regions") == [[], ["roma"]]  # 7 against 9


def test_a_bishop_discards_the_highest_mercenaries_of_all_lines_passed_or_not():
    game = after("bishop", "6 2 / 6 6 / 6 5", passed=[2])
    assert field(game, "lines") == by_seat("2 / / 5")
    assert field(game, "discards") == cards("6 6 6 6 bishop")


@pytest.mark.parametrize("other", ["drummer", "winter"])
def test_a_bishop_goes_by_printed_value(other):
    assert field(after("bishop", f"4 {other} / 5"), "lines") == by_seat(f"4 {other} /")


def test_a_bishop_spares_heroines_and_courtesans():
    assert field(after("bishop", "10 heroine / 1 courtesan"), "lines") == by_seat("heroine / 1 courtesan")
    assert field(after("bishop", "heroine / 1 courtesan"), "lines") == by_seat("heroine / courtesan")


def test_a_bishop_with_nothing_to_discard_still_places_the_pope():
    game = after("bishop", "/")
    assert decision(game) == ("pope", 0)
    assert field(play(game, "pope siena"), "pope") == "siena"
    assert decision(game) == ("play", 1)


def test_the_pope_may_go_to_any_unowned_region_but_the_battle():
    game = after("bishop", "/", regions="torino / lucca")
    every = {action for action in game.spec.actions if action.startswith("pope")}
    assert every - legal(game) == {"pope torino", "pope lucca", "pope roma"}


@pytest.mark.parametrize(("action", "pope"), [("pope siena", "siena"), ("pope off", None)])
def test_the_pope_may_stay_or_leave_the_board(action, pope):
    assert field(play(after("bishop", "/", pope="siena"), action), "pope") == pope


def test_a_scarecrow_offers_only_the_mercenaries_of_its_own_line():
    game = after("scarecrow", "2 5 5 heroine courtesan drummer spring / 10")
    assert legal(game) == {"take back mercenary 2", "take back mercenary 5", "take back none"}


def test_a_scarecrow_takes_one_mercenary_back_and_is_discarded():
    game = play(after("scarecrow", "5 5 /"), "take back mercenary 5")
    assert field(game, "lines")[0] == cards("5")
    assert field(game, "hands")[0] == cards("1 5")
    assert field(game, "discards") == ["scarecrow"]
    assert decision(game) == ("play", 1)


def test_a_scarecrow_need_not_take_anything():
    assert field(play(after("scarecrow", "5 /"), "take back none"), "lines") == by_seat("5 /")


def test_a_scarecrow_with_nothing_to_take_asks_nothing():
    game = after("scarecrow", "heroine / 5")
    assert (decision(game), game.steps) == (("play", 1), 1)


@pytest.mark.parametrize(
    ("lines", "regions"), [("3 / 2", "roma /"), ("2 / 3", "/ roma"), ("2 / 2", "/"), ("/", "/")]
)
def test_a_surrender_ends_the_battle_as_it_stands(lines, regions):
    game = after("surrender", lines)
    assert (field(game, "phase"), field(game, "regions")) == ("discard", by_seat(regions))
    assert "surrender" in field(game, "discards")
