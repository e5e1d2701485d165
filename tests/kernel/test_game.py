"""What a game may declare. Mistakes get a clear error, since compiled code would not notice them."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pytest

import sellsword
from sellsword import InputError, kernel
from sellsword.engine.registry import GAMES
from sellsword_training import train
from tests import toy


@kernel.rule
def deal_from_a_fresh_deck(table):
    deck = np.arange(toy.CARDS)[::-1].copy()
    table.card[0], table.card[1] = deck[0], deck[1]


def test_a_rule_may_allocate_arrays():
    game = sellsword.new_game(replace(toy.TOY, name="toy_allocating", set_up=deal_from_a_fresh_deck))
    assert [game.observation(seat).argmax() for seat in (0, 1)] == [9, 8]


def test_the_default_number_of_seats_must_fit_the_table():
    class Options(kernel.Options):
        seats: ClassVar[range] = range(2, 3)

    with pytest.raises(InputError, match="num_players: must be from 2 to 2, not 4"):
        sellsword.new_game(replace(toy.TOY, options=Options))


def test_a_number_among_the_options_goes_to_its_field_and_must_have_one():
    class Options(toy.Options):
        rate: float = 0.5

    class Table(toy.Table):
        rate: float

    assert replace(toy.TOY, options=Options, table=Table).blank(Options())["rate"] == 0.5
    with pytest.raises(InputError, match="rate needs a field"):
        sellsword.new_game(replace(toy.TOY, options=Options))


def test_sizes_are_plain_ints_whatever_they_were_declared_with(name):
    class Observation(kernel.Observation):
        hands = kernel.seat_piece("each hand", np.int64(2), np.int8(3))

    for spec in (sellsword.new_game(name).spec, replace(toy.TOY, observation=Observation)):
        layout = spec.layout
        sizes = [layout.size, spec.max_players, *(part.stop for part in layout.slices.values())]
        sizes += [size for piece in layout.pieces.values() for size in (piece.size, *piece.shape)]
        assert set(map(type, sizes)) == {int}


def test_rivals_can_have_no_measure_of_progress():
    with pytest.raises(InputError, match="needs cooperative"):
        replace(toy.TOY, progress=toy.peek)


def test_a_seat_encoder_needs_pieces_by_seat(tmp_path, monkeypatch):
    monkeypatch.setitem(GAMES, "toy-v0", toy.TOY)
    with pytest.raises(InputError, match="needs a `seat_piece`"):
        train({"game": "toy", "seat_encoder": 4}, tmp_path)
