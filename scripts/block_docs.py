"""Writes docs/blocks.md from the catalogue."""

import inspect
import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from convscope.architecture.definitions import catalogue
from convscope.blocks import Entry
from convscope.blocks.options import Option

PAGE = Path(__file__).resolve().parent.parent / "docs" / "blocks.md"

OPENING = """\
# Blocks

Every block that a layer can name, with its options. `python scripts/block_docs.py` writes this
page from the catalogue, so change the block or the script, not the page.

Blocks from papers older than batch normalisation have it by default, so that any two compare
fairly in one skeleton. The gallery's networks switch it off where the original has none.

## Add a block in one file

Save this as `convscope/blocks/gated.py`. Its form, validation, shapes, costs and generic tests all
follow from the constructor and the `register` call.

```python
from torch import Tensor, nn

from convscope.blocks.catalogue import Family, register
from convscope.blocks.conv import ConvNormAct
from convscope.blocks.options import Help


class GatedConv(nn.Module):
    def __init__(
        self, in_channels: int, channels: int = 32, stride: int = 1, sharpness: float = 1.0
    ) -> None:
        super().__init__()
        self.sharpness = sharpness
        self.conv = ConvNormAct(in_channels, 2 * channels, 3, stride, activation="none")

    def forward(self, x: Tensor) -> Tensor:
        values, gates = self.conv(x).chunk(2, dim=1)
        return values * (self.sharpness * gates).sigmoid()


register(
    GatedConv,
    "gated",
    "Gated convolution",
    Family.BASIC,
    "Computes twice the maps, and lets one half decide how much of the other passes.",
    options={"sharpness": Help("How abruptly a gate opens.", 0.1, 10)},
)
```

Then run the script, and add the block to a network in `tests/blocks/chains.py`, which shows that it
learns and exports. A block that only arranges others is a YAML file in
`convscope/blocks/arrangements/`; `fire.yaml` is an example.

- `in_channels`, `in_shape` and `classes` are filled in from the network. Every other argument is an
  option, with a type and a default.
- Call the output width `channels` and the downsampling `stride`, and mark other widths
  `Help(..., width=True)`. Replacing, repeating and scaling look for them.
- If an option has no effect beside some value of another, say when with
  `Help(...).unused_if(...)`. The form then shows the reason in place of the control.
- Cite the source with `paper=`, and link it with `url=` to arXiv or its DOI.
- Refuse bad arguments with a `ValueError` whose message is a lower-case clause with the value. It
  is shown after the layer's name and input shape.
- Shapes and MACs are measured on the meta device, so do not branch on the values of a tensor, and
  write products as `@` or `einsum`.
- Do not change the input in place, since other layers may read it. Do not hold one parameter under
  two names, which safetensors refuses.
- Python export pastes the blocks into one file. Import only the standard library, torch,
  torchvision, timm and other blocks, and give a top-level name one meaning across the folder.
"""


def value_text(value: object) -> str:
    if value is None:
        return "empty"
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def allowed_text(option: Option) -> str:
    if option.choices:
        return ", ".join(map(str, option.choices))
    if option.kind is bool:
        return "true, false"
    return f"{option.help.low:g} to {option.help.high:g}"


def meaning_text(option: Option) -> str:
    unused = option.help.unused
    return f"{option.help.text} It has no effect {unused.clause}." if unused else option.help.text


def section(entry: Entry) -> Iterator[str]:
    yield f"### {entry.title}: `{entry.name}`"
    yield entry.sentence
    if entry.module is not None and entry.module.__doc__:
        yield inspect.cleandoc(entry.module.__doc__)
    if entry.paper:
        citation = f"[{entry.paper}]({entry.url})" if entry.url else entry.paper
        yield f"Paper: {citation}."
    if entry.options:
        rows = (
            f"| `{key}` | {value_text(option.default)} | {allowed_text(option)} "
            f"| {meaning_text(option)} |"
            for key, option in entry.options.items()
        )
        yield "\n".join(["| Option | Default | Values | Meaning |", "|---|---|---|---|", *rows])


def render() -> str:
    paragraphs = [OPENING.rstrip()]
    for family, members in groupby(catalogue().values(), lambda entry: entry.family):
        entries = list(members)
        paragraphs += [f"## {family}", ", ".join(f"`{entry.name}`" for entry in entries)]
        paragraphs += [paragraph for entry in entries for paragraph in section(entry)]
    return "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
