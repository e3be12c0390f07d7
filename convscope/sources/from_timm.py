"""A network from timm, named `timm:NAME` or `timm:NAME.TAG`."""

from functools import cache
from types import ModuleType
from typing import Any

from torch import nn

from convscope.data.preprocessing import Preprocessing
from convscope.sources.library import LibrarySource, imagenet_labels
from convscope.sources.protocol import PythonCode, numbered_labels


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
        count = self._config.num_classes
        return imagenet_labels() if count == 1000 else numbered_labels(count)

    def create(self, classes: int, pretrained: bool) -> nn.Module:
        return _timm().create_model(self.model_name, pretrained=pretrained, num_classes=classes)

    def python_code(self, classes: int) -> PythonCode:
        call = f"timm.create_model({self.model_name!r}, num_classes={classes})"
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


SOURCE = TimmSource
