"""A recipe's optimisers, stepped and saved as one."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn, optim

from convscope.recipe import Recipe
from convscope.training.muon import Muon
from convscope.training.structure import NORMS, Structure

# Beside Muon, each kind of parameter takes this share of its rate.
SHARES = {"normalised": 1.0, "bare": 0.6, "shift": 0.65, "small": 0.13, "other": 0.04}
SMALL_FAN_IN = 128  # AdamW's rate falls as a layer's inputs grow past this


class Optimisers:
    def __init__(
        self,
        network: nn.Module,
        recipe: Recipe,
        structure: Structure,
        dtype: torch.dtype,
        fresh: bool,
    ) -> None:
        assert recipe.rate is not None, "the recipe must be resolved"
        members: dict[tuple[str, float], list[nn.Parameter]] = defaultdict(list)
        for name, module in network.named_modules():
            for key, parameter in module.named_parameters(recurse=False):
                kind = "all"
                share = 1.0
                if recipe.optimiser == "muon":
                    kind, share = _role(module, key, name in structure.normalised)
                members[kind, share].append(parameter)
        groups = [
            {
                "params": params,
                "kind": kind,
                "peak": recipe.rate * share,
                "free_scale": kind == "normalised" and fresh,
            }
            for (kind, share), params in members.items()
        ]
        self.all = _make(recipe, groups, dtype)

    def step(self, share_of_peak: float) -> None:
        for optimiser in self.all:
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * share_of_peak
            optimiser.step()

    def tensors(self) -> dict[str, Tensor]:
        return {
            f"{position}/{index}/{key}": torch.as_tensor(value).to("cpu", copy=True).contiguous()
            for position, optimiser in enumerate(self.all)
            for index, state in optimiser.state_dict()["state"].items()
            for key, value in state.items()
        }

    def load(self, tensors: Mapping[str, Tensor]) -> None:
        for name, value in tensors.items():
            position, index, key = name.split("/")
            optimiser = self.all[int(position)]
            parameter = [p for group in optimiser.param_groups for p in group["params"]][int(index)]
            # Fused kernels need the state laid out in memory as its parameter is.
            same = value.shape == parameter.shape
            placed = (
                torch.empty_like(parameter).copy_(value) if same else value.to(parameter.device)
            )
            optimiser.state[parameter][key] = placed


def _role(module: nn.Module, key: str, normalised: bool) -> tuple[str, float]:
    parameter = module.get_parameter(key)
    if isinstance(module, nn.Conv2d) and key == "weight":
        kind = "normalised" if normalised else "bare"
        return kind, SHARES[kind]
    if isinstance(module, NORMS) and key == "bias":
        return "rest", SHARES["shift"]
    if isinstance(module, NORMS) or (isinstance(module, nn.Linear) and key == "weight"):
        fan_in = parameter[0].numel()
        return "rest", SHARES["small"] * min(1, SMALL_FAN_IN / fan_in)
    return "rest", SHARES["other"]


def _make(
    recipe: Recipe, groups: list[dict[str, Any]], dtype: torch.dtype
) -> list[optim.Optimizer]:
    momentum = recipe.momentum or 0
    decay = recipe.weight_decay
    if recipe.optimiser == "muon":
        rest = [group for group in groups if group["kind"] == "rest"]
        convolutions = [group for group in groups if group["kind"] != "rest"]
        made: list[optim.Optimizer] = []
        if convolutions:
            made.append(Muon(convolutions, momentum, decay, dtype))
        if rest:
            made.append(optim.AdamW(rest, betas=(0.85, 0.99), weight_decay=decay, fused=True))
        return made
    makers: dict[str, Callable[[], optim.Optimizer]] = {
        "sgd": lambda: optim.SGD(
            groups, momentum=momentum, weight_decay=decay, nesterov=momentum > 0, fused=True
        ),
        "adam": lambda: optim.Adam(groups, betas=(momentum, 0.999), weight_decay=decay, fused=True),
        "adamw": lambda: optim.AdamW(
            groups, betas=(momentum, 0.999), weight_decay=decay, fused=True
        ),
        "rmsprop": lambda: optim.RMSprop(groups, alpha=0.9, momentum=momentum, weight_decay=decay),
    }
    return [makers[recipe.optimiser]()]
