"""Numbers as people read them."""

from collections.abc import Sequence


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
