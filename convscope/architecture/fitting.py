"""Fits the layers of a network together: each one's shape and cost, or why it does not fit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from convscope.architecture.definitions import expand, scope_of, settings
from convscope.architecture.layers import INPUT, Layer, Shape, sources, split_link
from convscope.architecture.parts import MisfitError, Part, Task, measure
from convscope.architecture.schema import Architecture
from convscope.blocks import Entry
from convscope.errors import InputError
from convscope.units import shape_text


@dataclass(frozen=True)
class Step:
    """A layer in its place. It has no `parts` if it, or a layer that it reads, does not fit."""

    number: int
    layer: Layer
    entry: Entry
    sources: tuple[str, ...]
    in_shapes: tuple[Shape, ...] = ()
    parts: tuple["Part | Assembly", ...] = ()  # one for each repeat
    cause: str = ""

    @property
    def id(self) -> str:
        return self.layer.id

    @property
    def out_shapes(self) -> tuple[Shape, ...]:
        return self.parts[-1].out_shapes if self.parts else ()

    @property
    def shape(self) -> Shape:
        return self.out_shapes[0] if self.parts else ()

    @property
    def params(self) -> int:
        return sum(part.params for part in self.parts)

    @property
    def macs(self) -> int:
        return sum(part.macs for part in self.parts)

    @property
    def values(self) -> int:
        return sum(part.values for part in self.parts)

    @property
    def place(self) -> str:
        return f"Layer {self.number} (`{self.id}`)"

    @property
    def problem(self) -> str:
        return f"{self.place}: {self.cause}." if self.cause else ""


@dataclass(frozen=True)
class Assembly:
    """An arrangement of blocks, fitted to its input. It is measured as a `Part` is."""

    entry: Entry
    in_shapes: tuple[Shape, ...]
    out_shapes: tuple[Shape, ...]
    params: int
    macs: int
    values: int
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Fit:
    architecture: Architecture
    steps: tuple[Step, ...]

    def step(self, layer_id: str) -> Step:
        return self.steps[self.architecture.index(layer_id)]

    @cached_property
    def inferring(self) -> tuple[Step, ...]:
        """The layers that run when the network predicts. Costs describe these."""
        heads = self.architecture.heads
        return feeding(self.steps, (head.layer for head in heads if not head.training_only))

    @cached_property
    def training(self) -> tuple[Step, ...]:
        return feeding(self.steps, (head.layer for head in self.architecture.heads))

    @property
    def params(self) -> int:
        return sum(step.params for step in self.inferring)

    @property
    def macs(self) -> int:
        return sum(step.macs for step in self.inferring)

    @property
    def problems(self) -> tuple[Step, ...]:
        return tuple(step for step in self.steps if step.cause)

    @cached_property
    def stages(self) -> dict[str, int]:
        """Each layer's stage: as the file numbers them, or else one for each size of map."""
        numbered = any(step.layer.stage is not None for step in self.steps)
        stages, stage, size = {}, 1, None
        for step in self.steps:
            if numbered:
                stage = stage if step.layer.stage is None else step.layer.stage
            elif len(step.shape) == 3 and (size is None or step.shape[1] < size):
                stage, size = stage + (size is not None), step.shape[1]
            stages[step.id] = stage
        return stages

    def require(self) -> "Fit":
        """This fit, if the network can be built."""
        name = self.architecture.name
        if not self.steps:
            raise InputError(f"`{name}` has no layers yet.")
        if self.problems:
            size = shape_text(self.architecture.input)
            raise InputError(
                f"`{name}` does not fit an input of {size}. {self.problems[0].problem}"
            )
        return self


@lru_cache(maxsize=256)
def fit(architecture: Architecture) -> Fit:
    layers, entries = architecture.layers, architecture.entries
    task = Task(architecture.classes, architecture.detects)
    return Fit(architecture, _fit_layers(layers, architecture.input, entries, task))


def feeding(steps: tuple[Step, ...], ends: Iterable[str]) -> tuple[Step, ...]:
    """The steps that the layers called `ends` depend on, themselves included."""
    needed = set(ends)
    for step in reversed(steps):
        if step.id in needed:
            needed.update(split_link(link)[0] for link in step.sources)
    return tuple(step for step in steps if step.id in needed)


def _fit_layers(
    layers: tuple[Layer, ...], in_shape: Shape, entries: Mapping[str, Entry], task: Task
) -> tuple[Step, ...]:
    shapes: dict[str, tuple[Shape, ...]] = {INPUT: (in_shape,)}
    steps = []
    for index, layer in enumerate(layers):
        entry, links = entries[layer.block], sources(layers, index)
        in_shapes: tuple[Shape, ...] = ()
        parts: list[Part | Assembly] = []
        cause = ""
        if all(split_link(link)[0] in shapes for link in links):
            try:
                given = in_shapes = tuple(_shape_at(link, shapes) for link in links)
                for copy in range(layer.repeat):
                    parts.append(_fit_part(entry, layer, copy, given, entries, task))
                    given = parts[-1].out_shapes
                    if layer.repeat > 1 and len(in_shapes) + len(given) > 2:
                        raise MisfitError("only blocks with one input and one output can repeat")
                shapes[layer.id] = given
            except (MisfitError, InputError) as error:
                facts = [
                    f"`{a}` gives {shape_text(b)}" for a, b in zip(links, in_shapes, strict=False)
                ]
                repeat = f"in repeat {len(parts) + 1}, " if parts else ""
                parts, cause = [], repeat + str(error).rstrip(".")
                cause = f"{' and '.join(facts)}, but {cause}" if facts else cause
        steps.append(Step(index + 1, layer, entry, links, in_shapes, tuple(parts), cause))
    return tuple(steps)


def _shape_at(link: str, shapes: Mapping[str, tuple[Shape, ...]]) -> Shape:
    name, port = split_link(link)
    if port >= len(shapes[name]):
        raise MisfitError(f"`{name}` has no output number {port}; they count from 0")
    return shapes[name][port]


def _fit_part(
    entry: Entry,
    layer: Layer,
    copy: int,
    in_shapes: tuple[Shape, ...],
    entries: Mapping[str, Entry],
    task: Task,
) -> Part | Assembly:
    if entry.joins != (len(in_shapes) > 1):
        raise MisfitError(
            "a join needs two inputs or more" if entry.joins else "it takes one input"
        )
    values = settings(entry, layer, copy)
    if entry.module is not None:
        if not entry.flat and any(len(shape) != 3 for shape in in_shapes):
            raise MisfitError("this block needs feature maps, not a flat vector")
        return measure(entry, tuple(values.items()), in_shapes, task)
    layers = expand(entry, values, in_shapes[0][0], entries)
    steps = _fit_layers(layers, in_shapes[0], scope_of(entry, entries), task)
    for step in steps:
        if step.cause:
            raise MisfitError(f"inside it, at `{step.id}`, {step.cause}")
    steps = feeding(steps, [steps[-1].id])
    params, macs, made = (
        sum(getattr(s, cost) for s in steps) for cost in ("params", "macs", "values")
    )
    return Assembly(entry, in_shapes, steps[-1].out_shapes, params, macs, made, steps)
