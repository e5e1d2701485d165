"""The product against an independent model of the rules, step by step."""

from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import pytest

import sellsword
from tests.condottiere.tables import TIED, keeping, table
from tests.oracle.condottiere import DECK, MAP, Model, largest_group
from tests.oracle.lockstep import legal_names, noisy_heuristic, play_in_lockstep

SEAT_COUNTS = range(2, 7)
RULE_SETS = ("house", "rulebook")

CARDS_THAT_ACT = ("drummer", "winter", "spring", "bishop", "scarecrow", "surrender")
EVENTS = {
    *(f"{phase} phase" for phase in ("attack", "play", "take back", "pope", "discard", "keep")),
    *(f"forced {phase}" for phase in ("attack", "play", "take back", "pope", "keep")),
    *(f"{card} {effect}" for card in CARDS_THAT_ACT for effect in ("acts", "finds nothing")),
    *(f"known card leaves in the {phase} phase" for phase in ("play", "keep")),
    *("token to courtesans", "token to courtesans after a tie", "token moves on"),
    *("token to winner", "token to winner on tied courtesans", "attack without cards"),
    *("no refill", "refill of empty hands", "0 kept", "1 kept", "2 kept"),
    *("all regions are owned", "the pope holds the last region"),
    *("a finalist has the token", "no finalist has the token", "bishop in the final battle"),
    *(f"won by {ending}" for ending in ("regions", "connected regions", "most regions", "final battle")),
    *("sole win", "shared win", "truncation"),
}
REFILL_EVENTS = {"house": "the draw pile runs out", "rulebook": "all is shuffled for a refill"}


def late_game(rng, **options):
    """A new battle on a map that is as full as it gets, or nearly, with short hands."""
    seats = options["num_players"]
    in_all, connected = (6, 4) if seats <= 3 else (5, 3)
    regions, free = [[] for _ in range(seats)], []
    for number, region in enumerate(rng.permutation(list(MAP)).tolist()):
        takers = [
            owned
            for owned in regions
            if len(owned) + 1 < in_all and largest_group([*owned, region]) < connected
        ]
        (min(takers, key=len) if takers and number >= 2 else free).append(region)
    cards = rng.permutation(list(DECK.elements())).tolist()
    hands = [[cards.pop() for _ in range(rng.integers(1, 6))] for _ in range(seats)]
    token = int(rng.integers(seats))
    return sellsword.from_position(
        {"game": "condottiere", "options": options, "rng": int(rng.integers(2**32)), "phase": "attack"}
        | {"seat": token, "token": token, "regions": [regions[seat] for seat in rng.permutation(seats)]}
        | {"hands": hands, "discards": cards[: rng.integers(len(cards))]}
    )


def compare_views(game, model):
    seat = game.steps % game.num_players
    view, position = game.view(seat), model.position()
    assert view["strengths"] == model.strengths()
    assert view["to_act"] == game.current_seat == (model.seat if model.status == "running" else None)
    assert view["hand"] == position["hands"][seat]
    assert view["hand_sizes"] == [len(hand) for hand in model.hands]
    assert view["draw_pile_size"] == len(model.draw_pile)
    for public in ("lines", "known", "discards", "passed", "regions", "token", "pope", "battle"):
        assert view[public] == position[public], public


def lockstep(game, choose):
    model = Model(game.position())
    play_in_lockstep(game, model, choose, compare_views)
    return model.events


def preferring(*wanted):
    """A policy that takes the first of these actions that is legal, else the last legal one."""

    def choose(game):
        names = legal_names(game)
        return next((name for name in wanted if name in names), names[-1])

    return choose


def matches(rng, **options):
    """Games, and the noise of the policy that plays each."""
    for noise in (1, 0.3):
        yield sellsword.new_game("condottiere", seed=int(rng.integers(2**32)), **options), noise
    for noise in (1, 1, 1, 0.3) * (2 if options["num_players"] >= 4 else 1):
        yield late_game(rng, **options), noise


@cache
def events_of_whole_games(num_players, rules):
    rng = np.random.default_rng([num_players, RULE_SETS.index(rules)])
    games = matches(rng, num_players=num_players, rules=rules)
    return set().union(*(lockstep(game, noisy_heuristic(noise, rng)) for game, noise in games))


