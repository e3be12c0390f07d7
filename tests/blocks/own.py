"""A user's block, and a network with it."""

import re

from scripts.block_docs import OPENING

GATED = re.search(r"```python\n(.*?)```", OPENING, re.DOTALL)[1]
FORWARD = "return values * (self.sharpness * gates).sigmoid()"
EDITED = GATED.replace(".sigmoid()", ".tanh()")
VIEWING = GATED.replace(
    "values, gates = self.conv(x).chunk(2, dim=1)",
    "y = self.conv(x)\n        values, gates = y.view(y.size(0), -1).view_as(y).chunk(2, dim=1)",
)
NETWORK = """\
name: gates
layers:
  - {block: conv, channels: 8, stride: 2}
  - {block: gated, channels: 8, stride: 2, sharpness: 2}
  - {block: classifier}
"""


def line_of(text, part):
    return text[: text.index(part)].count("\n") + 1
