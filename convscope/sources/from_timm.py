"""A network from timm, named `timm:NAME` or `timm:NAME.TAG`."""

import re
from collections import Counter
from functools import cache
from types import ModuleType
from typing import Any

from torch import nn

from convscope.data.preprocessing import Preprocessing
from convscope.sources.library import LibrarySource, arguments_text, imagenet_labels
from convscope.sources.protocol import PythonCode, numbered_labels

ENCODER = re.compile("clip|pe_core")  # unless it was fine-tuned on ImageNet


class TimmSource(LibrarySource):
    package = "timm"

    @classmethod
    def model_names(cls) -> list[str]:
        return _timm().list_models()

    @classmethod
    def is_listed(cls, name: str) -> bool:
        return name in _listed()

    @property
    def preprocessing(self) -> Preprocessing:
        config = self._config
        return Preprocessing(shape=config.input_size, mean=config.mean, std=config.std)

    @property
    def labels(self) -> tuple[str, ...]:
        """An image encoder has none: its last layer gives an embedding, and not classes."""
        config = self._config
        if config.num_classes == 1000:
            return imagenet_labels()
        if subset := _timm().data.infer_imagenet_subset(config.to_dict()):
            return _imagenet_subset_labels(subset)
        if ENCODER.search(f"{config.architecture}.{config.tag}"):
            return ()
        return numbered_labels(config.num_classes)

    def create(self, classes: int, pretrained: bool, **options: Any) -> nn.Module:
        return _timm().create_model(self.model_name, pretrained, num_classes=classes, **options)

    def python_code(self, classes: int, **options: Any) -> PythonCode:
        arguments = arguments_text({"num_classes": classes, **options})
        call = f"timm.create_model({self.model_name!r}, {arguments})"
        return PythonCode({"import timm"}, [], call)

    @property
    def _config(self) -> Any:
        return _timm().get_pretrained_cfg(self.model_name) or _timm().models.PretrainedCfg()


def _timm() -> ModuleType:
    """timm takes a second to import, which a network of ours should not wait for."""
    import timm

    return timm


@cache
def _listed() -> frozenset[str]:
    return frozenset([*_timm().list_models(), *_timm().list_pretrained()])


@cache
def _imagenet_subset_labels(subset: str) -> tuple[str, ...]:
    """Each class's first name. Those that share one are told apart by their WordNet ids."""
    info = _timm().data.ImageNetInfo(subset)
    names = {id: info.label_name_to_description(id).split(",")[0] for id in info.label_names()}
    uses = Counter(names.values())
    return tuple(name if uses[name] == 1 else f"{name} ({id})" for id, name in names.items())


SOURCE = TimmSource
