"""A user's own game, with the optional parts that are new in this release. Rivals race to a goal."""

import sellsword
from sellsword import kernel
from sellsword.kernel import Row, rule
from sellsword.kernel.canvas import INK, WHITE, Area, Canvas

SEATS = 3
USED = set()


class Options(kernel.Options):
    seats = range(2, SEATS + 1)
    dials = ("goal",)
    num_players: int = 2
    goal: int = 9

    def configure(self, table):
        super().configure(table)
        table.goal = self.goal


class Table(kernel.Table):
    goal: int
    place: Row[int] = kernel.small_numbers(SEATS)


class Observation(kernel.Observation):
    place: Row[float] = kernel.seat_piece("each seat's place, clockwise from me", SEATS)


@rule
def set_up(table):
    table.seat = kernel.random_below(table, table.num_players)


@rule
def offer_actions(table):
    table.always_ask = True
    kernel.offer(table, 0)
    kernel.offer(table, 1, table.place[table.seat] > 0)


@rule
def apply(table, action):
    length = 2 if action == 0 else kernel.random_below(table, 6)
    table.place[table.seat] = min(table.place[table.seat] + length, table.goal)
    kernel.report("moved", table.seat, length)
    if table.place[table.seat] == table.goal:
        kernel.finish(table, kernel.bit(table.seat))
    table.seat = kernel.clockwise(table, table.seat, 1)


@rule
def observe(table, seat, out):
    for places in range(table.num_players):
        out.place[places] = table.place[kernel.clockwise(table, seat, places)] / table.goal


@rule
def resample(table, seat):
    pass


def draw(view, revealed):
    canvas, face = Canvas(200, 100), Area(20, 10, 60, 80)
    canvas.box(face, WHITE, INK)
    canvas.text(face.at(0.5, 0.5), view["places"][0], 30, align="middle")
    canvas.spot(face, "The track", "walk", actions={"walk": "go"})
    canvas.spot([(100, 10), (150, 10), (120, 50)], "The die", actions={"roll": "roll"})
    return canvas


def draw_narrow(view, revealed):
    USED.add("draw_narrow")
    return Canvas(100, 300)


SPEC = sellsword.GameSpec(
    name="race",
    actions=("walk", "roll"),
    options=Options,
    table=Table,
    observation=Observation,
    set_up=set_up,
    offer_actions=offer_actions,
    apply=apply,
    observe=observe,
    resample=resample,
    view=lambda table, seat: {"places": table.place.tolist()},
    draw=draw,
    draw_narrow=draw_narrow,
    narrate_report=lambda view, report: f"Reported: {list(report)} at {view['places']}.",
    prompt=lambda view: "Walk or roll?",
    rules_text=lambda table: f"Race to {table.goal}.",
    glossary={"walk": "Two places."},
    guide={"The race": "Get there first."},
)
sellsword.register_game(SPEC)
