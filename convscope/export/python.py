"""A standalone PyTorch file that defines `build()`, `load()` and `predict()`."""

import inspect
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence

from convscope import library
from convscope.architecture import Architecture, fit
from convscope.architecture.fitting import Assembly, Step
from convscope.architecture.layers import INPUT, split_link
from convscope.architecture.parts import Part
from convscope.export import predicting
from convscope.export.block_source import gather
from convscope.model import Blueprint

INDENT, LINE_LENGTH = " " * 8, 100


def python_source(blueprint: Blueprint) -> str:
    """Users' words appear only as `repr` strings and as ids, which are plain identifiers."""
    blueprint.require_float("exported as Python")
    if isinstance(blueprint.source, Architecture):
        imports, definitions, call = _own_network(blueprint.source)
    else:
        imports, definitions, call = _library_network(blueprint.source, len(blueprint.labels))
    part = predicting.part_for(blueprint)
    reader_imports, readers = gather(part.readers)
    change_imports, changers = gather(type(each).change for each in blueprint.reshapings)
    imports |= {"from torch import nn", *part.imports, *reader_imports, *change_imports}
    constants = {
        "NAME": blueprint.name,
        "INPUT_SHAPE": blueprint.shape,
        "MEAN": blueprint.preprocessing.mean,
        "STD": blueprint.preprocessing.std,
        "LABELS": blueprint.labels,
    }
    header = "\n\n".join([
        f'"""A network exported from Convscope.\n\n{part.usage}"""',
        _import_lines(imports),
        "\n".join(_constant(name, value) for name, value in constants.items()),
    ])  # fmt: skip
    build = "\n    ".join(["def build() -> nn.Module:", *_building(blueprint, call)])
    return "\n\n\n".join([header, *definitions, *changers, build, *readers, part.functions]) + "\n"


def _building(blueprint: Blueprint, call: str) -> list[str]:
    if not blueprint.reshapings:
        return [f"return {call}"]
    skeleton = blueprint.skeleton()
    changes = (
        f"{type(reshaping).change.__name__}(network, {', '.join(map(repr, change))})"
        for reshaping in blueprint.reshapings
        for change in reshaping.changes_in(skeleton)
    )
    return [f"network = {call}", *changes, "return network"]


def _constant(name: str, value: Sequence[object]) -> str:
    line = f"{name} = {value!r}"
    if len(line) <= LINE_LENGTH or isinstance(value, str):
        return line
    return f"{name} = (\n" + "".join(f"    {item!r},\n" for item in value) + ")"


def _library_network(source: str, classes: int) -> tuple[set[str], list[str], str]:
    package, _, name = source.partition(":")
    options = {"num_classes": classes, **library.extra_options(source)}
    function = "timm.create_model" if package == "timm" else "torchvision.models.get_model"
    arguments = ", ".join(f"{key}={value!r}" for key, value in options.items())
    return {f"import {package}"}, [], f"{function}({name!r}, {arguments})"


def _own_network(architecture: Architecture) -> tuple[set[str], list[str], str]:
    writer = _Writer()
    ends = [head.layer for head in architecture.heads if not head.training_only]
    body = writer.body(fit(architecture).require().inferring, ends)
    imports, definitions = gather(writer.blocks)
    classes = {**writer.assemblies, body: "Network"}
    written = [f"class {name}(nn.Module):\n{text}" for text, name in classes.items()]
    return imports, [*definitions, *written], "Network()"


class _Writer:
    def __init__(self) -> None:
        self.blocks: list[type] = []
        self.assemblies: dict[str, str] = {}  # a class's name, by its body

    def body(self, steps: Sequence[Step], ends: Sequence[str]) -> str:
        members = [f"{INDENT}self.{step.id} = {self._layer(step)}" for step in steps]
        return "\n".join([
            "    def __init__(self) -> None:",
            f"{INDENT}super().__init__()",
            *members,
            "",
            "    def forward(self, x):",
            *(INDENT + line for line in _forward(steps, ends)),
        ])  # fmt: skip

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
        self.blocks.append(block)
        defaults = inspect.signature(block).parameters
        given = (
            f"{k}={v!r}" for k, v in part.arguments if v != defaults[k].default or k == "channels"
        )
        return f"{block.__name__}({', '.join(given)})"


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


def _import_lines(imports: set[str]) -> str:
    standard = {line for line in imports if line.split()[1] in sys.stdlib_module_names}
    return f"{_import_group(standard)}\n\n{_import_group(imports - standard)}"


def _import_group(imports: Iterable[str]) -> str:
    names: dict[str, list[str]] = defaultdict(list)
    for line in sorted(imports):
        start, _, name = line.rpartition("import ")
        names[start].append(name)
    plain = [f"import {name}" for name in names.pop("", [])]
    return "\n".join([*plain, *(f"{start}import {', '.join(names[start])}" for start in names)])
