"""From what a user has given to a model that is known to run, with what they should be told."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import nn

from convscope.adding import checkpoints, matching
from convscope.adding.examining import Behaviour, examine, likely_shape, takes
from convscope.adding.loading import Loaded, load
from convscope.adding.options import AddOptions, Report
from convscope.architecture.schema import MAX_CLASSES
from convscope.data.preprocessing import Preprocessing
from convscope.errors import InputError
from convscope.model import Blueprint, Model
from convscope.sources.library import imagenet_labels
from convscope.sources.own.source import OwnSource
from convscope.sources.protocol import numbered_labels
from convscope.sources.skeletons import example_input, seeded
from convscope.units import shape_text
from convscope.usercode.running import reporting_errors
from convscope.validation import located

IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
UNCHANGED = {"mean": (0.0,), "std": (1.0,)}
SMALLEST_PHOTO = 200  # a network for colour images this large has most likely seen ImageNet
OTHER_SIDE_STEP = 32


@dataclass(frozen=True)
class Prepared:
    model: Model
    report: Report


def model_of(module: nn.Module, **options: Any) -> Model:
    """A model with a copy of the module's weights. The module itself is left as it is.

    `options` are those of `AddOptions`, such as `input`, `mean`, `std` and `labels`.
    """
    with located():
        chosen = AddOptions(**{"name": type(module).__name__[:80], **options})
    return prepare(module, chosen).model


def prepare(source: str | Path | nn.Module, options: AddOptions) -> Prepared:
    with located(), seeded():
        loaded = load(source, options)
        options = AddOptions(**loaded.known | options.model_dump(exclude_none=True))
        shape = options.input or likely_shape(
            loaded.network, loaded.usual.get("input"), options.name
        )
        if shape[0] not in (1, 3):
            raise InputError(f"Images have 1 or 3 channels, and the input is {shape_text(shape)}.")
        behaviour = examine(loaded.network, shape, options.name, len(options.labels or ()))
        larger = (shape[0], shape[1] + OTHER_SIDE_STEP, shape[2] + OTHER_SIDE_STEP)
        own = OwnSource(
            title=options.name,
            origin=loaded.origin,
            input=_preprocessing(options, loaded.usual, shape),
            outputs=behaviour.outputs,
            made_outputs=behaviour.outputs,
            head=behaviour.head,
            adapted=behaviour.needs_adapting or options.bgr,
            bgr=options.bgr,
            fixed_size=not takes(loaded.network, larger),
        )
        own = _with_tried_head(own)
        notes = [*loaded.notes, *_behaviour_notes(behaviour)]
        with reporting_errors(f"`{options.name}` cannot be built"):
            if options.weights:
                own, network, found = _with_checkpoint(own, loaded.network, options.weights)
                notes += found
            else:
                network = own.build(len(own.labels))
                network.load_state_dict(loaded.network.state_dict())
        labels = _labels(options, loaded, own)
        blueprint = Blueprint(source=own, preprocessing=own.input, labels=labels)
    trained = not _is_untrained(loaded)
    report = Report(
        origin=loaded.origin.about,
        assumed=tuple(k for k in ("input", "mean", "std", "labels") if not getattr(options, k)),
        notes=(*notes, *_random_notes(loaded)),
        trained=trained,
    )
    return Prepared(Model(blueprint, network, trained), report)


def _preprocessing(
    options: AddOptions, usual: dict[str, Any], shape: tuple[int, int, int]
) -> Preprocessing:
    channels = shape[0]
    is_photo = channels == 3 and min(shape[1:]) >= SMALLEST_PHOTO
    assumed = (IMAGENET if is_photo else UNCHANGED) | usual
    if bool(options.mean) != bool(options.std):
        raise InputError("Give both the mean and the deviation, or neither.")
    mean = options.mean or assumed["mean"][:channels]
    std = options.std or assumed["std"][:channels]
    if not {len(mean), len(std)} <= {1, channels}:
        raise InputError(
            f"The input is {shape_text(shape)}, so the mean and the deviation need one number, or "
            f"one for each channel. They have {len(mean)} and {len(std)}."
        )
    if max(mean) > 1:
        raise InputError(
            f"The mean and the deviation are for values from 0 to 1, but one is {max(mean):g}. "
            "Divide both by 255."
        )
    return Preprocessing(shape=shape, mean=mean, std=std, crop=options.crop)


def _with_tried_head(source: OwnSource) -> OwnSource:
    """Forgets the head if the network does not run with another, as when it names its classes."""
    classes = len(source.labels) + 1
    try:
        skeleton = Blueprint.of(source, labels=classes).skeleton()
        with torch.no_grad():
            works = skeleton(example_input(skeleton, source.input.shape, 2)).shape == (2, classes)
    except Exception:  # users' code may raise anything
        works = False
    return source if works else replace(source, head=None)


def _with_checkpoint(
    source: OwnSource, made: nn.Module, path: Path
) -> tuple[OwnSource, nn.Module, list[str]]:
    """The source with as many outputs as the checkpoint has, its network, and any notes."""
    notes = []
    with checkpoints.opened(path) as states:
        match, *others = matching.best_matches(made, states)
        if source.head:
            match = match.with_head(source.head)
            head = match.found.get(f"{source.head}.weight")
            if head and head.shape and head.shape[0] != source.outputs:
                source = _with_outputs(source, head.shape[0])
                notes.append(f"`{source.head}` has {source.outputs:,} outputs, as in the file.")
        network = source.build(len(source.labels))
        matching.load(network, match, path.name)
    if others:
        rivals = matching.names(other.place for other in others)
        notes.append(f"The weights are those in `{match.place}`. {rivals} would fit too.")
    elif match.beside:
        notes.append(f"These tensors in the file are not used: {matching.names(match.beside)}.")
    return source, network, notes


def _with_outputs(source: OwnSource, outputs: int) -> OwnSource:
    if not 1 <= outputs <= MAX_CLASSES:
        raise InputError(f"There must be from 1 to {MAX_CLASSES:,} classes, not {outputs:,}.")
    return replace(source, outputs=outputs, adapted=source.adapted or outputs == 1)


def _labels(options: AddOptions, loaded: Loaded, source: OwnSource) -> tuple[str, ...]:
    count = len(source.labels)
    if options.labels is None:
        usual = loaded.usual.get("labels") or imagenet_labels()
        return usual if len(usual) == count else numbered_labels(count)
    if len(options.labels) != count:
        raise InputError(
            f"`{options.name}` scores {count:,} classes, and there are {len(options.labels):,} "
            "labels. Give one a line, in the order of its outputs."
        )
    return options.labels


def _behaviour_notes(behaviour: Behaviour) -> list[str]:
    notes = []
    if behaviour.squashes:
        notes.append("It ends in a softmax or a sigmoid, so its logits are taken from before that.")
    if not behaviour.repeatable:
        notes.append(
            "It gives other scores each time, even in evaluation mode. `F.dropout` does that "
            "unless it is given `training=self.training`."
        )
    return notes


def _is_untrained(loaded: Loaded) -> bool:
    """Whether it is random from its first layer on, unlike a new head on a trained backbone."""
    first = next((key for key, value in loaded.network.named_parameters() if value.dim() > 1), "")
    return first in loaded.random


def _random_notes(loaded: Loaded) -> list[str]:
    if _is_untrained(loaded):
        return ["Its weights are random. Train it, or add it again with its weights."]
    if loaded.random:
        return [
            f"These weights are random until it is fine-tuned: {matching.names(loaded.random)}."
        ]
    return []
