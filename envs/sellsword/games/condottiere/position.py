"""A table of Condottiere as plain data."""

from typing import Annotated, ClassVar

from sellsword.games.condottiere import conquest, derived, hands
from sellsword.games.condottiere.cards import CARD_NAMES, LINE_KINDS, MERCENARIES, Card
from sellsword.games.condottiere.italy import REGION_NAMES
from sellsword.games.condottiere.table import Ending, Phase, Table
from sellsword.kernel import NONE, Facts, Row, all_seats, count, has, one_of, piles, position
from sellsword.kernel.bits import as_bits, listed
from sellsword.kernel.position import Seat, name_or_none, names_of, number_or_none, require, require_seats

PHASES = names_of(Phase)
ENDINGS = names_of(Ending)

CardName = Annotated[str, one_of("card", CARD_NAMES)]
LineCardName = Annotated[str, one_of("card for a line", CARD_NAMES[:LINE_KINDS])]
MercenaryName = Annotated[str, one_of("Mercenary", CARD_NAMES[:MERCENARIES])]
RegionName = Annotated[str, one_of("region", REGION_NAMES)]


def spell_out_counts(counts: Row[int]) -> list[str]:
    names: list[str] = []
    for card in counts.nonzero()[0].tolist():
        names += [CARD_NAMES[card]] * counts.item(card)
    return names


def hands_of(table: Table) -> list[list[str]]:
    return [spell_out_counts(table.hand[seat]) for seat in range(table.num_players)]


def seen_by_all(table: Table) -> Facts:
    """The fields of a position that a view has too."""
    seats = range(table.num_players)
    regions: list[list[str]] = [[] for _ in seats]
    for name, owner in zip(REGION_NAMES, table.owner.tolist(), strict=True):
        if owner != NONE:
            regions[owner].append(name)
    return {
        "phase": PHASES[table.phase],
        "token": int(table.token),
        "battle": name_or_none(REGION_NAMES, table.battle),
        "pope": name_or_none(REGION_NAMES, table.pope),
        "regions": regions,
        "known": [spell_out_counts(table.known[seat]) for seat in seats],
        "lines": [spell_out_counts(table.line[seat]) for seat in seats],
        "passed": listed(table.passed),
        "finalists": listed(table.finalists),
        "refill_due": bool(table.refill_due),
        "discards": spell_out_counts(table.discards),
    }


def _count_into(counts: Row[int], names: tuple[str, ...]) -> None:
    for name in names:
        counts[CARD_NAMES.index(name)] += 1


