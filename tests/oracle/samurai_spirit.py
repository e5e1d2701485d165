"""A slow model of Samurai Spirit that shares no code with the product.

The game is one generator, which yields wherever a samurai has a real decision.
"""

from typing import NamedTuple

from tests.oracle import samurai_spirit_box as box
from tests.oracle.samurai_spirit_table import Table, VillageLostError

DECLINE = {"decline": None}


class Decision(NamedTuple):
    seat: int
    phase: str
    actions: set


class Model(Table):
    def __init__(self, position):
        """`position` has every field, and is at the very start of a turn."""
        super().__init__(position)
        self.steps, self.max_steps = position["steps"], position["options"]["max_steps"]
        self.status, self.cause = "running", None
        self.card = None
        self.game = self.play()
        self.decision = next(self.game)

    # What the lockstep driver calls

    def legal_actions(self):
        return self.decision.actions if self.status == "running" else set()

    def apply(self, action, outcomes):
        self.outcomes = list(outcomes)
        self.steps += 1
        try:
            self.decision = self.game.send(action)
        except StopIteration:
            self.status = "finished"
            self.events.add("win")
        except VillageLostError as loss:
            self.status, self.cause = "finished", str(loss)
            self.events.add(f"loss: {loss}")
        if self.status == "running" and self.steps == self.max_steps:
            self.status = "truncated"
            self.events.add("truncation")
        assert not self.outcomes, f"the rules call for no {self.outcomes}"

    def position(self):
        position = {**self.pieces(), "steps": self.steps, "status": self.status, "cause": self.cause}
        if self.status == "finished":
            del position["token_at"]  # The rules don't say if the last turn's tokens still go home.
            return position
        return position | {
            "seat": self.decision.seat,
            "phase": self.decision.phase,
            "card": self.card,
            "borrowed": [name for name in box.SAMURAI if name in self.borrowed],
            "restrictions": [name for name in box.RESTRICTIONS if name in self.restrictions],
        }

    @property
    def won(self):
        return self.status == "finished" and not self.cause

    def returns(self):
        return [float(self.won) for _ in self.seats]

    def result(self):
        if self.status == "running":
            return None
        return {
            "winners": list(self.seats) if self.won else [],
            "truncated": self.status == "truncated",
            "steps": self.steps,
            "rounds_survived": 3 if self.won else self.round - 1,
            "cause": self.cause,
            "score": len(self.farms) + len(self.families) + (not self.wounded) if self.won else None,
        }

    # Decisions

    def ask(self, seat, phase, meanings):
        """Let `seat` choose among the keys of `meanings`, and return what his choice means."""
        if len(meanings) == 1:
            return next(iter(meanings.values()))
        self.events.add(f"phase: {phase}")
        return meanings[(yield Decision(seat, phase, set(meanings)))]

    def aimed(self, seat, verb, targets):
        return {f"{verb} +{self.clockwise_from(seat).index(target)}": target for target in targets}

    def talents(self, seat):
        """The talents that work for `seat` now, and where he has each from."""
        own = {self.samurai[seat]: "own"}
        if seat != self.owner:
            return own
        return {} if "no-talent" in self.restrictions else own | self.borrowed

    def note_talent(self, seat, talent):
        self.events.add(f"talent: {talent}, {self.talents(seat)[talent]}")

    # Rounds and turns

    def play(self):
        while True:
            yield from self.turn()
            while self.raiders and self.still_in():
                self.owner = next(s for s in self.clockwise_from(self.owner + 1) if s not in self.passed)
                yield from self.turn()
            self.events.add("round ends: all passed" if self.raiders else "round ends: no raiders")
            self.end_round()
            if self.round == 3:
                return
            self.start_next_round()

    def turn(self):
        self.restrictions = set()
        self.borrowed = {self.samurai[lender]: "borrowed" for lender in self.lenders()}
        yield from self.spend_spare_tokens()
        yield from self.penalties()
        if self.raiders:
            yield from self.action()
        for lender in self.lenders():
            self.token_at[lender] = lender

    def lenders(self):
        return [seat for seat in self.seats if seat != self.owner and self.token_at[seat] == self.owner]

    def spend_spare_tokens(self):
        while name := (
            yield from self.ask(self.owner, "spare tokens", {f"spend {n}": n for n in self.spare} | DECLINE)
        ):
            self.spare.remove(name)
            self.borrowed[name] = "spare"

    def penalties(self):
        line = self.lines[self.owner]
        if not line or not (penalties := box.penalties(line[-1])):
            return
        if len(set(penalties)) == 1:
            orders = {"suffer penalty": penalties}
        else:
            orders = {f"suffer {order[0]} first": order for order in (penalties, penalties[::-1])}
        talent = "kanbei" if box.value(line[-1]) % 2 else "gorobei"
        if talent in self.talents(self.owner):
            orders["ignore penalty"] = []
        order = yield from self.ask(self.owner, "penalty", orders)
        if not order:
            self.note_talent(self.owner, talent)
        for penalty in order:
            if self.raiders:
                yield from self.suffer(penalty)
                yield from self.kiais()

    def can_carry_out(self, penalty):
        match penalty:
            case "left" | "right":
                return self.neighbour(self.owner, penalty) not in self.passed
            case "recycle":
                return bool(self.discards)
            case "lose-defence":
                return bool(self.defences[self.owner])
        return True

    def suffer(self, penalty):
        if not self.can_carry_out(penalty):
            self.events.add(f"a wound for: {penalty}")
            self.wound(self.owner)
            return
        self.events.add(f"penalty: {penalty}")
        match penalty:
            case "barricade":
                self.lose_barricade()
            case "wound":
                self.wound(self.owner)
            case "intruder":
                self.let_intruder_in()
            case "left" | "right":
                self.confront(self.neighbour(self.owner, penalty), self.turn_up(self.raiders))
            case "recycle":
                self.recycle()
            case "lose-defence":
                held = self.defences[self.owner]
                slot = yield from self.ask(self.owner, "lose defence", {f"lose {s}": s for s in held})
                self.discard(held.pop(slot))
            case _:
                self.restrictions.add(penalty)

    def action(self):
        owner, actions = self.owner, {"pass": "pass"}
        if not self.is_over(owner) and "must-pass" not in self.restrictions:
            actions["fight"] = "fight"
            if self.token_at[owner] == owner and "no-support" not in self.restrictions:
                actions |= self.aimed(owner, "support", self.still_in()[1:])
        match (yield from self.ask(owner, "action", actions)):
            case "pass":
                self.passed.add(owner)
            case "fight":
                yield from self.fight()
                yield from self.second_fight()
            case receiver:
                self.token_at[owner] = receiver
                self.let_intruder_in()

    # Fights

    def fight(self):
        yield from self.face(self.owner, self.turn_up(self.raiders), box.SAMURAI)
        yield from self.kiais()

    def second_fight(self):
        offered = self.raiders and "kikuchiyo" in self.talents(self.owner) and not self.is_over(self.owner)
        if offered and (yield from self.ask(self.owner, "second fight", {"fight": True} | DECLINE)):
            self.note_talent(self.owner, "kikuchiyo")
            yield from self.fight()

    def card_actions(self, seat, card, talents, held_by):
        """What `seat` may do with `card`, and the talent that each action needs."""
        actions = {"confront": None}
        barred = seat == self.owner and "no-defend" in self.restrictions
        if box.symbol(card) and box.symbol(card) not in self.defences[seat] and not barred:
            actions["defend"] = None
        talent = "daisuke" if box.value(card) % 2 else "heihachi"
        for side in ["left", "right"] if len(self.seats) > 2 else ["left"]:
            if talent in talents and self.neighbour(seat, side) not in {*self.passed, *held_by}:
                actions[f"hand {side}"] = talent
        if "kyuzo" in talents and box.value(card) in map(box.value, self.lines[seat]):
            actions["discard"] = "kyuzo"
        if "katsushiro" in talents and self.raiders:
            actions["redraw"] = "katsushiro"
        return actions

    def face(self, seat, card, allowed, held_by=()):
        """`seat` deals with `card`. Only the `allowed` talents work on it."""
        actions = self.card_actions(seat, card, self.talents(seat).keys() & allowed, held_by)
        self.card = card
        action = yield from self.ask(seat, "card", {name: name for name in actions})
        self.card = None
        if actions[action]:
            self.note_talent(seat, actions[action])
        match action.split():
            case ["confront"]:
                self.confront(seat, card)
            case ["defend"]:
                self.defences[seat][box.symbol(card)] = card
            case ["discard"]:
                self.discard(card)
            case ["hand", side]:
                self.events.add("handed on" if held_by else "handed")
                yield from self.face(self.neighbour(seat, side), card, allowed, (*held_by, seat))
            case ["redraw"]:
                self.raiders.append(card)
                self.face_up.add(card)
                yield from self.face(seat, self.turn_up(self.raiders), allowed=())

    # Kiai

    def kiais(self):
        chained = False
        while ready := [s for s in self.still_in() if box.total(self.lines[s]) == self.kiai_value(s)]:
            if chained:
                self.events.add("chained kiai")
            yield from self.kiai(ready[0])
            chained = True

    def kiai(self, seat):
        line = self.lines[seat]
        if self.rules == "house":
            self.discard(line.pop(0))
        yield from self.power(seat)
        if self.rules == "rulebook" and line:
            self.discard(line.pop(0))

    def power(self, seat):
        name, animal = self.samurai[seat], seat in self.animal
        cards = 3 if animal else 2
        first, second = {
            "heihachi": (self.build, self.heal),
            "daisuke": (self.lift, self.lift),
            "gorobei": (lambda seat: self.thin(seat, "raiders", cards), None),
            "kanbei": (lambda seat: self.thin(seat, "intruders", cards), None),
            "kyuzo": (self.lend, self.build),
            "kikuchiyo": (self.strike, self.strike),
            "katsushiro": (lambda seat: self.reveal(seat, cards), None),
        }[name]
        used = yield from first(seat)
        if used and not (animal and second):
            self.events.add(f"power: {name}, {'animal' if animal else 'human'}")
        # "Up to twice" ends with the first refusal.
        if animal and second and (used or second != first) and (yield from second(seat)):
            self.events.add(f"power: {name}, animal")

    # The parts of the powers. Each returns whether it was used.

    def agrees(self, seat, phase, action, useful):
        return bool(useful) and (yield from self.ask(seat, phase, {action: True} | DECLINE))

    def target(self, seat, verb, targets):
        return (yield from self.ask(seat, verb, self.aimed(seat, verb, targets) | DECLINE))

    def lines_in_play(self):
        return [seat for seat in self.still_in() if self.lines[seat]]

    def build(self, seat):
        room = self.barricades < self.most_barricades
        if used := (yield from self.agrees(seat, "add barricade", "add barricade", room)):
            self.add_barricade()
        return used

    def heal(self, seat):
        patient = yield from self.target(seat, "heal", self.wounded)
        self.wounded.discard(patient)
        return patient is not None

    def lift(self, seat):
        source = yield from self.target(seat, "lift", self.lines_in_play())
        if source is None:
            return False
        self.card = self.lines[source].pop()
        receiver = yield from self.ask(seat, "give card", self.aimed(seat, "give", self.still_in()))
        yield from self.face(receiver, self.card, allowed=["kyuzo"])
        return True

    def thin(self, seat, name, count):
        stack = getattr(self, name)
        if used := (yield from self.agrees(seat, f"discard {name}", f"discard {name}", stack)):
            self.discard_top(stack, count)
        return used

    def lend(self, seat):
        present = self.still_in()
        lenders = [lender for lender in present if self.token_at[lender] == lender and len(present) > 1]
        lender = yield from self.target(seat, "lend", lenders)
        if lender is None:
            return False
        receivers = self.aimed(seat, "give", set(present) - {lender})
        self.token_at[lender] = yield from self.ask(seat, "give token", receivers)
        return True

    def strike(self, seat):
        victim = yield from self.target(seat, "strike", self.lines_in_play())
        if victim is not None:
            self.discard(self.lines[victim].pop())
        return victim is not None

    def reveal(self, seat, count):
        shown = self.raiders[:count]
        useful = len(shown) > 1 or set(shown) - self.face_up
        if not (yield from self.agrees(seat, "reveal", "reveal raiders", useful)):
            return False
        self.face_up.update(shown)
        self.unseen.difference_update(shown)
        for left in range(len(shown), 1, -1):
            place = yield from self.ask(seat, "sink", {f"sink card {n + 1}": n for n in range(left)})
            self.raiders.insert(left - 1, self.raiders.pop(place))
        return True
