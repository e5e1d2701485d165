"""The map of Italy."""

from itertools import combinations

import pytest

import sellsword
from sellsword.games import condottiere
from sellsword.games.condottiere.italy import NEIGHBOURS, REGION_NAMES
from tests.oracle.condottiere import BORDERS, MAP, largest_group

TOUCHING = {
    (name, other)
    for region, name in enumerate(REGION_NAMES)
    for number, other in enumerate(REGION_NAMES)
    if int(NEIGHBOURS[region]) >> number & 1
}


def is_connected(regions):
    reached = {regions[0]}
    for _ in regions:
        reached |= {other for region in reached for other in regions if (region, other) in TOUCHING}
    return len(reached) == len(regions)


def test_there_are_17_regions_and_34_borders_that_run_both_ways():
    assert len(REGION_NAMES) == 17
    assert len(TOUCHING) == 2 * 34
    assert {(other, region) for region, other in TOUCHING} == TOUCHING


def test_the_map_is_the_one_that_the_model_has():
    assert list(REGION_NAMES) == list(MAP)
    assert set(map(frozenset, TOUCHING)) == BORDERS


def test_the_public_borders_number_the_regions_as_an_observation_does():
    names = condottiere.REGION_NAMES
    assert {frozenset([names[one], names[other]]) for one, other in condottiere.BORDERS} == BORDERS
    assert len(condottiere.BORDERS) == 34 and all(one < other for one, other in condottiere.BORDERS)
    for number, name in enumerate(names):
        game = sellsword.new_game("condottiere", seed=0)
        game.apply(f"attack {name}")
        assert game.spec.layout.split(game.observation(0))["battle"].argmax() == number


def test_there_are_18_triangles():
    assert sum(set(combinations(three, 2)) <= TOUCHING for three in combinations(REGION_NAMES, 3)) == 18


@pytest.mark.parametrize(("size", "count"), [(3, 84), (4, 209), (5, 489)])
def test_the_number_of_connected_sets(size, count):
    sets = list(combinations(REGION_NAMES, size))
    assert sum(map(is_connected, sets)) == count
    assert sum(largest_group(regions) == size for regions in sets) == count
