"""A classifier from torchvision, named `torchvision:NAME`."""

from typing import Any

from torch import nn
from torchvision import models

from convscope.data.preprocessing import Preprocessing
from convscope.sources.library import LibrarySource, arguments_text, imagenet_labels
from convscope.sources.protocol import PythonCode

# These two default to a slow initialisation, and to heads that only training uses.
WITH_AUXILIARY_HEADS = ("googlenet", "inception_v3")
PLAIN = {"aux_logits": False, "init_weights": False, "transform_input": True}


class TorchvisionSource(LibrarySource):
    package = "torchvision"

    @classmethod
    def model_names(cls) -> list[str]:
        return models.list_models(models)

    @property
    def preprocessing(self) -> Preprocessing:
        preset = self._weights.transforms()
        (side,) = preset.crop_size
        return Preprocessing(shape=(3, side, side), mean=preset.mean, std=preset.std)

    @property
    def labels(self) -> tuple[str, ...]:
        return imagenet_labels()

    def create(self, classes: int, pretrained: bool, **options: Any) -> nn.Module:
        network = models.get_model(self.model_name, **self._options(classes) | options)
        if pretrained:
            own = network.state_dict()
            loaded = models.get_model(self.model_name, weights=self._weights).state_dict()
            fitting = {key: loaded[key] for key in own if loaded[key].shape == own[key].shape}
            network.load_state_dict(own | fitting)
        return network

    def python_code(self, classes: int, **options: Any) -> PythonCode:
        arguments = arguments_text(self._options(classes) | options)
        call = f"torchvision.models.get_model({self.model_name!r}, {arguments})"
        return PythonCode({"import torchvision"}, [], call)

    @property
    def _weights(self) -> Any:
        return models.get_model_weights(self.model_name).DEFAULT

    def _options(self, classes: int) -> dict[str, Any]:
        plain = PLAIN if self.model_name in WITH_AUXILIARY_HEADS else {}
        # A transformer is built for one size, and its best weights are not always for the usual.
        is_vit = self.model_name.startswith("vit_")
        sized = {"image_size": self.preprocessing.shape[1]} if is_vit else {}
        return {"num_classes": classes, **plain, **sized}


SOURCE = TorchvisionSource
