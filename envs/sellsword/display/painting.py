"""A canvas as pixels, or as SVG. Only this module needs Pillow, so import it where it is used."""

import html
import io
import json
from functools import lru_cache
from typing import cast

from PIL import Image, ImageDraw, ImageFont

from sellsword.kernel.canvas import PAPER, Area, Box, Canvas, Point, Polygon, Shape, Spot, Text

_SUPERSAMPLING = 3  # Pillow draws shapes with hard edges.
_BASELINE = 0.35  # Below the middle of a capital, in font sizes.
_BOLD = 0.022  # The built-in font has one weight, so bold is an outline this wide, in font sizes.


def paint(canvas: Canvas) -> Image.Image:
    image = Image.new("RGB", (canvas.width * _SUPERSAMPLING, canvas.height * _SUPERSAMPLING), PAPER)
    pen = ImageDraw.Draw(image)
    for shape in canvas.shapes:
        _paint(pen, shape)
    return image.reduce(_SUPERSAMPLING)


def as_png(canvas: Canvas) -> bytes:
    paint(canvas).save(file := io.BytesIO(), "png")
    return file.getvalue()


def svg_element(shape: Shape | Spot) -> str:
    """A shape as SVG, for a page that sets its text in `font_file`. A spot is unseen until the page styles it."""
    if isinstance(shape, Spot):
        outline, *_ = shape
        edge = (
            Box(outline, None, None, 0, 5) if isinstance(outline, Area) else Polygon(outline, None, None, 0)
        )
        facts = {field: value for field, value in shape._asdict().items() if field != "outline"}
        return f'<g class="spot" data-spot="{html.escape(json.dumps(facts))}">{svg_element(edge)}</g>'
    if isinstance(shape, Text):
        (x, y), size = _setting(shape)
        anchor = {"left": "start", "middle": "middle", "right": "end"}[shape.align]
        style = _svg_style(shape.colour, shape.colour if shape.bold else None, 2 * _BOLD * size)
        place = f'x="{x:.1f}" y="{y:.1f}" font-size="{size:.1f}" text-anchor="{anchor}"'
        return f"<text {place} {style}>{html.escape(shape.text)}</text>"
    style = _svg_style(shape.fill, shape.outline, shape.stroke)
    if isinstance(shape, Polygon):
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in shape.points)
        return f'<polygon points="{points}" {style}/>'
    place = 'x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"'.format(*shape.area)
    return f'<rect {place} rx="{shape.radius:.1f}" {style}/>'


def font_file() -> bytes:
    """Aileron Regular, which is in the public domain and comes with Pillow."""
    return _font(10).font_bytes


def _paint(pen: ImageDraw.ImageDraw, shape: Shape) -> None:
    if isinstance(shape, Text):
        at, size = _setting(shape)
        size *= _SUPERSAMPLING
        anchor, weight = f"{shape.align[0]}s", round(_BOLD * size) if shape.bold else 0
        pen.text(_scaled(at), shape.text, shape.colour, _font(round(size)), anchor, stroke_width=weight)
        return
    stroke = round(shape.stroke * _SUPERSAMPLING)
    if isinstance(shape, Box):
        corners = [_scaled(shape.area.at(0, 0)), _scaled(shape.area.at(1, 1))]
        pen.rounded_rectangle(corners, int(shape.radius * _SUPERSAMPLING), shape.fill, shape.outline, stroke)
        return
    points = [_scaled(point) for point in shape.points]
    if shape.fill:
        pen.polygon(points, shape.fill)
    if shape.outline:
        pen.line([*points, *points[:2]], shape.outline, stroke, joint="curve")


def _scaled(point: Point) -> tuple[int, int]:
    return round(point[0] * _SUPERSAMPLING), round(point[1] * _SUPERSAMPLING)


def _setting(text: Text) -> tuple[Point, float]:
    """The point on the baseline, and a size at which the text fits."""
    length = _font(100).getlength(text.text) / 100
    size = max(1, min(text.size, text.room / length)) if length else text.size
    return (text.at[0], text.at[1] + _BASELINE * size), size


@lru_cache(maxsize=256)
def _font(size: int) -> ImageFont.FreeTypeFont:
    return cast(ImageFont.FreeTypeFont, ImageFont.load_default(size))


def _svg_style(fill: str | None, outline: str | None, stroke: float) -> str:
    edge = f' stroke="{html.escape(outline)}" stroke-width="{stroke:.2f}"' if outline else ""
    return f'fill="{html.escape(fill or "none")}"{edge}'
