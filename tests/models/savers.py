"""The ways in which people save checkpoints."""

import argparse
from pathlib import Path
from unittest import mock

import numpy as np
import safetensors.torch
import torch


class HyperParameters(dict):
    pass


def prefixed(network, prefix):
    return {prefix + key: value for key, value in network.state_dict().items()}


def plain(network, path):
    torch.save(network.state_dict(), path)


def as_safetensors(network, path):
    safetensors.torch.save_model(network, path)


def from_cuda(network, path):
    with mock.patch("torch.serialization.location_tag", return_value="cuda:0"):
        torch.save({"net": prefixed(network, "module."), "acc": 93.1, "epoch": 7}, path)


def legacy(network, path):
    content = {"state_dict": prefixed(network, "module."), "best_prec1": np.float64(91.7)}
    with mock.patch("torch.serialization.location_tag", return_value="cuda:1"):
        torch.save(content, path, _use_new_zipfile_serialization=False)


def compiled(network, path):
    torch.save(prefixed(network, "_orig_mod.module."), path, pickle_protocol=4)


def with_optimiser(network, path):
    optimiser = {"state": {0: {"momentum_buffer": torch.ones(3)}}, "param_groups": [{"lr": 0.1}]}
    average = {key: 0 * value for key, value in network.state_dict().items()}
    content = {"model_ema": average, "model": network.state_dict(), "optimizer": optimiser}
    torch.save(content | {"args": argparse.Namespace(data=Path("data"))}, path)


def lightning(network, path):
    state = prefixed(network, "model._orig_mod.") | {"criterion.weight": torch.ones(10)}
    others = {"hyper_parameters": HyperParameters(lr=0.1, seen={1}), "loops": np.arange(3)}
    torch.save({"state_dict": state, "callbacks": {HyperParameters: {}}} | others, path)


def whole(network, path):
    torch.save(network, path)


def whole_legacy(network, path):
    torch.save({"model": network}, path, _use_new_zipfile_serialization=False)
