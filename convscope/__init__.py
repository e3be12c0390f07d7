"""Convscope: a laboratory for convolutional networks.

The names below are imported when they are first used, since most of them need PyTorch.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Architecture": "architecture",
    "InputError": "errors",
    "Workspace": "workspace",
    "from_yaml": "architecture",
    "to_yaml": "architecture",
    "load_architecture": "api.networks",
    "load_model": "api.networks",
    "summarise": "api.networks",
    "export_model": "api.exporting",
    "export_files": "api.exporting",
    "import_run": "api.exporting",
    "load_data": "api.data",
    "keep_data": "api.data",
    "review_run": "api.reviewing",
    "train": "api.training",
    "resume": "api.training",
    "extend": "api.training",
    "list_runs": "api.runs",
    "compare": "api.comparing",
    "make_variants": "api.comparing",
    "explain_image": "api.explaining",
    "measure_redundancy": "api.explaining",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'convscope' has no attribute {name!r}")
    return getattr(import_module(f"convscope.{_HOMES[name]}"), name)
