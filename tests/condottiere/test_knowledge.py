"""Who knows what."""

from collections import Counter

import numpy as np
import pytest

from tests.condottiere.tables import by_seat, cards, field, hand_sizes, keeping, play, scored, table


def same_for(seat, one, other):
    return (
        one.view(seat) == other.view(seat)
        and np.array_equal(one.observation(seat), other.observation(seat))
        and one.turn(seat).history == other.turn(seat).history
        and one.resample(seat, 1).position() == other.resample(seat, 1).position()
    )


def test_a_hand_is_private():
    one, other = table("1 2 / 10 bishop"), table("1 2 / 3 winter")
    assert same_for(0, one, other)
    assert one.view(1)["hand"] == cards("10 bishop")


def test_nobody_knows_the_draw_pile():
    one, other = table("1 / 2", draw_pile="heroine"), table("1 / 2", draw_pile="winter", rng=1)
    assert same_for(0, one, other) and same_for(1, one, other)


@pytest.mark.parametrize(
    "change",
    [
        {"lines": "/ / 5"},
        {"hands": "1 / 2 / 3 3"},
        {"regions": "/ / siena"},
        {"token": 2},
        {"pope": "siena"},
        {"battle": "siena"},
        {"passed": [2]},
        {"discards": "bishop"},
        {"known": "/ / 3"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_what_is_public_shows_in_the_view_and_the_observation(change):
    one, other = table("1 / 2 / 3"), table(**{"hands": "1 / 2 / 3"} | change)
    assert one.view(1) != other.view(1)
    assert not np.array_equal(one.observation(1), other.observation(1))


def test_a_mercenary_taken_back_is_known_to_all():
    game = play(table("scarecrow 1 / 1", lines="5 /"), "play scarecrow", "take back mercenary 5")
    assert game.view(1)["known"] == by_seat("5 /")


@pytest.mark.parametrize(
    ("known", "value", "still_known"), [("5", 1, "5"), ("5", 5, ""), ("5 5", 5, "5")], ids=str
)
def test_a_mercenary_is_known_until_a_card_of_its_value_leaves_the_hand(known, value, still_known):
    game = play(table("1 5 5 / 1", known=f"{known} /"), f"play mercenary {value}")
    assert field(game, "known")[0] == cards(still_known)


@pytest.mark.parametrize(("hand", "still_known"), [("5 1", "5"), ("5 5", "")])
def test_a_kept_mercenary_stays_known_unless_its_twin_is_discarded(hand, still_known):
    game = play(keeping(f"{hand} /", known="5 /"), "keep mercenary 5", "keep no more")
    assert field(game, "known")[0] == cards(still_known)


def test_keeping_a_hand_does_not_show_whether_it_has_a_mercenary():
    one, other = (scored("5 /", hands=f"{card} / 1") for card in ("10", "drummer"))
    assert same_for(1, one, other)
    assert same_for(1, play(one, "keep hand"), play(other, "keep hand"))


def test_only_its_owner_sees_which_card_is_kept():
    one, other = (play(keeping("heroine bishop 1 /"), f"keep {card}") for card in ("heroine", "bishop"))
    assert same_for(1, one, other)
    assert one.turn(1).history[-1].action == "keep a card"
    assert one.turn(0).history[-1].action == one.history[-1].action == "keep heroine"
    assert (one.view(0)["kept"], one.view(1)["kept"]) == ("heroine", None)


def test_the_cards_not_kept_are_public():
    game = play(keeping("heroine bishop 1 /"), "keep heroine", "keep no more")
    assert game.view(1)["discards"] == cards("1 bishop")


def test_resampling_deals_anew_only_what_a_seat_cannot_see():
    game = table("1 2 / 5 10 bishop / 3", known="/ 5 10 /", lines="heroine / /", discards="winter")
    samples = [game.resample(0, seed) for seed in range(20)]
    for sample in samples:
        assert sample.view(0) == game.view(0)
        assert hand_sizes(sample) == [2, 3, 1]
        assert Counter(cards("5 10")) <= Counter(field(sample, "hands")[1])
        assert hidden_cards(sample) == hidden_cards(game)
    assert len({str(field(sample, "hands")) for sample in samples}) > 10


def hidden_cards(game):
    return sum(map(Counter, field(game, "hands")), Counter(field(game, "draw_pile")))
