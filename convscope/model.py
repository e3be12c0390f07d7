"""A network with its weights, preprocessing and labels."""

import hashlib
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Annotated, Any, Self

import safetensors.torch
import torch
from PIL import Image
from pydantic import Field, PlainSerializer, PlainValidator, model_validator
from torch import Tensor, nn

from convscope.architecture import Architecture, fit
from convscope.architecture.schema import MAX_SIDE
from convscope.data.dataset import Outline
from convscope.data.preprocessing import Preprocessing, detector_shape
from convscope.display import Displayed
from convscope.errors import InputError
from convscope.sources import Source, as_source, skeletons
from convscope.sources.protocol import numbered_labels
from convscope.transforms import MAX_TRANSFORMS, Quantisation, Reshaping, Sparsity, Transform
from convscope.transforms.runtime import KEY, OnnxDetector, OnnxNetwork
from convscope.units import shape_text
from convscope.validation import Frozen

MAX_TRAINING_SIDE = 224

# Anything that `as_source` takes: a source, an architecture or a library name.
SourceLike = Source | Architecture | str
StoredSource = Annotated[
    Source, PlainValidator(as_source), PlainSerializer(lambda source: source.as_data())
]


class Blueprint(Frozen):
    """All of a model but its weights."""

    source: StoredSource
    preprocessing: Preprocessing
    labels: tuple[str, ...]
    task: str = "classification"
    transforms: tuple[Transform, ...] = Field(default=(), max_length=MAX_TRANSFORMS)

    @model_validator(mode="after")
    def _check_parts_agree(self) -> Self:
        mean, std = self.preprocessing.mean, self.preprocessing.std
        if not 1 <= min(self.shape) <= max(self.shape) <= MAX_SIDE:
            raise InputError(f"Each of the input's three sizes must be from 1 to {MAX_SIDE}.")
        if not {len(mean), len(std)} <= {1, self.shape[0]} or min(std) <= 0:
            raise InputError("The preprocessing does not suit the network's input.")
        if self.task != self.source.task:
            raise InputError("The task is not that of the network.")
        if self.source.fitted(self.shape, len(self.labels)) != self.source:
            raise InputError("The input and the labels are not those of the network.")
        if any(isinstance(transform, Quantisation) for transform in self.transforms[:-1]):
            raise InputError("Nothing can follow INT8.")
        return self

    @classmethod
    def of(
        cls,
        source: SourceLike,
        shape: tuple[int, int, int] | None = None,
        labels: tuple[str, ...] | int | None = None,
    ) -> "Blueprint":
        """The source at its own input shape and classes, unless others are given."""
        source = as_source(source)
        if isinstance(labels, int):
            labels = numbered_labels(labels)
        labels = labels or source.labels
        shape = shape or source.preprocessing.shape
        return cls(
            source=source.fitted(shape, len(labels)),
            preprocessing=source.preprocessing.model_copy(update={"shape": shape}),
            labels=labels,
            task=source.task,
        )

    @classmethod
    def for_data(cls, source: SourceLike, outline: Outline, size: int | None = None) -> "Blueprint":
        """The source fitted to a data set, at the data's own size unless `size` gives a side."""
        source = as_source(source)
        channels, height, width = outline.shape
        if source.preprocessing.letterbox:
            side = size or max(source.preprocessing.shape[1:])
            _, height, width = detector_shape(outline.shape, side)
        else:
            shrink = min(1, MAX_TRAINING_SIDE / max(height, width))
            height, width = source.sides((round(height * shrink), round(width * shrink)), size)
        fitted = cls.of(source, (source.input_channels(channels), height, width), outline.classes)
        # Training shows whole images.
        return fitted._with_preprocessing(value_range=outline.value_range, crop=None)

    def refitted(self, outline: Outline, size: int | None = None) -> "Blueprint":
        """The same model, fitted to a data set."""
        return self.for_data(self.source, outline, size).transformed(*self.transforms)

    def resized(
        self, shape: tuple[int, int, int], labels: tuple[str, ...] | int | None = None
    ) -> "Blueprint":
        """The same model for another input, or other classes."""
        resized = self.of(self.source, shape, labels or self.labels).transformed(*self.transforms)
        return resized._with_preprocessing(**self.preprocessing.model_dump(exclude={"shape"}))

    def _with_preprocessing(self, **changes: Any) -> "Blueprint":
        return self.replace(preprocessing=self.preprocessing.model_copy(update=changes))

    def transformed(self, *transforms: Transform) -> "Blueprint":
        if len(self.transforms) + len(transforms) > MAX_TRANSFORMS:
            raise InputError(
                f"A model can be compressed in at most {MAX_TRANSFORMS} steps. Start from an "
                "earlier run."
            )
        return self.replace(transforms=(*self.transforms, *transforms))

    def replace(self, **changes: Any) -> "Blueprint":
        return Blueprint(**{name: getattr(self, name) for name in Blueprint.model_fields} | changes)

    @property
    def reshapings(self) -> list[Reshaping]:
        """The transforms after which its layers are no longer those of its source."""
        return [transform for transform in self.transforms if isinstance(transform, Reshaping)]

    @property
    def sparsity(self) -> float:
        """The share of its weights that pruning has set to zero."""
        return max((t.share for t in self.transforms if isinstance(t, Sparsity)), default=0)

    @property
    def quantised(self) -> bool:
        return Quantisation() in self.transforms

    @property
    def history(self) -> str:
        """Its transforms in words."""
        return ", ".join(dict.fromkeys(map(str, self.transforms)))

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def architecture(self) -> Architecture | None:
        """The description in blocks that it was built from, before any compression."""
        return self.source.architecture

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.preprocessing.shape

    @cached_property
    def structure(self) -> str:
        """A digest that is equal for two blueprints if they compute alike, whatever their names."""
        steps = (transform.model_dump_json() for transform in self.transforms)
        facts = (self.source.identity, self.shape, len(self.labels), *steps)
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]

    def build(self, *, training: bool = False, pretrained: bool = False) -> nn.Module:
        self.require_float("built in PyTorch")
        return self._build(training, pretrained)

    def skeleton(self, *, training: bool = False) -> nn.Module:
        """The network for measuring: on the meta device, or on the CPU if it cannot run there."""
        return _skeleton_strategy(self.source)(partial(self._build, training, pretrained=False))

    def _build(self, training: bool, pretrained: bool) -> nn.Module:
        network = self.source.build(len(self.labels), training=training, pretrained=pretrained)
        for reshaping in self.reshapings:
            reshaping.replay(network)
        return network

    def require_float(self, use: str) -> None:
        """`use` is what is to be done with it, as in "explained"."""
        if self.quantised:
            raise InputError(
                f"This `{self.name}` is an INT8 model, which only ONNX Runtime can run, so it "
                f"cannot be {use}. Use the run that it was made from."
            )

    def require_trainable(self) -> None:
        self.require_float("trained further")
        if self.sparsity:
            raise InputError(
                f"Training this `{self.name}` further would fill in its zeroed weights. Train the "
                "run that it was made from, and prune the result."
            )

    def require_described(self) -> Source:
        """The source, where it is a true description of the layers."""
        if self.reshapings or self.quantised:
            raise InputError(
                f"This `{self.name}` is compressed ({self.history}), which a description of blocks "
                "cannot express. Export it as ONNX or as a run, or use the run that it was made "
                "from."
            )
        return self.source

    def require_classifier(self) -> None:
        if self.architecture is None:
            return
        fitted = fit(self.architecture).require()
        if self.task == "detection":
            raise InputError(f"`{self.name}` is a detector, and this needs a classifier.")
        for step in (fitted.step(head.layer) for head in self.architecture.heads):
            if step.out_shapes != ((len(self.labels),),):
                raise InputError(
                    f"`{self.name}` ends in {shape_text(step.shape)} at `{step.id}`, not in one "
                    f"score for each of {len(self.labels)} classes. Add a classifier."
                )


