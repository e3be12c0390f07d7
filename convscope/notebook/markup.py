"""The pieces of HTML that views are made of. Every text is escaped here."""

import base64
from collections.abc import Iterable, Sequence
from itertools import islice

from markupsafe import Markup
from PIL import Image

from convscope.data.images import encoded
from convscope.units import without_controls

MOST_ROWS = 40
LARGEST_PICTURE = 320
LARGEST_PNG = 128  # a larger picture is a photo, which takes less room as a JPEG
MISSING = "–"


def page(title: str, parts: Iterable[Markup]) -> str:
    """The classes keep Jupyter from reading the text between two dollar signs as a formula."""
    frame = Markup('<div class="tex2jax_ignore mathjax_ignore"><p><b>{}</b></p>{}</div>')
    return str(frame.format(without_controls(title), Markup().join(parts)))


def note(text: str) -> Markup:
    """One of the engine's sentences, in which `backticks` mark names."""
    pieces = without_controls(text).split("`")
    marked = (Markup("<code>{}</code>").format(p) if n % 2 else p for n, p in enumerate(pieces))
    return Markup('<p style="margin:4px 0;max-width:60em">{}</p>').format(Markup().join(marked))


def table(
    header: Sequence[str], rows: Sequence[Sequence[object]], footer: Sequence[object] = ()
) -> Markup:
    """Columns of numbers are aligned right. A long table is cut, and says so."""
    shown = [[_cell_text(cell) for cell in row] for row in islice(rows, MOST_ROWS)]
    sides = [_side(column) for column in zip(*shown, strict=True)] or ["left"] * len(header)
    body = [_row("td", row, sides) for row in shown]
    if len(rows) > MOST_ROWS:
        more = Markup('<tr><td colspan="{}" style="text-align:left">and {:,} more, in {}</td></tr>')
        body.append(more.format(len(header), len(rows) - MOST_ROWS, "to_pandas()"))
    if footer:
        body.append(_row("th", map(_cell_text, footer), sides))
    frame = Markup(
        '<table style="margin:4px 0;table-layout:auto"><thead>{}</thead><tbody>{}</tbody></table>'
    )
    return frame.format(_row("th", header, sides), Markup().join(body))


def picture(image: Image.Image, caption: str = "", side: int = LARGEST_PICTURE) -> Markup:
    """Shown with `side` as its longer side. A small image keeps its pixels sharp."""
    small = image.convert("RGB")
    small.thumbnail((2 * side, 2 * side))
    kind = "PNG" if max(small.size) <= LARGEST_PNG else "JPEG"
    width = round(side * small.width / max(small.size))
    return Markup(
        '<div style="width:{width}px;font-size:12px;overflow-wrap:anywhere">'
        '<img src="{source}" alt="{caption}" width="{width}" '
        'style="margin:0;image-rendering:{look}">'
        "<div>{caption}</div></div>"
    ).format(
        source=_data_address(f"image/{kind.lower()}", encoded(small, kind)),
        caption=without_controls(caption),
        width=width,
        look="pixelated" if max(small.size) < side else "auto",
    )


def drawing(svg: str, about: str) -> Markup:
    """As an image, since Jupyter removes inline SVG from a notebook that is not trusted."""
    frame = '<div style="overflow-x:auto"><img src="{}" alt="{}" style="max-width:none"></div>'
    return Markup(frame).format(_data_address("image/svg+xml", svg.encode()), about)


def side_by_side(parts: Iterable[Markup]) -> Markup:
    style = "display:flex;flex-wrap:wrap;gap:12px;align-items:flex-start;margin:8px 0"
    return Markup('<div style="{}">{}</div>').format(style, Markup().join(parts))


def percent(share: float | None) -> str:
    return MISSING if share is None else f"{100 * share:.1f} %"


def _cell_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" * value
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return MISSING if value is None else without_controls(str(value))


def _side(column: Sequence[str]) -> str:
    return "right" if all(text[:1] in f"0123456789-{MISSING}" for text in column) else "left"


def _row(tag: str, cells: Iterable[str], sides: Sequence[str]) -> Markup:
    cell = Markup('<{0} style="text-align:{1};white-space:nowrap">{2}</{0}>')
    line = Markup().join(cell.format(tag, *pair) for pair in zip(sides, cells, strict=True))
    return Markup("<tr>{}</tr>").format(line)


def _data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
