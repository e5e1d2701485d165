"""The pieces of a Samurai Spirit table, and the rules that move them without asking anyone."""

from copy import deepcopy

from tests.oracle import samurai_spirit_box as box
from tests.oracle.chance import Pick, Shuffle

LISTS = ("samurai", "token_at", "spare", "lines", "farms", "families", "raiders", "intruders", "discards")
SETS = ("passed", "animal", "wounded", "face_up", "unseen")


class VillageLostError(Exception):
    """Raised with the cause, at the moment of the loss."""


class Table:
    def __init__(self, position):
        options = position["options"]
        self.seats = range(options["num_players"])
        self.rules, self.difficulty = options["rules"], options["difficulty"]
        self.most_barricades = options.get(
            "barricades", len(self.seats) + box.EXTRA_BARRICADES[self.difficulty]
        )
        self.round, self.owner, self.barricades = position["round"], position["owner"], position["barricades"]
        for name in LISTS:
            setattr(self, name, deepcopy(position[name]))
        for name in SETS:
            setattr(self, name, set(position[name]))
        self.defences = [{box.symbol(card): card for card in cards} for cards in position["defences"]]
        self.outcomes = []  # The product's random outcomes that are still to be used.
        self.events = set()

    def pieces(self):
        """The table, in the form of a position."""
        return {
            "round": self.round,
            "owner": self.owner,
            "barricades": self.barricades,
            "defences": [[held[slot] for slot in box.SYMBOLS if slot in held] for held in self.defences],
            **{name: getattr(self, name) for name in LISTS},
            **{name: sorted(getattr(self, name)) for name in ("passed", "animal", "wounded")},
            **{name: sorted(getattr(self, name), key=box.RAIDERS.index) for name in ("face_up", "unseen")},
        }

    # Chance

    def outcome(self, kind):
        assert self.outcomes, f"the rules call for a {kind.__name__}, and the product made none"
        assert isinstance(self.outcomes[0], kind), f"the rules call for a {kind.__name__}: {self.outcomes}"
        return self.outcomes.pop(0)

    def pick(self, choices):
        bound, index = self.outcome(Pick)
        assert bound == len(choices), f"a pick among {bound}, where the rules have {len(choices)}"
        return choices[index]

    def shuffle_raiders(self, cards, count=0, among=()):
        """Make a face-down stack of `cards` and `count` of `among`. Return those that joined."""
        self.raiders = list(self.outcome(Shuffle).cards)
        joined = set(self.raiders) - set(cards)
        assert sorted(self.raiders) == sorted([*cards, *joined]), "the shuffle lost or doubled a card"
        assert len(joined) == count and joined <= set(among), f"{joined} can't join the stack"
        self.face_up -= set(self.raiders)
        return joined

    # Seats

    def clockwise_from(self, seat):
        return [(seat + places) % len(self.seats) for places in self.seats]

    def neighbour(self, seat, side):
        return self.clockwise_from(seat)[1 if side == "left" else -1]

    def still_in(self):
        return [seat for seat in self.clockwise_from(self.owner) if seat not in self.passed]

    def kiai_value(self, seat):
        return box.KIAI_VALUES[self.samurai[seat]][seat in self.animal]

    def is_over(self, seat):
        return box.total(self.lines[seat]) > self.kiai_value(seat)

    # Cards

    def turn_up(self, stack):
        card = stack.pop(0)
        self.face_up.discard(card)
        self.unseen.discard(card)
        return card

    def discard(self, card):
        self.discards.insert(0, card)

    def discard_top(self, stack, count):
        for _ in stack[:count]:
            self.discard(self.turn_up(stack))

    def let_intruder_in(self):
        self.intruders.insert(0, self.raiders.pop(0))

    def recycle(self):
        card = self.pick(self.discards[::-1])
        self.discards.remove(card)
        self.shuffle_raiders([*self.raiders, card])

    def confront(self, seat, card):
        was_over = self.is_over(seat)
        self.lines[seat].append(card)
        if was_over:
            self.events.add("a card on a line that is over")
        elif self.is_over(seat):
            self.events.add("going over")
            self.lose_barricade()

    # Wounds and the village

    def wound(self, seat):
        if seat not in self.wounded:
            self.wounded.add(seat)
        elif seat not in self.animal:
            self.wounded.remove(seat)
            self.animal.add(seat)
            self.events.add("transformation")
        else:
            raise VillageLostError("wounds")

    def add_barricade(self):
        self.barricades = min(self.barricades + 1, self.most_barricades)

    def lose_barricade(self):
        if self.barricades:
            self.barricades -= 1
        else:
            self.events.add("a farm for a barricade")
            self.lose_farm()

    def lose_farm(self):
        back = self.farms.pop(0)
        if not self.farms:
            raise VillageLostError("farms")
        self.events.add(f"farm back: {back}")
        match back:
            case "family":
                self.lose_family()
            case "farm":
                self.lose_farm()
            case "barricade":
                self.lose_barricade()
            case "wound":
                self.wound(self.pick(self.seats))

    def lose_family(self):
        self.families.pop(0)
        if not self.families:
            raise VillageLostError("families")

    # The end of a round

    def lacking(self, symbol):
        return [seat for seat in self.seats if symbol not in self.defences[seat]]

    def end_round(self):
        self.intruders, self.raiders = self.raiders + self.intruders, []
        for seat in self.lacking("hat"):
            self.wound(seat)
        for _ in self.lacking("farm"):
            self.lose_farm()
        for _ in self.lacking("doll"):
            self.lose_family()
        if self.difficulty != "heroic":
            self.pay_bonuses()
        while self.intruders:
            card = self.turn_up(self.intruders)
            self.discard(card)
            if box.has_flames(card):
                self.events.add("flames")
                self.lose_barricade()

    def pay_bonuses(self):
        if "heal" in self.families and (seat := self.pick(self.seats)) in self.wounded:
            self.events.add("bonus: heal")
            self.wounded.remove(seat)
        if "barricade" in self.families:
            self.events.add("bonus: barricade")
            self.add_barricade()
        if "intruders" in self.families and self.intruders:
            self.events.add(f"bonus: intruders, {self.rules}")
            self.discard_top(self.intruders, len(self.intruders) if self.rules == "house" else 1)

    def start_next_round(self):
        self.round += 1
        self.events.add(f"round {self.round}")
        cards = self.discards + [card for line in self.lines for card in line]
        cards += [card for held in self.defences for card in held.values()]
        count = len(self.seats) - (self.difficulty == "easy")
        self.unseen = self.shuffle_raiders(cards, count, box.LIEUTENANTS if self.round == 2 else box.BOSSES)
        self.discards, self.passed = [], set()
        self.lines, self.defences = [[] for _ in self.seats], [{} for _ in self.seats]
        self.token_at = list(self.seats)
        self.owner = self.neighbour(self.owner, "left")
