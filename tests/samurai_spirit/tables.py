"""Hand-built Samurai Spirit tables for the rule tests."""

import sellsword
from tests.oracle import samurai_spirit_box as box

OPTIONS = ("rules", "difficulty", "spare_tokens", "max_steps")
# Raiders without a penalty, by value.
ONE, TWO, THREE, FOUR = "1 doll", "2 doll", "3 doll", "4 doll"
ONE_HAT, TWO_HAT, THREE_HAT, FOUR_HAT = "1 hat flames", "2 hat flames", "3 hat flames", "4 hat"
# These lie at the bottom of every stack, so that a round does not end by accident.
RESERVE = ["1 farm intruder", "2 farm intruder", "1 doll intruder", "2 doll intruder"]


class Table:
    """A game whose position's fields read as attributes."""

    def __init__(self, game):
        self.game = game

    def __getattr__(self, field):
        return self.game.position()[field]

    @property
    def legal(self):
        return {self.game.action_name(action) for action in self.game.legal_actions()}

    @property
    def decision(self):
        return self.game.current_seat, self.phase

    def play(self, *actions):
        for action in actions:
            self.game.apply(action)
        return self


def position(samurai, top=(), **fields):
    """`samurai` is a string of names, and `top` the top of the stack. Lists by seat may stop short."""
    names = samurai.split()
    options = {name: fields.pop(name) for name in OPTIONS if name in fields}
    for name in {"lines", "defences"} & fields.keys():
        fields[name] = [*fields[name], *[[]] * (len(names) - len(fields[name]))]
    defaults = {"round": 3, "raiders": [*top, *RESERVE]}
    return {"game": "samurai_spirit", "options": {"samurai": names, **options}, **defaults, **fields}


def table(samurai, top=(), **fields):
    """Seat 0 starts his turn, in round 3, unless `fields` say otherwise."""
    return Table(sellsword.from_position(position(samurai, top, **fields)))


def defences(*symbols):
    """A defended card for each symbol in each seat's string. They all have flames and a penalty."""
    cards = [card for card in box.PLUNDERERS if box.has_flames(card) and box.penalties(card)]
    piles = {slot: [card for card in cards if box.symbol(card) == slot] for slot in box.SYMBOLS}
    return [[piles[slot].pop() for slot in held.split()] for held in symbols]


def kiai(samurai, top=(), animal=False, others=(), **fields):
    """Seat 0 has just confronted FOUR and reached his Kiai value. `others` are the later seats' lines."""
    value = box.KIAI_VALUES[samurai.split()[0]][animal]
    oldest = {8: ONE, 9: TWO, 10: THREE}[value - 3 * animal]
    line = [oldest, *["3 wound"] * animal, THREE_HAT]
    if "raiders" in fields:
        fields["raiders"] = [FOUR, *fields["raiders"]]
    game = table(samurai, [FOUR, *top], lines=[line, *others], animal=[0] * animal, **fields)
    return game.play("fight", "confront")
