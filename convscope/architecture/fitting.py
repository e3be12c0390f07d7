"""Fits the layers of a network together: each one's shape and cost, or why it does not fit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from convscope.architecture.definitions import expand, scope_of, settings
from convscope.architecture.layers import INPUT, Layer, Shape, sources, split_link
from convscope.architecture.parts import Context, MisfitError, Part, measure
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

    @property
    def needs_values(self) -> bool:
        return any(part.needs_values for step in self.steps for part in step.parts)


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
    def needs_values(self) -> bool:
        """Whether some block of the user's cannot run on the meta device."""
        return any(part.needs_values for step in self.steps for part in step.parts)

    @property
    def problems(self) -> tuple[Step, ...]:
        return tuple(step for step in self.steps if step.cause)

    @cached_property
    def stages(self) -> dict[str, int]:
        """Each layer's stage: as the file numbers them, or else one for each size of map."""
        numbered = any(step.layer.stage is not None for step in self.steps)
        stages = {}
        stage = 1
        size = None
        for step in self.steps:
            if numbered:
                stage = stage if step.layer.stage is None else step.layer.stage
            elif len(step.shape) == 3 and (size is None or step.shape[1] < size):
                stage += size is not None
                size = step.shape[1]
            stages[step.id] = stage
        return stages

    def require(self) -> "Fit":
        """Returns this fit, and raises if the network cannot be built."""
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
    """Measures every layer on the shapes that reach it."""
    context = _context(architecture)
    steps = _fit_layers(architecture.layers, architecture.input, architecture.entries, context)
    return Fit(architecture, steps)


def refit(architecture: Architecture, step: Step, layer: Layer) -> Step:
    """Measures another layer on the inputs of `step`."""
    entries = architecture.entries
    other = Step(step.number, layer, entries[layer.block], step.sources, step.in_shapes)
    return _measured(other, entries, _context(architecture)) if step.in_shapes else other


def feeding(steps: tuple[Step, ...], ends: Iterable[str]) -> tuple[Step, ...]:
    """The steps that the layers called `ends` depend on, themselves included."""
    needed = set(ends)
    for step in reversed(steps):
        if step.id in needed:
            needed.update(split_link(link)[0] for link in step.sources)
    return tuple(step for step in steps if step.id in needed)


def _context(architecture: Architecture) -> Context:
    return Context(architecture.classes, architecture.detects)


def _fit_layers(
    layers: tuple[Layer, ...], in_shape: Shape, entries: Mapping[str, Entry], context: Context
) -> tuple[Step, ...]:
    shapes: dict[str, tuple[Shape, ...]] = {INPUT: (in_shape,)}
    steps = []
    for index, layer in enumerate(layers):
        step = Step(index + 1, layer, entries[layer.block], sources(layers, index))
        if all(split_link(link)[0] in shapes for link in step.sources):
            try:
                in_shapes = tuple(_shape_at(link, shapes) for link in step.sources)
                step = _measured(replace(step, in_shapes=in_shapes), entries, context)
            except MisfitError as error:
                step = replace(step, cause=str(error))
        if step.parts:
            shapes[layer.id] = step.out_shapes
        steps.append(step)
    return tuple(steps)


def _measured(step: Step, entries: Mapping[str, Entry], context: Context) -> Step:
    """Returns the step with its `parts`, or with the `cause` why it does not fit."""
    parts: list[Part | Assembly] = []
    shapes = step.in_shapes
    try:
        for copy in range(step.layer.repeat):
            parts.append(_fit_part(step.entry, step.layer, copy, shapes, entries, context))
            shapes = parts[-1].out_shapes
            if step.layer.repeat > 1 and len(step.in_shapes) + len(shapes) > 2:
                raise MisfitError("only blocks with one input and one output can repeat")
    except (MisfitError, InputError) as error:
        inputs = zip(step.sources, step.in_shapes, strict=True)
        given = " and ".join(f"`{link}` gives {shape_text(shape)}" for link, shape in inputs)
        repeat = f"in repeat {len(parts) + 1}, " if parts else ""
        return replace(step, cause=f"{given}, but {repeat}{str(error).rstrip('.')}")
    return replace(step, parts=tuple(parts))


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
    context: Context,
) -> Part | Assembly:
    if entry.joins != (len(in_shapes) > 1):
        raise MisfitError(
            "a join needs two inputs or more" if entry.joins else "it takes one input"
        )
    values = settings(entry, layer, copy)
    if entry.module is not None:
        if not entry.flat and any(len(shape) != 3 for shape in in_shapes):
            raise MisfitError("this block needs feature maps, not a flat vector")
        return measure(entry, tuple(values.items()), in_shapes, context)
    layers = expand(entry, values, in_shapes[0][0], entries)
    steps = _fit_layers(layers, in_shapes[0], scope_of(entry, entries), context)
    for step in steps:
        if step.cause:
            raise MisfitError(f"inside it, at `{step.id}`, {step.cause}")
    steps = feeding(steps, [steps[-1].id])
    return Assembly(
        entry,
        in_shapes,
        steps[-1].out_shapes,
        params=sum(step.params for step in steps),
        macs=sum(step.macs for step in steps),
        values=sum(step.values for step in steps),
        steps=steps,
    )
