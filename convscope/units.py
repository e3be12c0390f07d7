"""Numbers and names as people read them."""

import re
from collections.abc import Sequence

# All that XML forbids, and the other control characters but for tabs and the ends of lines.
CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def without_controls(text: str) -> str:
    """Users' text as a generated file can hold it: each control character becomes a space."""
    return CONTROLS.sub(" ", text)


def shape_text(shape: Sequence[int]) -> str:
    return "×".join(map(str, shape))


def count_text(count: float, *, sign: bool = False) -> str:
    """Three digits and a prefix, as in `1.25 M`."""
    rounded = float(f"{count:.3g}")
    plus = "+" if sign else ""
    for size, prefix in ((1e12, " T"), (1e9, " G"), (1e6, " M"), (1e3, " k")):
        if abs(rounded) >= size:
            return f"{rounded / size:{plus}g}{prefix}"
    return f"{rounded:{plus}g}"


def bytes_text(count: float) -> str:
    text = count_text(count)
    return f"{text}B" if " " in text else f"{text} B"


def seconds_text(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
