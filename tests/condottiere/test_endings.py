"""How a game is won, the final battle, and the rewards."""

import pytest

from tests.condottiere.tables import TIED, by_seat, decision, field, hand_sizes, play, scored, table

APART = ["torino", "venezia", "lucca", "bologna", "ancona"]  # These touch neither Roma nor each other.
NEAR_ROMA = ["siena", "napoli", "ancona"]


def after_taking_roma(seats, owned):
    others = "/" * (seats - 1)
    return scored("1" + others, regions=" ".join(owned) + others)


def final_battle(hands, lines):
    board = {"regions": TIED + " roma", "pope": "napoli", "battle": None}
    return table(hands, lines=lines, finalists=[0, 2], passed=[1, 3, 4], **board)


@pytest.mark.parametrize(("seats", "needed"), [(2, 6), (3, 6), (4, 5), (5, 5), (6, 5)])
def test_enough_regions_win(seats, needed):
    assert not after_taking_roma(seats, APART[: needed - 2]).is_over
    result = after_taking_roma(seats, APART[: needed - 1]).result
    assert (result["winners"], result["ending"]) == ([0], "regions")


@pytest.mark.parametrize(("seats", "needed"), [(2, 4), (3, 4), (4, 3), (5, 3), (6, 3)])
def test_fewer_regions_win_if_they_are_connected(seats, needed):
    assert not after_taking_roma(seats, NEAR_ROMA[: needed - 2]).is_over
    result = after_taking_roma(seats, NEAR_ROMA[: needed - 1]).result
    assert (result["winners"], result["ending"]) == ([0], "connected regions")


def test_two_separate_pairs_are_not_four_connected_regions():
    assert not after_taking_roma(2, ["siena", "torino", "milano"]).is_over


def test_a_win_in_both_ways_is_called_connected():
    assert (
        after_taking_roma(4, ["siena", "napoli", "torino", "lucca"]).result["ending"] == "connected regions"
    )


def test_the_last_lines_stay_on_the_table():
    assert field(after_taking_roma(2, NEAR_ROMA), "lines") == by_seat("1 /")


@pytest.mark.parametrize("seats", range(2, 7))
def test_a_sole_winner_gets_1_and_the_others_share_the_loss(seats):
    game = after_taking_roma(seats, APART if seats <= 3 else APART[:4])
    assert game.returns == pytest.approx([1] + [-1 / (seats - 1)] * (seats - 1))


def test_nothing_is_paid_before_the_end():
    assert after_taking_roma(3, []).returns == [0, 0, 0]


@pytest.mark.parametrize(("napoli", "pope"), [("napoli", None), ("", "napoli")])
def test_the_most_regions_win_when_none_can_be_attacked(napoli, pope):
    regions = (
        "torino mantova lucca siena / milano ferrara firenze / genova venezia bologna"
        f" / parma modena urbino / spoleto / ancona {napoli}"
    )
    result = scored("/ / / / 1 /", regions=regions, pope=pope).result
    assert (result["winners"], result["ending"]) == ([0], "most regions")


def test_the_game_goes_on_when_the_battle_for_the_last_region_is_tied():
    game = play(scored("1 / 1 / / /", regions=TIED, pope="napoli"), *["keep hand"] * 5)
    assert (field(game, "battle"), decision(game)) == ("roma", ("play", 1))


def test_a_tie_for_most_regions_deals_a_final_battle_to_the_tied_seats_from_all_110_cards():
    game = scored("/ / / / 5", hands="1 / 2 / 3 / 4 / 5", known="1 / / / /", regions=TIED, pope="napoli")
    assert (field(game, "finalists"), field(game, "battle")) == ([0, 2], None)
    assert (hand_sizes(game), len(field(game, "draw_pile"))) == ([14, 0, 14, 0, 0], 82)
    assert field(game, "known") == [[]] * 5


@pytest.mark.parametrize(
    ("lines", "leader"), [("/ / courtesan / / 5", 2), ("/ courtesan / / / 5", 2), ("/ / / / 5", 0)]
)
def test_the_token_holder_or_the_next_tied_seat_leads_the_final_battle(lines, leader):
    assert decision(scored(lines, regions=TIED, pope="napoli")) == ("play", leader)


def test_a_bishop_places_no_pope_in_the_final_battle():
    game = play(final_battle("bishop / / 1 / /", "2 / / 5 / /"), "play bishop")
    assert (field(game, "lines"), decision(game)) == (by_seat("2 / / / /"), ("play", 2))


def test_the_strongest_finalist_wins_whoever_has_the_courtesans():
    result = play(final_battle("surrender / / 1 / /", "courtesan / / 2 / /"), "play surrender").result
    assert (result["winners"], result["ending"]) == ([2], "final battle")


@pytest.mark.parametrize("lines", ["5 / / 5 / /", "/ / / /"])
def test_finalists_tied_for_strongest_share_the_win(lines):
    game = play(final_battle("1 / / 1 / /", lines), "pass", "pass")
    assert game.result["winners"] == [0, 2]
    assert game.returns == pytest.approx([3 / 8, -1 / 4, 3 / 8, -1 / 4, -1 / 4])
