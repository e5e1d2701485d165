"""A table of Samurai Spirit as plain data."""

from collections import Counter
from collections.abc import Iterable
from itertools import compress
from typing import Annotated, ClassVar

from sellsword.games.samurai_spirit import boards, derived, kiai, penalties, rules, village
from sellsword.games.samurai_spirit.cards import (
    CARD_NAMES,
    JOINS_IN_ROUND,
    PENALTY_NAMES,
    RESTRICTIONS,
    SYMBOL,
)
from sellsword.games.samurai_spirit.samurai import SAMURAI_NAMES, SamuraiName
from sellsword.games.samurai_spirit.table import (
    MOST_BARRICADES,
    ROUNDS,
    SEATS,
    Back,
    Cause,
    Family,
    Phase,
    Table,
    Then,
)
from sellsword.kernel import NONE, Facts, Pile, all_seats, between, one_of, piles, position
from sellsword.kernel.bits import as_bits, listed
from sellsword.kernel.position import Seat, name_or_none, names_of, number_or_none, require, require_seats
from sellsword.kernel.reports import seat_or_none

PHASES = names_of(Phase)
THENS = names_of(Then)
BACKS = names_of(Back)
FAMILY_NAMES = names_of(Family)
CAUSES = names_of(Cause)

CardName = Annotated[str, one_of("raider", CARD_NAMES)]
PhaseName = Annotated[str, one_of("phase", PHASES)]
RestrictionName = Annotated[str, one_of("restriction", [PENALTY_NAMES[penalty] for penalty in RESTRICTIONS])]


def spell_out(cards: Iterable[int], names: tuple[str, ...] = CARD_NAMES) -> list[str]:
    return [names[card] for card in cards]


def seen_by_all(table: Table) -> Facts:
    """The fields of a position that a view has too."""
    seats = range(table.num_players)
    return {
        "round": int(table.round_number),
        "phase": PHASES[table.phase],
        "owner": int(table.owner),
        "then": THENS[table.then],
        "borrowed": spell_out(listed(table.borrowed), SAMURAI_NAMES),
        "restrictions": spell_out(listed(table.restrictions), PENALTY_NAMES),
        "next_penalty": name_or_none(PENALTY_NAMES, table.next_penalty),
        "card": name_or_none(CARD_NAMES, table.card),
        "held_by": listed(table.held_by),
        "redrawn": bool(table.redrawn),
        "kiai": seat_or_none(table.kiai),
        "next_power": name_or_none(PHASES, table.next_power),
        "lender": seat_or_none(table.lender),
        "unordered": int(table.unordered),
        "samurai": spell_out(piles.bottom_first(table.samurai), SAMURAI_NAMES),
        "passed": listed(table.passed),
        "animal": [*compress(seats, table.animal.tolist())],
        "wounded": [*compress(seats, table.wounded.tolist())],
        "token_at": table.token_at.tolist()[: len(seats)],
        "spare": spell_out(listed(table.spare), SAMURAI_NAMES),
        "lines": [spell_out(piles.bottom_first(table.line[seat])) for seat in seats],
        "defences": [
            [CARD_NAMES[card] for card in own if card != NONE] for own in table.defence.tolist()[: len(seats)]
        ],
        "barricades": int(table.barricades),
        "discards": spell_out(piles.top_first(table.discards)),
    }


