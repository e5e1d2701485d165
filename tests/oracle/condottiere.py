"""A slow, plain model of Condottiere, written from the rules alone. It shares nothing with the product."""

from collections import Counter
from copy import deepcopy

MERCENARIES = {f"mercenary {value}": value for value in (1, 2, 3, 4, 5, 6, 10)}
DECK = Counter(
    dict.fromkeys(MERCENARIES, 8)
    | {"mercenary 1": 10, "heroine": 3, "courtesan": 12, "drummer": 6, "winter": 3, "spring": 3}
    | {"bishop": 6, "scarecrow": 16, "surrender": 3}
)
MAP = {
    "torino": "milano genova",
    "milano": "venezia genova mantova parma modena",
    "venezia": "mantova ferrara",
    "genova": "parma",
    "mantova": "modena ferrara",
    "parma": "modena lucca",
    "modena": "ferrara bologna lucca firenze",
    "ferrara": "bologna",
    "bologna": "firenze urbino",
    "lucca": "firenze",
    "firenze": "siena urbino spoleto roma",
    "siena": "roma",
    "urbino": "spoleto ancona",
    "spoleto": "ancona roma napoli",
    "ancona": "napoli",
    "roma": "napoli",
    "napoli": "",
}
BORDERS = {frozenset((region, other)) for region, others in MAP.items() for other in others.split()}

PLAIN_FIELDS = (
    *("steps", "status", "winners", "seat", "phase", "token", "battle", "pope"),
    *("finalists", "refill_due", "kept", "draw_pile", "ending"),
)
CARDS_BY_SEAT = ("hands", "lines", "known")


def in_order(cards):
    return sorted(cards, key=list(DECK).index)


def largest_group(regions):
    groups = []
    for region in regions:
        touching = [group for group in groups if any({region, other} in BORDERS for other in group)]
        groups = [group for group in groups if group not in touching] + [{region}.union(*touching)]
    return max(map(len, groups), default=0)


def leaders(scores):
    return [seat for seat, score in scores.items() if score == max(scores.values())]


