"""A user's own game, with every optional part. A team picks face-down cards, and must not pass a limit."""

import sellsword
from sellsword import kernel
from sellsword.kernel import Grid, Pile, Row, piles, rule
from sellsword.kernel.canvas import INK, PANEL, Area, Canvas

SEATS, CARDS = 3, 8
VALUE = kernel.lookup([1, 1, 2, 2, 3, 3, 4, 5])


class Options(kernel.Options):
    seats = range(2, SEATS + 1)
    num_players: int = 2
    limit: int = 11
    mood: str = "calm"

    def configure(self, table):
        super().configure(table)
        table.bold = self.mood == "bold"


class Table(kernel.Table):
    limit: int
    bold: bool
    deck: Pile = kernel.pile(CARDS)
    taken: Row[int] = kernel.numbers(SEATS)
    rested: Row[bool] = kernel.flags(SEATS)


class Observation(kernel.Observation):
    total: float = kernel.piece("the team's total")
    taken: Row[float] = kernel.piece("each seat's total", SEATS)
    rested: Grid[float] = kernel.seat_piece("who has rested", SEATS, 1)


@rule
def set_up(table):
    for card in range(CARDS):
        piles.push(table.deck, card)
    piles.shuffle(table, table.deck)
    table.seat = kernel.random_below(table, table.num_players)


@rule
def offer_actions(table):
    kernel.offer(table, 0)
    kernel.offer(table, 1, not table.rested[table.seat])
    kernel.offer(table, 2)


@rule
def apply(table, action):
    if action == 0:
        table.taken[table.seat] += VALUE[piles.pop(table.deck)]
    table.rested[table.seat] |= action == 1
    total = table.taken.sum()
    if action == 2 or total > table.limit:
        kernel.finish(table, kernel.all_seats(table) if table.limit - 3 <= total <= table.limit else 0)
    table.seat = kernel.clockwise(table, table.seat, 1)


@rule
def observe(table, seat, out):
    out.total = kernel.share(table.taken.sum(), table.limit)
    kernel.write_shares(out.taken, table.taken, table.limit)
    for other in range(table.num_players):
        out.rested[kernel.places_after(table, seat, other), 0] = kernel.one_if(table.rested[other] > 0)


@rule
def resample(table, seat):
    piles.reshuffle(table, table.deck)


@rule
def heuristic(table):
    return 0 if table.taken.sum() < table.limit - (1 if table.bold else 3) else 2


@rule
def progress(table):
    return 0.01 * table.taken.sum()


@rule
def stage(table):
    return table.taken.sum() // 6


def draw(view, revealed):
    canvas = Canvas(200, 100)
    canvas.box(Area(10, 10, 180, 80), PANEL, INK)
    canvas.polygon([(20, 20), (30, 20), (25, 30)], INK)
    canvas.text((100, 50), view["total"])
    return canvas


sellsword.register_game(
    sellsword.GameSpec(
        name="limit",
        cooperative=True,
        actions=("take", "rest", "stop"),
        secrets={"rest": "wait"},
        options=Options,
        table=Table,
        observation=Observation,
        set_up=set_up,
        offer_actions=offer_actions,
        apply=apply,
        observe=observe,
        resample=resample,
        heuristic=heuristic,
        progress=progress,
        stage=stage,
        view=lambda table, seat: {"total": int(table.taken.sum())},
        describe=lambda view: f"The total is {view['total']}.",
        outcome=lambda table: {"total": int(table.taken.sum())},
        draw=draw,
        narrate=lambda before, move, after: [f"{move.action}: from {before['total']} to {after['total']}."],
        annotate=lambda view, action: f"at {view['total']}",
        glossary={"take": "Adds a card."},
    )
)