@dataclass(frozen=True, eq=False)
class Model(Displayed):
    """Its module is in evaluation mode and frozen, and is shared: never hook or change it."""

    blueprint: Blueprint
    module: nn.Module
    trained: bool = True

    def __post_init__(self) -> None:
        self.module.eval().requires_grad_(False)

    @classmethod
    def from_weights(cls, blueprint: Blueprint, weights: bytes, trained: bool = True) -> "Model":
        saved = safetensors.torch.load(weights)
        if blueprint.quantised:
            return cls.from_onnx(blueprint, saved[KEY].numpy().tobytes())
        with skeletons.seeded():  # the first weights would use up the caller's random numbers
            module = blueprint.build()
        module.load_state_dict({name: saved[name] for name in module.state_dict()})
        return cls(blueprint, module, trained)

    @classmethod
    def from_onnx(cls, blueprint: Blueprint, content: bytes) -> "Model":
        kind = OnnxDetector if blueprint.task == "detection" else OnnxNetwork
        return cls(blueprint, kind(content))

    @classmethod
    def untrained(cls, blueprint: Blueprint) -> "Model":
        with skeletons.seeded():
            return cls(blueprint, blueprint.build(), trained=False)

    @classmethod
    def pretrained(cls, source: SourceLike) -> "Model":
        blueprint = Blueprint.of(source)
        if not blueprint.labels:
            raise InputError(
                f"`{blueprint.name}` was published without a classifier, so it predicts no "
                "classes. Fine-tune it on your data first."
            )
        with skeletons.seeded():
            return cls(blueprint, blueprint.build(pretrained=True))

    @property
    def labels(self) -> tuple[str, ...]:
        return self.blueprint.labels

    @property
    def preprocessing(self) -> Preprocessing:
        return self.blueprint.preprocessing

    @cached_property
    def nbytes(self) -> int:
        return sum(tensor.nbytes for tensor in self.module.state_dict().values())

    def weights(self) -> bytes:
        return safetensors.torch.save(weights_of(self.module))

    def logits(self, batch: Tensor) -> Tensor:
        with torch.no_grad():
            return first_output(self.module(batch))

    def probabilities(self, image: Image.Image) -> Tensor:
        return self.logits(self.preprocessing.tensor(image))[0].softmax(0)


@lru_cache(maxsize=256)
def _skeleton_strategy(source: Source) -> skeletons.Strategy:
    if source.architecture:  # fitting it has shown what it needs
        return skeletons.on_cpu if fit(source.architecture).needs_values else skeletons.on_meta
    build = partial(source.build, len(source.labels))
    return skeletons.find_strategy(build, source.preprocessing.shape)


def first_output(result: Tensor | tuple[Tensor, ...]) -> Tensor:
    """The output that predicts, of a network that may have several."""
    return result if isinstance(result, Tensor) else result[0]


def weights_of(module: nn.Module) -> dict[str, Tensor]:
    """A copy of the state in the form that safetensors takes."""
    plain = torch.contiguous_format
    return {
        k: v.detach().to("cpu", copy=True, memory_format=plain)
        for k, v in module.state_dict().items()
    }