class Position(position.Position):
    round: Annotated[int, between(1, ROUNDS)] = 1
    phase: PhaseName | None = None  # Left out, the turn of `seat` starts.
    owner: Seat | None = None  # Left out, it is `seat`.
    then: Annotated[str, one_of("step", THENS)] | None = None
    borrowed: tuple[SamuraiName, ...] = ()
    restrictions: tuple[RestrictionName, ...] = ()
    next_penalty: Annotated[str, one_of("penalty", PENALTY_NAMES)] | None = None
    card: CardName | None = None
    held_by: tuple[Seat, ...] = ()
    redrawn: bool = False
    kiai: Seat | None = None
    next_power: PhaseName | None = None
    lender: Seat | None = None
    unordered: Annotated[int, between(0, 3)] = 0

    samurai: tuple[SamuraiName, ...] = ()  # Left out, they are those of the options.
    passed: tuple[Seat, ...] = ()
    animal: tuple[Seat, ...] = ()
    wounded: tuple[Seat, ...] = ()
    token_at: tuple[Seat, ...] = ()
    spare: tuple[SamuraiName, ...] | None = None
    lines: tuple[tuple[CardName, ...], ...] = ()  # Oldest first.
    defences: tuple[tuple[CardName, ...], ...] = ()

    # Left out, the village is whole. The first farm and the first family are the next to be lost.
    barricades: Annotated[int, between(0, MOST_BARRICADES)] | None = None
    farms: tuple[Annotated[str, one_of("farm back", BACKS)], ...] | None = None
    families: tuple[Annotated[str, one_of("family", FAMILY_NAMES)], ...] | None = None

    # Top first. Cards that are listed nowhere are not in this game.
    raiders: tuple[CardName, ...] = ()
    intruders: tuple[CardName, ...] = ()
    discards: tuple[CardName, ...] = ()
    face_up: tuple[CardName, ...] = ()
    unseen: tuple[CardName, ...] | None = None  # Left out, the face-down cards that joined in this round.
    cause: Annotated[str, one_of("cause", CAUSES)] | None = None

    per_seat: ClassVar[tuple[str, ...]] = ("samurai", "token_at", "lines", "defences")

    @classmethod
    def read(cls, table: Table) -> Facts:
        stacked = sorted(piles.top_first(table.raiders) + piles.top_first(table.intruders))
        secrets = {
            "farms": spell_out(piles.top_first(table.farms), BACKS),
            "families": spell_out(piles.top_first(table.families), FAMILY_NAMES),
            "raiders": spell_out(piles.top_first(table.raiders)),
            "intruders": spell_out(piles.top_first(table.intruders)),
            "face_up": spell_out(card for card in stacked if table.face_up[card]),
            "unseen": spell_out(card for card in stacked if not table.seen[card]),
            "cause": name_or_none(CAUSES, table.cause),
        }
        return cls.in_order(super().read(table) | seen_by_all(table) | secrets)

    def write(self, table: Table) -> None:
        super().write(table)
        require_seats(table, self.owner, self.kiai, self.lender, *self.held_by, *self.token_at)
        require_seats(table, *self.passed, *self.animal, *self.wounded)
        table.round_number = self.round
        table.cause = number_or_none(CAUSES, self.cause)
        self._write_samurai(table)
        self._write_village(table)
        self._write_cards(table)
        self._write_turn(table)
        if self.status != "finished":
            _check_decision(table)
        else:
            expected = 0 if self.cause else all_seats(table)
            require(table.winners == expected, "a finished game has a cause, or else all seats as winners")

    def _write_samurai(self, table: Table) -> None:
        named = spell_out(piles.bottom_first(table.samurai), SAMURAI_NAMES)
        require(named or self.samurai, "samurai must be given, here or in the options")
        require(
            not (named and self.samurai) or named == list(self.samurai), "samurai differ from the options'"
        )
        require(len(set(self.samurai)) == len(self.samurai), "a samurai is listed twice")
        if not named:
            piles.push_all(table.samurai, map(SAMURAI_NAMES.index, self.samurai))
        table.passed = as_bits(self.passed)
        for seat in range(table.num_players):
            table.animal[seat], table.wounded[seat] = seat in self.animal, seat in self.wounded
        for seat in range(SEATS):
            table.token_at[seat] = self.token_at[seat] if seat < len(self.token_at) else seat
        absent = rules.absent_tokens(table)
        table.spare = absent if self.spare is None else as_bits(map(SAMURAI_NAMES.index, self.spare))
        require(not table.spare & ~absent, "spare tokens are those of absent samurai, and must be turned on")

    def _write_village(self, table: Table) -> None:
        rng = table.rng
        village.build(table)
        table.rng = rng  # Shuffling the village must not change what happens next.
        if self.barricades is not None:
            require(
                self.barricades <= table.barricades, f"this game has at most {table.barricades} barricades"
            )
            table.barricades = self.barricades
        for lots, given, names in (
            (table.farms, self.farms, BACKS),
            (table.families, self.families, FAMILY_NAMES),
        ):
            if given is not None:
                whole = sorted(spell_out(piles.top_first(lots), names))
                require(
                    Counter(given) <= Counter(whole),
                    f"the village can't have {list(given)}: it starts with {whole}",
                )
                piles.clear(lots)
                _stack_up(lots, given, names)

    def _write_cards(self, table: Table) -> None:
        stacked = (*self.raiders, *self.intruders)
        in_hand = (self.card,) if self.card else ()
        in_game = Counter(
            name for names in (stacked, self.discards, in_hand, *self.lines, *self.defences) for name in names
        )
        for name, copies in in_game.items():
            require(copies == 1, f"{name!r} is listed {copies} times, and the deck has one")
            joins = JOINS_IN_ROUND[CARD_NAMES.index(name)]
            require(joins <= self.round, f"{name!r} joins in round {joins}, and this is round {self.round}")
        require(set(self.face_up) <= set(stacked), "face_up cards must be among the raiders or intruders")
        new = {name for name in stacked if JOINS_IN_ROUND[CARD_NAMES.index(name)] == self.round} - {
            *self.face_up
        }
        unseen = new if self.unseen is None else set(self.unseen)
        require(unseen <= new, "unseen cards must be face down, and have joined in this round")
        for name in in_game:
            card = CARD_NAMES.index(name)
            table.seen[card], table.face_up[card] = name not in unseen, name in self.face_up

        _stack_up(table.raiders, self.raiders)
        _stack_up(table.intruders, self.intruders)
        _stack_up(table.discards, self.discards)
        derived.count_cards(table)
        table.card = number_or_none(CARD_NAMES, self.card)
        for seat, names in enumerate(self.lines):
            for card in map(CARD_NAMES.index, names):
                boards.add_to_line(table, seat, card)
        table.defence.fill(NONE)
        for seat, names in enumerate(self.defences):
            for card in map(CARD_NAMES.index, names):
                require(
                    boards.slot_is_empty(table, seat, card),
                    f"seat {seat} has no slot for {CARD_NAMES[card]!r}",
                )
                table.defence[seat, SYMBOL[card]] = card

    def _write_turn(self, table: Table) -> None:
        rules.start_turn(table, self.seat if self.owner is None else self.owner)
        table.seat = self.seat
        if self.phase is not None:
            table.phase, table.borrowed = PHASES.index(self.phase), 0
        table.borrowed |= as_bits(map(SAMURAI_NAMES.index, self.borrowed))
        table.then = THENS.index(self.then or ("second fight" if self.card else "action"))
        table.restrictions = as_bits(map(PENALTY_NAMES.index, self.restrictions))
        table.next_penalty = number_or_none(PENALTY_NAMES, self.next_penalty)
        table.held_by, table.redrawn = as_bits(self.held_by), self.redrawn
        table.kiai = NONE if self.kiai is None else self.kiai
        table.next_power = number_or_none(PHASES, self.next_power)
        table.lender = NONE if self.lender is None else self.lender
        table.unordered = self.unordered
        if self.card and table.phase == Phase.CARD and table.kiai == NONE:
            table.held_by = as_bits([*self.held_by, table.owner, self.seat])