class Position(position.Position):
    phase: Annotated[str, one_of("phase", PHASES)] = "play"
    token: Seat = 0
    battle: RegionName | None = None
    pope: RegionName | None = None
    regions: tuple[tuple[RegionName, ...], ...] = ()
    hands: tuple[tuple[CardName, ...], ...] = ()
    known: tuple[tuple[MercenaryName, ...], ...] = ()
    lines: tuple[tuple[LineCardName, ...], ...] = ()
    passed: tuple[Seat, ...] = ()
    finalists: tuple[Seat, ...] = ()
    refill_due: bool = False
    kept: CardName | None = None
    discards: tuple[CardName, ...] = ()
    draw_pile: tuple[CardName, ...] = ()  # Top first. Cards that are listed nowhere are shuffled beneath.
    ending: Annotated[str, one_of("ending", ENDINGS)] | None = None

    per_seat: ClassVar[tuple[str, ...]] = ("regions", "hands", "known", "lines")

    @classmethod
    def read(cls, table: Table) -> Facts:
        secrets = {
            "hands": hands_of(table),
            "kept": name_or_none(CARD_NAMES, table.kept),
            "draw_pile": [CARD_NAMES[card] for card in piles.top_first(table.draw_pile)],
            "ending": name_or_none(ENDINGS, table.ending),
        }
        return cls.in_order(super().read(table) | seen_by_all(table) | secrets)

    def write(self, table: Table) -> None:
        super().write(table)
        require_seats(table, self.token, *self.passed, *self.finalists)
        table.phase = PHASES.index(self.phase)
        table.ending = number_or_none(ENDINGS, self.ending)
        table.token = self.token
        table.passed, table.finalists = as_bits(self.passed), as_bits(self.finalists)
        if self.finalists:
            table.passed |= all_seats(table) - table.finalists
        table.refill_due = self.refill_due or table.phase in (Phase.DISCARD, Phase.KEEP)
        table.kept = number_or_none(CARD_NAMES, self.kept)
        self._write_map(table)
        self._write_cards(table)
        require(
            (self.status == "finished") == bool(self.ending), "a finished game, and no other, has an ending"
        )
        require(self.status != "finished" or self.winners, "a finished game has winners")
        if self.status != "finished":
            _check_decision(table)

    def _write_map(self, table: Table) -> None:
        table.battle = number_or_none(REGION_NAMES, self.battle)
        table.pope = number_or_none(REGION_NAMES, self.pope)
        taken = [name for names in (*self.regions, (self.battle, self.pope)) for name in names if name]
        for name in taken:
            require(taken.count(name) == 1, f"{name} is listed twice among regions, battle and pope")
        table.owner.fill(NONE)
        for seat, names in enumerate(self.regions):
            for name in names:
                table.owner[REGION_NAMES.index(name)] = seat
        derived.count_regions(table)

    def _write_cards(self, table: Table) -> None:
        placed = [
            name for names in (*self.hands, *self.lines, self.discards, self.draw_pile) for name in names
        ]
        for card, name in enumerate(CARD_NAMES):
            copies = derived.copies(table, card)
            spare = copies - placed.count(name)
            require(spare >= 0, f"{placed.count(name)} copies of {name}, and the deck has {copies}")
            piles.push_all(table.draw_pile, [card] * spare)
        if piles.size(table.draw_pile):
            piles.shuffle(table, table.draw_pile)
        piles.push_all(table.draw_pile, map(CARD_NAMES.index, reversed(self.draw_pile)))
        _count_into(table.discards, self.discards)
        for grid, given in ((table.hand, self.hands), (table.line, self.lines)):
            for seat, names in enumerate(given):
                _count_into(grid[seat], names)
        for seat, names in enumerate(self.known):
            for name in set(names):
                held = table.hand[seat, CARD_NAMES.index(name)]
                require(names.count(name) <= held, f"seat {seat} is known to hold {name}, and does not")
            _count_into(table.known[seat], names)
        seasons = table.line[:, Card.WINTER].sum(), table.line[:, Card.SPRING].sum()
        require(not all(seasons), "winter and spring can't both be in the lines")
        require(table.kept == NONE or table.hand[table.seat, table.kept], "the kept card must be in the hand")
        derived.count_cards(table)
        derived.score_lines(table)


def _check_decision(table: Table) -> None:
    """The rules must be able to go on from here."""
    phase, seat = table.phase, table.seat
    require(table.kept == NONE or phase == Phase.KEEP, 'a card is kept in the phase "keep" only')
    for other in range(table.num_players):
        won = conquest.is_enough(table, table.regions[other], table.largest_group[other])
        require(not won, f"seat {other} has won")

    if phase in (Phase.PLAY, Phase.TAKE_BACK, Phase.POPE):
        require(
            (table.battle == NONE) == bool(table.finalists), "a battle needs either a region or finalists"
        )
        require(not has(table.passed, seat), "the seat to act has passed")
        require(not table.refill_due, "no refill is due during a battle")
        if table.finalists:
            require(
                count(table.finalists) > 1 and phase != Phase.POPE, "a final battle has 2+ seats and no Pope"
            )
        return

    in_lines = sum(table.line[other].sum() for other in range(table.num_players))
    require(not (in_lines or table.passed or table.finalists), "between battles there are no lines or passes")
    require(conquest.any_region_to_attack(table), "no region is left to attack")
    if phase == Phase.ATTACK:
        require(table.battle == NONE and seat == table.token, "the token holder attacks, with no battle set")
        require(table.rulebook or not table.refill_due, "house rules refill before the attack")
    else:
        require(
            (table.battle != NONE) == table.rulebook, "only rulebook rules choose the battle before a refill"
        )
        holders = hands.seats_with_cards(table)
        require(has(holders, seat), "the seat to act must hold cards")
        require(phase == Phase.DISCARD or count(holders) == 1, "only the last seat with cards keeps some")
