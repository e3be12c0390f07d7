"""Rewrites the table of methods in docs/compress.md from the methods themselves."""

import re
from pathlib import Path

from convscope.compress.method import Option
from convscope.compress.methods import METHODS

PAGE = Path(__file__).resolve().parent.parent / "docs" / "compress.md"
HEADER = "| method | what it does | options | saves |\n|---|---|---|---|\n"


def option_text(option: Option) -> str:
    usage = f"{option.flag} {option.help.metavar}".strip()
    details = []
    if option.bound("le"):
        details.append(f"up to {option.bound('le'):g}")
    if option.field.default:
        details.append(f"by default {option.field.default}")
    limits = f" ({', '.join(details)})" if details else ""
    return f"`{usage}`{limits}: {option.help.text}"


def render() -> str:
    rows = (
        f"| {method.title} | {method.about} "
        f"| {'<br>'.join(map(option_text, method.options()))} | {method.saves} |\n"
        for method in METHODS
    )
    table = HEADER + "".join(rows)
    return re.sub(re.escape(HEADER) + r"(\|.*\n)*", lambda _: table, PAGE.read_text("utf-8"))


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
