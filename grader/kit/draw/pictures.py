"""A figure as a picture in a lesson's text. This runs when notebooks are built, never in one.

Colab shows neither SVG nor attachments in a text cell, so a picture is a PNG in a data URL.
"""

import hashlib
import io
import re
from functools import cache
from html import escape
from typing import Any

from grader.base.folders import BUILT_IN
from grader.kit.draw.figure import Figure
from grader.kit.draw.labels import visible
from grader.kit.draw.shapes import COLOURS, Drawing, Path, Pixels, Shape, Text, data_url, svg

_SHARPNESS = 2  # image pixels for each pixel of the page
_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


def as_markdown(figure: Figure) -> str:
    """One line of Markdown that holds the picture, on light paper. Give it a cell of its own."""
    drawing = figure.still()
    alt = escape(visible(" ".join(figure.alt.split()), 2000)).replace("$", "&#36;")
    digest = hashlib.sha256(svg(drawing).encode()).hexdigest()[:16]
    source = _painted().get(digest) or data_url("image/png", _png(drawing))
    return f'<img alt="{alt}" width="{drawing.width:g}" data-drawing="{digest}" src="{source}">'


@cache
def _painted() -> dict[str, str]:
    """The pictures in our worked notebooks, by the digest of their drawing.

    Painting is slow, and its bytes vary with the libraries' versions. Using these again keeps a
    notebook the same wherever it is built.
    """
    picture = re.compile(r'data-drawing=\\"(\w+)\\" src=\\"(data:image/png;base64,[\w+/=]+)\\"')
    notebooks = [path.read_text("utf-8") for path in sorted(BUILT_IN.glob("*.ipynb"))]
    return dict(found for text in notebooks for found in picture.findall(text))


def _png(drawing: Drawing) -> bytes:
    from matplotlib import figure, style
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    with style.context("default"):
        # At 72 to the inch, a point is one of the drawing's pixels.
        page = figure.Figure((drawing.width / 72, drawing.height / 72), dpi=72 * _SHARPNESS)
        axes = page.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        _paint(axes, drawing, 0, 0)
        axes.set(xlim=(0, drawing.width), ylim=(drawing.height, 0))
        content, size = FigureCanvasAgg(page).print_to_buffer()  # type: ignore[no-untyped-call]
    image, file = Image.frombytes("RGBA", size, content).convert("RGB"), io.BytesIO()
    # Pillow's default method can turn the white paper grey.
    image.quantize(256, Image.Quantize.MEDIANCUT).save(file, "PNG", optimize=True)
    return file.getvalue()


def _paint(axes: Any, shape: Shape, left: float, top: float) -> None:
    """Adds a shape of a drawing whose top left corner is at (left, top)."""
    from matplotlib import colors, patches

    order = {"zorder": len(axes.get_children())}
    if isinstance(shape, Drawing):
        for part in shape.shapes:
            _paint(axes, part, left + shape.x, top + shape.y)
    elif isinstance(shape, Pixels):
        x, y = left + shape.x, top + shape.y
        extent = x, x + shape.width, y + shape.height, y
        axes.imshow(shape.rgba, extent=extent, aspect="auto", interpolation="nearest", **order)
    elif isinstance(shape, Text):
        axes.text(
            left + shape.x,
            top + shape.y,
            shape.text,
            color=COLOURS[shape.colour][0],
            size=0.94 * shape.size,  # DejaVu runs wider than a browser's font
            family="DejaVu Sans Mono" if shape.mono else "DejaVu Sans",
            weight="bold" if shape.bold else "normal",
            horizontalalignment=_ALIGNMENTS[shape.anchor],
            rotation=shape.angle,
            rotation_mode="anchor",
            parse_math=False,
            **order,
        )
    else:
        colour = COLOURS[shape.colour][0]
        look: dict[str, Any] = order | {
            "facecolor": colors.to_rgba(colour, shape.fill),
            "edgecolor": colour,
            "linewidth": shape.stroke,
            "linestyle": (0, (5 / shape.stroke, 4 / shape.stroke)) if shape.dashed else "solid",
            "joinstyle": "round",
        }
        if isinstance(shape, Path):
            points = [(left + x, top + y) for x, y in shape.points]
            axes.add_artist(patches.Polygon(points, closed=False, **look))
        elif 2 * shape.radius == shape.width == shape.height:
            centre = left + shape.x + shape.radius, top + shape.y + shape.radius
            axes.add_artist(patches.Circle(centre, shape.radius, **look))
        else:
            corner, outline = (
                (left + shape.x, top + shape.y),
                f"round,pad=0,rounding_size={shape.radius}",
            )
            axes.add_artist(
                patches.FancyBboxPatch(corner, shape.width, shape.height, outline, **look)
            )