def _stack_up(stack: Pile, top_first: tuple[str, ...], names: tuple[str, ...] = CARD_NAMES) -> None:
    piles.push_all(stack, map(names.index, reversed(top_first)))


def _check_decision(table: Table) -> None:
    """The rules must be able to go on from here."""
    phase, seat = table.phase, table.seat
    require(table.cause == NONE, "only a finished game has a cause")
    require(piles.size(table.farms) and piles.size(table.families), "a village needs a farm and a family")
    for acting in {seat, table.owner, table.kiai, table.lender} - {NONE}:
        require(boards.is_in(table, acting), f"seat {acting} has a part in this decision, and has passed")
    for lender in range(table.num_players):
        holder = table.token_at[lender]
        require(
            holder == lender or boards.is_in(table, holder), f"seat {holder} has passed, and holds a token"
        )
    require((table.card != NONE) == (phase in (Phase.CARD, Phase.GIVE_CARD)), "card doesn't fit the phase")
    require((table.lender != NONE) == (phase == Phase.GIVE_TOKEN), "lender doesn't fit the phase")
    require((table.unordered > 0) == (phase == Phase.SINK), "unordered doesn't fit the phase")
    require(phase == Phase.CARD or not (table.redrawn or table.held_by), "redrawn and held_by need a fight")

    if table.kiai == NONE:
        require(phase <= Phase.CARD and table.next_power == NONE, "a power needs the seat of its kiai")
    else:
        require(
            phase == Phase.CARD or (phase > Phase.CARD and seat == table.kiai), "kiai doesn't fit the phase"
        )
        second_half = kiai.POWERS[table.samurai[table.kiai], 1]
        require(table.next_power in (NONE, second_half), "next_power is not a part of this samurai's power")
    if phase < Phase.CARD:
        require(seat == table.owner, "the turn's owner must be the seat to act")
        require(piles.size(table.raiders), "a turn needs raiders in the stack")
    if phase == Phase.PENALTY:
        require(penalties.any_to_suffer(table), "the last card in the line has no penalty")
    elif phase == Phase.LOSE_DEFENCE:
        require(penalties.has_a_defence(table), "there is no defence to lose")
    elif phase == Phase.GIVE_TOKEN:
        require(len(listed(table.passed)) < table.num_players - 1, "nobody can receive the token")
    elif phase == Phase.SINK:
        top = piles.top_first(table.raiders)[: table.unordered]
        require(
            sum(table.face_up[card] for card in top) == table.unordered, "unordered cards must be face up"
        )
