"""A picture as a list of shapes, and the style that all games share. `painting` turns it into pixels or SVG."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

Point = tuple[float, float]
Icon = Sequence[Sequence[Point]]  # Polygons, within a square from -1 to 1.
Align = Literal["left", "middle", "right"]

PAPER, PANEL, WHITE = "#f1eadb", "#fbf8f0", "#ffffff"
INK, MUTED, FAINT = "#2a2622", "#6f665a", "#d9cfba"
RED, GOLD, GREEN, BLUE = "#a8322a", "#94690a", "#3d7347", "#2f6694"
SEAT_COLOURS = ("#b5402f", "#2f6694", "#3d7d4b", "#a9770b", "#77499a", "#16807f", "#a8457c")

MARGIN, HEADING = 16, 60
NARROW = 400  # The width of a picture for a phone, which shows it at about its own size.


class Area(NamedTuple):
    """A rectangle, from its top left corner."""

    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        """The x of its right edge."""
        return self.x + self.width

    @property
    def bottom(self) -> float:
        """The y of its bottom edge."""
        return self.y + self.height

    def at(self, across: float, down: float) -> Point:
        """A point, in shares of the width and the height."""
        return self.x + across * self.width, self.y + down * self.height

    def rows(self, count: int, gap: float = 6) -> list["Area"]:
        """The area cut into rows of equal height."""
        step = (self.height + gap) / count
        return [Area(self.x, self.y + row * step, self.width, step - gap) for row in range(count)]


class Box(NamedTuple):
    area: Area
    fill: str | None
    outline: str | None
    stroke: float
    radius: float


class Polygon(NamedTuple):
    points: tuple[Point, ...]
    fill: str | None
    outline: str | None
    stroke: float


class Text(NamedTuple):
    at: Point  # Half way up a capital letter.
    text: str
    size: float
    colour: str
    align: Align
    bold: bool
    room: float  # Wider text is set smaller.


Shape = Box | Polygon | Text


class Spot(NamedTuple):
    """A thing in the picture that a person can ask about, and perhaps click. Only a web page shows it."""

    outline: Area | tuple[Point, ...]
    name: str
    note: str
    topics: tuple[str, ...]  # Keys of the game's glossary.
    actions: tuple[tuple[str, str], ...]  # Each with a caption, or "". A click plays the first that is legal.
    caption_at: Point


class Canvas:
    """A picture as shapes, later ones covering earlier ones. Colours are `#rrggbb`, and y runs down."""

    def __init__(self, width: int = 1024, height: int = 672) -> None:
        self.width, self.height = width, height
        self.shapes: list[Shape] = []
        self.spots: list[tuple[int, Spot]] = []  # Each with the number of shapes beneath it.
        self.focus: Area | None = None  # Where the play is. A narrow window keeps it in sight.

    def layers(self) -> list[Shape | Spot]:
        """The shapes and the spots, in the order in which they were drawn."""
        layers: list[Shape | Spot] = list(self.shapes)
        for beneath, spot in reversed(self.spots):
            layers.insert(beneath, spot)
        return layers

    def spot(
        self,
        outline: Area | Iterable[Point],
        name: str,
        *topics: str,
        note: str = "",
        actions: Mapping[str, str] | None = None,
        caption_at: Point | None = None,
    ) -> None:
        """Add a `Spot`. `actions` are those that it can stand for, legal or not, each with its caption.

        A caption, and a hint's probability, go at `caption_at`: by default at the foot of the outline.
        """
        outline = outline if isinstance(outline, Area) else tuple(outline)
        x, y = outline.at(0.5, 1) if isinstance(outline, Area) else max(outline, key=lambda point: point[1])
        spot = Spot(outline, name, note, topics, tuple((actions or {}).items()), caption_at or (x, y + 6))
        self.spots.append((len(self.shapes), spot))

    def box(
        self, area: Area, fill: str | None, outline: str | None = None, stroke: float = 1, radius: float = 6
    ) -> None:
        """Draw a rectangle with rounded corners."""
        self.shapes.append(Box(area, fill, outline, stroke, min(radius, area.width / 2, area.height / 2)))

    def disc(self, at: Point, radius: float, fill: str, outline: str | None = None) -> None:
        """Draw a filled circle."""
        self.box(Area(at[0] - radius, at[1] - radius, 2 * radius, 2 * radius), fill, outline, 1.5, radius)

    def polygon(
        self, points: Iterable[Point], fill: str | None, outline: str | None = None, stroke: float = 1
    ) -> None:
        """Draw a closed shape through the points."""
        self.shapes.append(Polygon(tuple(points), fill, outline, stroke))

    def text(
        self,
        at: Point,
        text: object,
        size: float = 13,
        colour: str = INK,
        align: Align = "left",
        bold: bool = False,
        room: float = math.inf,
    ) -> None:
        """Write one line of text."""
        self.shapes.append(Text(at, str(text), size, colour, align, bold, room))

    def icon(
        self, at: Point, icon: Icon, radius: float, fill: str | None, outline: str | None = None
    ) -> None:
        """Draw polygons that lie within a square from -1 to 1, scaled and moved."""
        for part in icon:
            self.polygon(((at[0] + x * radius, at[1] + y * radius) for x, y in part), fill, outline)

    def heading(self, title: str, notes: Iterable[str], setting: Iterable[str] = ()) -> None:
        """Draw the title bar. `notes` say how things stand, and `setting` by which rules."""
        rows, width = ["  ·  ".join(setting), "  ·  ".join(notes)], self.width - 2 * MARGIN
        if self.width == NARROW:
            self.text((MARGIN, 15), title, 18, bold=True, room=width)
            for y, row in zip((35, 50), rows, strict=True):
                self.text((MARGIN, y), row, 12, MUTED, room=width)
            return
        self.text((MARGIN, HEADING / 2), title, 24, bold=True, room=0.45 * width)
        for y, row in zip((20, 41), rows, strict=True):
            self.text((self.width - MARGIN, y), row, 14, MUTED, "right", room=0.53 * width)

    def badge(self, at: Point, seat: int, radius: float = 11) -> None:
        """Draw a seat's mark. It has the number too, as colour is never the only signal."""
        self.disc(at, radius, seat_colour(seat), WHITE)
        self.text(at, seat, 1.2 * radius, WHITE, "middle", bold=True)

    def seat_panel(self, area: Area, seat: int, to_act: bool, passed: bool) -> None:
        """Draw the background of a seat's part of the table."""
        self.box(area, tint(FAINT, 0.55) if passed else PANEL, INK if to_act else FAINT, 2 if to_act else 1)
        if to_act:
            self.focus = area
            self.icon((area.x - 6, area.y + 16), [[(-1, -1), (0.7, 0), (-1, 1)]], 7, INK)
        self.badge((area.x + 18, area.y + 16), seat)

    def tags(self, at: Point, tags: Iterable[tuple[str, str]]) -> None:
        """Draw a row of small labels, each a word and a colour."""
        x, y = at
        for word, colour in tags:
            width = 10 + 6 * len(word)
            self.box(Area(x, y - 8, width, 16), colour, radius=8)
            self.text((x + width / 2, y), word, 11, WHITE, "middle", room=width - 8)
            x += width + 4


def seat_colour(seat: int) -> str:
    return SEAT_COLOURS[seat % len(SEAT_COLOURS)]


def tint(colour: str, strength: float) -> str:
    """`colour`, mixed with white."""
    return "#" + bytes(round(255 - strength * (255 - part)) for part in bytes.fromhex(colour[1:])).hex()


def bar(left: float, top: float, right: float, bottom: float) -> list[Point]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def circle(x: float, y: float, radius: float) -> list[Point]:
    angles = (math.tau * step / 16 for step in range(16))
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]


def mirrored(*half: Point) -> list[Point]:
    """A symmetric polygon, from its right half."""
    return [*half, *((-x, y) for x, y in reversed(half))]


def turned(points: Iterable[Point], turns: float) -> list[Point]:
    cos, sin = math.cos(math.tau * turns), math.sin(math.tau * turns)
    return [(x * cos - y * sin, x * sin + y * cos) for x, y in points]