@cache
def events_of_rare_moments(rules):
    def last_battle(hands, **fields):
        return table(hands, lines="/ / / / 5", rules=rules, **fields)

    games = [
        (last_battle("1 / / / /", regions=TIED, pope="napoli"), preferring("pass")),
        (last_battle("courtesan / / / /", regions=TIED, pope="napoli"), preferring("play courtesan")),
        (last_battle("bishop / / / / 1", regions=TIED + " napoli", max_steps=5), preferring("play bishop")),
    ]
    battle = "roma" if rules == "rulebook" else None
    for card in DECK:
        hand = f"{card.removeprefix('mercenary')} 2 bishop /"
        game = keeping(hand, battle=battle, known="2 /", rules=rules, max_steps=3)
        games.append((game, preferring(f"keep {card}")))
    for region in MAP:
        game = table("bishop / 1", battle="siena" if region == "roma" else "roma", rules=rules, max_steps=2)
        games.append((game, preferring("play bishop", f"pope {region}")))
    return set().union(*(lockstep(game, choose) for game, choose in games))


def events(rules):
    return events_of_rare_moments(rules).union(
        *(events_of_whole_games(seats, rules) for seats in SEAT_COUNTS)
    )


@pytest.mark.parametrize(("num_players", "rules"), list(product(SEAT_COUNTS, RULE_SETS)))
def test_the_product_and_the_model_agree_at_every_step(num_players, rules):
    assert "sole win" in events_of_whole_games(num_players, rules)


DIALS = [
    {"num_players": 2, "hand_size": 1},
    {"num_players": 2, "hand_size": 25, "bigger_kingdoms": True},
    {
        "num_players": 4,
        "hand_size": 3,
        "deck": dict.fromkeys(DECK, 2) | {"bishop": 0},
    },  # The fewest cards that do.
    {"num_players": 6, "hand_size": 5, "bigger_kingdoms": True, "deck": {"scarecrow": 1, "mercenary 10": 0}},
]


@pytest.mark.slow
@pytest.mark.parametrize("rules", RULE_SETS)
@pytest.mark.parametrize("dials", DIALS)
def test_they_agree_with_the_dials_turned(dials, rules):
    rng, reached = np.random.default_rng(0), set()
    for seed, noise in enumerate((1, 0.3, 0.1)):
        game = sellsword.new_game("condottiere", seed, rules=rules, **dials)
        deal = game.position()
        assert {len(hand) for hand in deal["hands"]} == {dials["hand_size"]}
        assert sum(map(Counter, deal["hands"]), Counter(deal["draw_pile"])) == Counter(
            {**DECK, **dials.get("deck", {})}
        )
        reached |= lockstep(game, noisy_heuristic(noise, rng))
    assert "sole win" in reached


@pytest.mark.parametrize("rules", RULE_SETS)
def test_the_lockstep_reaches_every_rule(rules):
    assert (EVENTS | {REFILL_EVENTS[rules]}) - events(rules) == set()


def test_the_lockstep_chooses_every_action():
    reached = events("house") | events("rulebook")
    assert set(sellsword.new_game("condottiere", seed=0).spec.actions) - reached == set()


@pytest.mark.parametrize(("num_players", "rules"), list(product(SEAT_COUNTS, RULE_SETS)))
def test_the_first_deal_is_ten_cards_each_and_a_random_token_holder(num_players, rules):
    deals = [
        sellsword.new_game("condottiere", seed=seed, num_players=num_players, rules=rules).position()
        for seed in range(40)
    ]
    for deal in deals:
        assert [len(hand) for hand in deal["hands"]] == [10] * num_players
        assert sum(map(Counter, deal["hands"]), Counter(deal["draw_pile"])) == DECK
        assert (deal["phase"], deal["seat"], deal["steps"]) == ("attack", deal["token"], 0)
        assert deal["regions"] == deal["lines"] == deal["known"] == [[]] * num_players
        assert not any(deal[field] for field in ("discards", "passed", "pope", "battle", "refill_due"))
    assert {deal["token"] for deal in deals} == set(range(num_players))
    assert len({tuple(deal["draw_pile"]) for deal in deals}) == len(deals)
