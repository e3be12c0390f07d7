"""Networks from timm and torchvision, named as `timm:NAME` or `torchvision:NAME`."""

from functools import cache
from typing import Any

import timm
from torch import nn
from torchvision import models

from convscope.data.preprocessing import Preprocessing
from convscope.errors import InputError, first_line, suggestion

PREFIXES = ("timm:", "torchvision:")
DEFAULT = "timm:resnet18"
# These two default to a slow initialisation, and to heads that only training uses.
WITH_AUXILIARY = ("torchvision:googlenet", "torchvision:inception_v3")


def is_library_name(name: str) -> bool:
    return name.startswith(PREFIXES)


def check(source: str) -> str:
    """Refuses anything but a listed name; timm would also take a path or a repository."""
    if not is_library_name(source):
        raise InputError(f"`{source}` must start with {' or '.join(PREFIXES)}.")
    library, _, name = source.partition(":")
    known = timm.list_models() if library == "timm" else models.list_models(models)
    bare, _, tag = name.partition(".")
    if bare not in known or (tag and (library != "timm" or name not in _tagged())):
        raise InputError(f"{library} has no network `{name}`.{suggestion(name, known)}")
    return source


@cache
def _tagged() -> frozenset[str]:
    return frozenset(timm.list_pretrained())


def preprocessing(source: str) -> Preprocessing:
    """The input size and normalisation that the pretrained weights expect."""
    library, _, name = check(source).partition(":")
    if library == "timm":
        config = timm.get_pretrained_cfg(name) or timm.models.PretrainedCfg()
        return Preprocessing(shape=config.input_size, mean=config.mean, std=config.std)
    preset = _weights(name).transforms()
    (side,) = preset.crop_size
    return Preprocessing(shape=(3, side, side), mean=preset.mean, std=preset.std)


def labels(source: str) -> tuple[str, ...]:
    """The names of the classes that the pretrained weights know."""
    library, _, name = check(source).partition(":")
    config = timm.get_pretrained_cfg(name) if library == "timm" else None
    if config is None or config.num_classes == 1000:
        return tuple(_weights("resnet18").meta["categories"])
    return tuple(f"class {index}" for index in range(config.num_classes))


def create(source: str, classes: int, *, pretrained: bool = False) -> nn.Module:
    """With other `classes` than its own, a pretrained network gets a new last layer."""
    library, _, name = check(source).partition(":")
    try:
        if library == "timm":
            return timm.create_model(name, pretrained=pretrained, num_classes=classes)
        return _from_torchvision(name, classes, pretrained)
    except Exception as error:  # the hub's client raises many kinds, with no common base
        if not pretrained:
            raise
        raise InputError(
            f"The weights of `{source}` could not be downloaded ({first_line(error)[:200]}). "
            "Check the connection and try again, or choose a trained starter, which needs none."
        ) from None


def extra_options(source: str) -> dict[str, bool]:
    plain = {"aux_logits": False, "init_weights": False, "transform_input": True}
    return plain if source in WITH_AUXILIARY else {}


def _weights(name: str) -> Any:
    return models.get_model_weights(name).DEFAULT


def _from_torchvision(name: str, classes: int, pretrained: bool) -> nn.Module:
    network = models.get_model(name, num_classes=classes, **extra_options(f"torchvision:{name}"))
    if pretrained:
        own = network.state_dict()
        loaded = models.get_model(name, weights=_weights(name)).state_dict()
        network.load_state_dict(
            {k: loaded[k] if loaded[k].shape == v.shape else v for k, v in own.items()}
        )
    return network


def block_names(network: nn.Module, prefix: str = "") -> list[str]:
    """A library network's layers: its children, with plain containers opened up."""
    names = []
    for name, child in network.named_children():
        if type(child) in (nn.Sequential, nn.ModuleList) or name in ("encoder", "stages", "blocks"):
            names += block_names(child, f"{prefix}{name}.") or [prefix + name]
        elif not isinstance(child, nn.Identity):
            names.append(prefix + name)
    return names
