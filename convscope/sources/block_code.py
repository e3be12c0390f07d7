"""Writes an architecture as standalone PyTorch classes."""

import inspect
from collections.abc import Iterator, Mapping, Sequence

from convscope.architecture import Architecture, fit
from convscope.architecture.fitting import Assembly, Step
from convscope.architecture.layers import INPUT, split_link
from convscope.architecture.parts import Part
from convscope.blocks import Entry
from convscope.blocks.own.views import with_any_layout
from convscope.sources.block_source import gather
from convscope.sources.own_block_source import included, pasted
from convscope.sources.protocol import PythonCode

INDENT = " " * 8


def architecture_code(architecture: Architecture) -> PythonCode:
    steps = fit(architecture).require().inferring
    entries = list(dict.fromkeys(_entries_in(steps)))
    shipped = gather(entry.module for entry in entries if entry.module and not entry.code)
    code = PythonCode(*shipped, "", (with_any_layout,) if any(map(_uses_view, entries)) else ())
    own = [entry for entry in entries if entry.code]
    if not own:
        return _with_network(architecture, code, {})
    apart = _with_network(architecture, *included(own, code))
    if together := pasted(own, code):
        return _with_network(architecture, *together)._replace(apart=apart)
    return apart


def _with_network(
    architecture: Architecture, code: PythonCode, own_names: Mapping[str, str]
) -> PythonCode:
    writer = _Writer(own_names)
    ends = [head.layer for head in architecture.heads if not head.training_only]
    body = writer.body(fit(architecture).inferring, ends)
    classes = {**writer.assemblies, body: "Network"}
    written = [f"class {name}(nn.Module):\n{text}" for text, name in classes.items()]
    return code._replace(definitions=[*code.definitions, *written], call="Network()")


def _entries_in(steps: Sequence[Step]) -> Iterator[Entry]:
    """The Python blocks that the steps unfold to."""
    for part in (part for step in steps for part in step.parts):
        yield from _entries_in(part.steps) if isinstance(part, Assembly) else [part.entry]


class _Writer:
    def __init__(self, own_names: Mapping[str, str]) -> None:
        self.own_names = own_names  # what the file calls each of the user's blocks
        self.assemblies: dict[str, str] = {}  # a class's name, by its body

    def body(self, steps: Sequence[Step], ends: Sequence[str]) -> str:
        members = [f"{INDENT}self.{step.id} = {self._layer(step)}" for step in steps]
        lines = [
            "    def __init__(self) -> None:",
            f"{INDENT}super().__init__()",
            *members,
            "",
            "    def forward(self, x):",
            *(INDENT + line for line in _forward(steps, ends)),
        ]
        return "\n".join(lines)

    def _layer(self, step: Step) -> str:
        calls = [self._call(part) for part in step.parts]
        if len(calls) == 1:
            return calls[0]
        return "nn.Sequential(\n" + "".join(f"{INDENT}    {c},\n" for c in calls) + f"{INDENT})"

    def _call(self, part: Part | Assembly) -> str:
        if isinstance(part, Assembly):
            body = self.body(part.steps, [part.steps[-1].id])
            stem = part.entry.name.title().replace("-", "").replace("_", "")
            return self.assemblies.setdefault(body, f"{stem}_{len(self.assemblies) + 1}") + "()"
        block = part.entry.module
        assert block is not None
        defaults = inspect.signature(block).parameters
        given = (
            f"{k}={v!r}" for k, v in part.arguments if v != defaults[k].default or k == "channels"
        )
        name = self.own_names[part.entry.name] if part.entry.code else block.__name__
        call = f"{name}({', '.join(given)})"
        return f"{with_any_layout.__name__}({call})" if _uses_view(part.entry) else call


def _uses_view(entry: Entry) -> bool:
    return entry.code is not None and entry.code.uses_view


def _forward(steps: Sequence[Step], ends: Sequence[str]) -> list[str]:
    """A value that only the next layer reads is simply `x`; the others keep their layer's id."""
    order = [INPUT, *(step.id for step in steps)]
    kept = set(ends) - {order[-1]}
    for previous, step in zip(order, steps, strict=False):
        kept |= {split_link(link)[0] for link in step.sources} - {previous}
    several = {step.id for step in steps if len(step.out_shapes) > 1}

    def variable(name: str) -> str:
        return name if name in kept else "x"

    def read(link: str) -> str:
        name, port = split_link(link)
        return variable(name) + (f"[{port}]" if name in several else "")

    lines = [f"{INPUT} = x"] if INPUT in kept else []
    lines += [f"{variable(s.id)} = self.{s.id}({', '.join(map(read, s.sources))})" for s in steps]
    return [*lines, f"return {', '.join(map(variable, ends))}"]
