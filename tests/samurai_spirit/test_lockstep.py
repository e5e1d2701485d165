"""The product against a model written from the rules alone, step by step."""

from itertools import product

import numpy as np
import pytest

import sellsword
from tests.oracle import samurai_spirit_box as box
from tests.oracle.lockstep import legal_names, noisy_heuristic, play_in_lockstep
from tests.oracle.samurai_spirit import Model
from tests.samurai_spirit.tables import FOUR, ONE, THREE, THREE_HAT, TWO, table

OPTIONS = [
    {"num_players": seats, "rules": rules, "difficulty": difficulty, "spare_tokens": spare}
    for seats, rules, difficulty, spare in product(
        range(2, 8), box.FARM_BACKS, box.EXTRA_BARRICADES, (False, True)
    )
]
PHASES = [
    *("spare tokens", "penalty", "lose defence", "action", "second fight", "card", "add barricade", "heal"),
    *("lift", "give card", "discard raiders", "discard intruders", "lend", "give token", "strike", "reveal"),
    "sink",
]
EVERYTHING = {
    *(f"phase: {phase}" for phase in PHASES),
    *(f"talent: {name}, {source}" for name in box.SAMURAI for source in ("own", "borrowed", "spare")),
    *(f"power: {name}, {side}" for name in box.SAMURAI for side in ("human", "animal")),
    *(f"penalty: {penalty}" for card in box.RAIDERS for penalty in box.penalties(card)),
    *(f"a wound for: {penalty}" for penalty in ("left", "right", "recycle", "lose-defence")),
    *(f"farm back: {back}" for back in ("blank", "family", "farm", "barricade", "wound")),
    *("bonus: heal", "bonus: barricade", "bonus: intruders, house", "bonus: intruders, rulebook"),
    *("handed", "handed on", "going over", "a card on a line that is over", "a farm for a barricade"),
    *("transformation", "chained kiai", "flames"),
    *("round ends: all passed", "round ends: no raiders", "round 2", "round 3"),
    *("loss: wounds", "loss: farms", "loss: families", "win", "truncation"),
}
WEIGHTS = {"pass": 0.05, "spend": 0.2, "confront": 2, "ignore": 2, "hand": 4, "fight": 6, "discard": 6}


def restless(rng):
    """Random play that seldom passes, and so meets more of the rules."""

    def choose(game):
        names = legal_names(game)
        weights = np.array([WEIGHTS.get(name.split()[0], 1) for name in names])
        return names[rng.choice(len(names), p=weights / weights.sum())]

    return choose


def built_game(options, rng):
    """A random table in any round. Seat 0 has no line, so his turn begins with nothing forced.

    Most other lines are `gap` short of a Kiai, and cards of that value tend to lie on top of the stack.
    """

    def shuffled(cards):
        return [cards[index] for index in rng.permutation(len(cards))]

    def some(seats, chance):
        return [seat for seat in seats if rng.random() < chance]

    def take(fits):
        found = [card for card in cards if fits(card)][:1]
        cards[:] = [card for card in cards if card not in found]
        return found

    count, round_, gap = options["num_players"], int(rng.choice([1, 2, 3, 3, 3])), rng.integers(1, 5)
    seats, samurai = range(count), shuffled(box.SAMURAI)[:count]
    animal, passed, lenders = some(seats, 0.5), some(seats[1:], 0.1), some(seats[1:], 0.6)
    cards = shuffled(box.PLUNDERERS + box.LIEUTENANTS * (round_ > 1) + box.BOSSES * (round_ > 2))
    top = [card for _ in seats for card in take(lambda card: box.value(card) == gap)]

    lines, defences = [[] for _ in seats], [[] for _ in seats]
    for seat in some(seats[1:], 0.8):
        room = box.KIAI_VALUES[samurai[seat]][seat in animal] - gap
        older = take(lambda card, room=room: box.value(card) == 6 <= room) if rng.random() < 0.5 else []
        while older := older or take(lambda card, room=room: box.value(card) <= room):
            lines[seat].insert(0, older[0])
            room -= box.value(older.pop())
    guarded = rng.choice([0.3, 0.9, 1])
    for seat, slot in product(seats, box.SYMBOLS):
        if rng.random() < guarded:
            defences[seat] += take(lambda card, slot=slot: box.symbol(card) == slot)
    discards, intruders = cards[: rng.integers(2)], cards[1 : rng.integers(1, 5)]
    raiders = shuffled(top + cards[4:6]) + cards[6 : 6 + rng.integers(2 * count)]
    return sellsword.from_position(
        {
            "game": "samurai_spirit",
            "options": {**options, "samurai": samurai, "max_steps": int(rng.choice([10, *[2000] * 19]))},
            "rng": int(rng.integers(2**32)),
            "round": round_,
            "passed": passed,
            "animal": animal,
            "wounded": some(seats, 0.25),
            "token_at": [seat - 1 if seat in lenders and seat - 1 not in passed else seat for seat in seats],
            "lines": lines,
            "defences": defences,
            "barricades": int(rng.integers(count + 1)),
            "raiders": raiders,
            "intruders": intruders,
            "discards": discards,
        }
    )


def chain_of_kiais(rng):
    """A game and its policy, for the one rule that random tables meet too seldom."""
    game = table("daisuke gorobei", [FOUR], lines=[[ONE, THREE_HAT], [TWO, THREE]]).game
    script, then = ["fight", "confront", "lift +0", "give +1", "confront"], restless(rng)
    return game, lambda game: script.pop(0) if script else then(game)


def play(game, choose):
    """Play one game in lockstep, and return the model's events."""
    model = Model(game.position())
    play_in_lockstep(game, model, choose)
    return model.events


def test_dealt_games_agree_with_the_model():
    rng = np.random.default_rng(1)
    for seed, options in enumerate(OPTIONS):
        game = sellsword.new_game("samurai_spirit", seed, **options)
        play(game, noisy_heuristic([1, 0.3, 0.03][seed % 3], rng))


def test_games_with_the_dials_turned_agree_with_the_model():
    rng, events = np.random.default_rng(3), set()
    for seed, (barricades, plunderers) in enumerate(product((0, 1, 20), (2, 9, 20, 52))):
        options = OPTIONS[rng.integers(len(OPTIONS) // 2)] | {
            "barricades": barricades,
            "plunderers": plunderers,
        }
        game = sellsword.new_game("samurai_spirit", seed, **options)
        deal = game.position()
        assert (deal["barricades"], len(deal["raiders"])) == (barricades, plunderers)
        events |= play(game, noisy_heuristic(0.03, rng))
    assert {"a farm for a barricade", "bonus: barricade", "round 3"} <= events


@pytest.mark.slow
def test_built_games_agree_with_the_model_and_meet_every_rule():
    rng = np.random.default_rng(2)
    events = play(*chain_of_kiais(rng))
    for options in OPTIONS * 4:
        events |= play(built_game(options, rng), restless(rng))
    assert events == EVERYTHING