class Model:
    def __init__(self, position):
        """`position` is whole, and stands at a decision."""
        for field in (*PLAIN_FIELDS, *CARDS_BY_SEAT, "regions", "passed", "discards"):
            setattr(self, field, deepcopy(position[field]))
        self.house = position["options"]["rules"] == "house"
        self.max_steps = position["options"]["max_steps"]
        self.seats = range(position["options"]["num_players"])
        self.hand_size = position["options"].get("hand_size", 10)
        self.bigger_kingdoms = position["options"].get("bigger_kingdoms", False)
        self.shuffles = []
        self.events = set()

    # What the lockstep compares

    def position(self):
        position = {field: getattr(self, field) for field in PLAIN_FIELDS}
        position |= {field: [in_order(cards) for cards in getattr(self, field)] for field in CARDS_BY_SEAT}
        position["regions"] = [sorted(owned, key=list(MAP).index) for owned in self.regions]
        position |= {"passed": sorted(self.passed), "discards": in_order(self.discards)}
        if self.status == "finished":
            del position["seat"], position["phase"]
        return position

    def returns(self):
        if not self.winners:
            return [0 for _ in self.seats]
        count = len(self.seats)
        shares = [(seat in self.winners) / len(self.winners) for seat in self.seats]
        return [(count * share - 1) / (count - 1) for share in shares]

    def result(self):
        if self.status == "running":
            return None
        return {
            "winners": self.winners,
            "truncated": self.status == "truncated",
            "forfeited": False,
            "steps": self.steps,
            "ending": self.ending,
            "regions": [len(owned) for owned in self.regions],
        }

    def legal_actions(self):
        if self.status != "running":
            return set()
        hand, line = self.hands[self.seat], self.lines[self.seat]
        match self.phase:
            case "attack":
                return {f"attack {region}" for region in self.targets()}
            case "play":
                return {"pass"} | {f"play {card}" for card in hand}
            case "take back":
                return {"take back none"} | {f"take back {card}" for card in line if card in MERCENARIES}
            case "pope":
                return {"pope off"} | {f"pope {region}" for region in self.free() - {self.battle}}
            case "discard":
                return {"keep hand"} if MERCENARIES.keys() & hand else {"keep hand", "discard hand"}
            case "keep":
                return {"keep no more"} | {f"keep {card}" for card in Counter(hand) - Counter([self.kept])}

    def apply(self, action, outcomes):
        assert action in self.legal_actions()
        self.shuffles = list(outcomes)
        self.events |= {action, f"{self.phase} phase"}
        self.do(action)
        while self.phase != "discard" and len(forced := self.legal_actions()) == 1:
            self.events.add(f"forced {self.phase}")
            self.do(*forced)
        assert not self.shuffles, "the product used chance where the rules have none"
        self.steps += 1
        if self.status == "running" and self.steps == self.max_steps:
            self.status = "truncated"
            self.events.add("truncation")

    def do(self, action):
        choice = action.removeprefix(f"{self.phase} ")
        getattr(self, self.phase.replace(" ", "_") + "_decision")(choice)

    # The table

    def clockwise(self, first):
        return [(first + step) % len(self.seats) for step in self.seats]

    def free(self):
        return set(MAP).difference(*self.regions)

    def targets(self):
        return self.free() - {self.pope}

    def on_table(self):
        return [card for line in self.lines for card in line]

    def highest_mercenary(self):
        return max(MERCENARIES.keys() & self.on_table(), key=MERCENARIES.get, default=None)

    def strengths(self):
        table, highest = self.on_table(), self.highest_mercenary()

        def strength(card, line):
            if card not in MERCENARIES:
                return {"heroine": 10, "courtesan": 1}.get(card, 0)
            value = 1 if "winter" in table else MERCENARIES[card]
            bonus = 3 if "spring" in table and card == highest else 0
            factor = 2 if "drummer" in line else 1
            return (value + bonus) * factor if self.house else value * factor + bonus

        return [sum(strength(card, line) for card in line) for line in self.lines]

    def remove_from_hand(self, seat, card):
        self.hands[seat].remove(card)
        if card in self.known[seat]:
            self.known[seat].remove(card)
            self.events.add(f"known card leaves in the {self.phase} phase")

    def discard_hand(self, keeping=()):
        for card in (Counter(self.hands[self.seat]) - Counter(keeping)).elements():
            self.remove_from_hand(self.seat, card)
            self.discards.append(card)

    def discard_from_lines(self, unwanted):
        """Returns whether there were any."""
        found = [card for card in self.on_table() if card == unwanted]
        self.lines = [[card for card in line if card != unwanted] for line in self.lines]
        self.discards += found
        return bool(found)

    def discard_lines(self):
        self.discards += self.on_table()
        self.lines = [[] for _ in self.seats]

    def shuffle_discards_in(self):
        assert self.shuffles, "the product left out a shuffle"
        shuffled = self.shuffles.pop(0).cards
        assert Counter(shuffled) == Counter(self.draw_pile + self.discards), "the wrong cards were shuffled"
        self.draw_pile, self.discards = list(shuffled), []

    def fill_hands(self, seats):
        order = [seat for seat in self.clockwise(self.token) if seat in seats]
        while short := [
            seat for seat in order if len(self.hands[seat]) < self.hand_size + len(self.regions[seat])
        ]:
            for seat in short:
                if not self.draw_pile:
                    self.events.add("the draw pile runs out")
                    self.shuffle_discards_in()
                self.hands[seat].append(self.draw_pile.pop(0))

    # A battle

    def attack_decision(self, region):
        self.battle = region
        if not self.hands[self.token]:
            self.events.add("attack without cards")
        if self.refill_due:
            self.ask_to_discard(self.clockwise(self.token))
        else:
            self.give_turn(self.token)

    def give_turn(self, first):
        waiting = [seat for seat in self.clockwise(first) if seat not in self.passed]
        if waiting:
            self.phase, self.seat = "play", waiting[0]
        else:
            self.end_battle()

    def play_decision(self, card):
        if card == "pass":
            self.passed.append(self.seat)
            self.give_turn(self.seat + 1)
            return

        line = self.lines[self.seat]
        self.remove_from_hand(self.seat, card)
        match card:
            case "drummer":
                acts = "drummer" not in line and MERCENARIES.keys() & line
            case "winter":
                acts = self.discard_from_lines("spring")
            case "spring":
                acts = self.discard_from_lines("winter")
            case "bishop":
                acts = self.discard_from_lines(self.highest_mercenary())
            case "scarecrow":
                acts = MERCENARIES.keys() & line
            case "surrender":
                acts = self.on_table()
            case _:
                acts = True
        self.events.add(f"{card} {'acts' if acts else 'finds nothing'}")
        (self.discards if card in ("bishop", "scarecrow", "surrender") else self.lines[self.seat]).append(
            card
        )

        if card == "surrender":
            self.end_battle()
        elif card == "scarecrow":
            self.phase = "take back"
        elif card == "bishop" and not self.finalists:
            self.phase = "pope"
        else:
            if card == "bishop":
                self.events.add("bishop in the final battle")
            self.give_turn(self.seat + 1)

    def take_back_decision(self, card):
        if card != "none":
            self.lines[self.seat].remove(card)
            self.hands[self.seat].append(card)
            self.known[self.seat].append(card)
        self.give_turn(self.seat + 1)

    def pope_decision(self, region):
        self.pope = None if region == "off" else region
        self.give_turn(self.seat + 1)

    # After a battle

    def end_battle(self):
        strengths = self.strengths()
        strongest = leaders({seat: strengths[seat] for seat in self.finalists or self.seats})
        region, self.battle = self.battle, None
        if self.finalists:
            self.finish(strongest, "final battle")
            return

        winner = strongest[0] if len(strongest) == 1 else None
        self.pass_token(winner)
        if winner is not None:
            self.regions[winner].append(region)
            in_all, connected = (6, 4) if len(self.seats) <= 3 else (5, 3)
            if largest_group(self.regions[winner]) >= connected + self.bigger_kingdoms:
                self.finish([winner], "connected regions")
                return
            if len(self.regions[winner]) >= in_all:
                self.finish([winner], "regions")
                return
        if not self.targets():
            self.settle_full_map()
            return

        self.discard_lines()
        self.passed, self.refill_due = [], True
        if self.house:
            self.ask_to_discard(self.clockwise(self.token))
        else:
            self.phase, self.seat = "attack", self.token

    def pass_token(self, winner):
        courtiers = leaders({seat: self.lines[seat].count("courtesan") for seat in self.seats})
        if len(courtiers) == 1:
            self.token = courtiers[0]
            self.events.add("token to courtesans" + (" after a tie" if winner is None else ""))
        elif winner is not None:
            self.token = winner
            self.events.add("token to winner" + (" on tied courtesans" * ("courtesan" in self.on_table())))
        else:
            self.token = (self.token + 1) % len(self.seats)
            self.events.add("token moves on")

    def ask_to_discard(self, seats):
        holders = [seat for seat in self.seats if self.hands[seat]]
        if to_ask := [seat for seat in seats if seat in holders]:
            self.phase, self.seat = "discard", to_ask[0]
        elif len(holders) >= 2:
            self.events.add("no refill")
            self.next_battle()
        elif holders:
            self.phase, self.seat = "keep", holders[0]
        else:
            self.events.add("refill of empty hands")
            self.refill()

    def discard_decision(self, choice):
        if choice == "hand":
            self.discard_hand()
        order = self.clockwise(self.token)
        self.ask_to_discard(order[order.index(self.seat) + 1 :])

    def keep_decision(self, card):
        if card != "no more" and self.kept is None:
            self.kept = card
            return
        keeping = [choice for choice in (self.kept, card) if choice in DECK]
        self.events.add(f"{len(keeping)} kept")
        self.discard_hand(keeping)
        self.kept = None
        self.refill()

    def refill(self):
        if not self.house:
            self.events.add("all is shuffled for a refill")
            self.shuffle_discards_in()
        self.fill_hands(self.seats)
        self.next_battle()

    def next_battle(self):
        self.refill_due = False
        if self.house:
            self.phase, self.seat = "attack", self.token
        else:
            self.give_turn(self.token)

    # The end

    def settle_full_map(self):
        self.events.add("the pope holds the last region" if self.free() else "all regions are owned")
        richest = leaders({seat: len(self.regions[seat]) for seat in self.seats})
        if len(richest) == 1:
            self.finish(richest, "most regions")
            return
        self.discard_lines()
        self.discards += [card for hand in self.hands for card in hand]
        self.hands, self.known = [[] for _ in self.seats], [[] for _ in self.seats]
        self.finalists, self.passed = richest, [seat for seat in self.seats if seat not in richest]
        self.events.add("a finalist has the token" if self.token in richest else "no finalist has the token")
        self.shuffle_discards_in()
        self.fill_hands(richest)
        self.give_turn(self.token)

    def finish(self, winners, ending):
        self.status, self.winners, self.ending = "finished", winners, ending
        self.events |= {f"won by {ending}", "sole win" if len(winners) == 1 else "shared win"}
