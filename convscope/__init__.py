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
    "add_model": "api.adding",
    "list_models": "api.adding",
    "remove_model": "api.adding",
    "check_preprocessing": "api.adding",
    "model_of": "adding.preparing",
    "export_model": "api.exporting",
    "export_files": "api.exporting",
    "import_run": "api.exporting",
    "read_data": "api.data",
    "load_data": "api.data",
    "keep_data": "api.data",
    "review_run": "api.reviewing",
    "find_label_errors": "api.reviewing",
    "relabel": "api.reviewing",
    "predict": "api.predicting",
    "predict_each": "api.predicting",
    "evaluate": "api.evaluating",
    "measure_robustness": "api.evaluating",
    "train": "api.training",
    "resume": "api.training",
    "extend": "api.training",
    "list_runs": "api.runs",
    "compare": "api.comparing",
    "make_variants": "api.comparing",
    "explain_image": "api.explaining",
    "measure_redundancy": "api.explaining",
    "search_networks": "api.searching",
    "list_searches": "api.searching",
    "load_search": "api.searching",
    "train_trial": "api.searching",
    "make_link": "api.linking",
    "list_studies": "api.studies",
    "run_study": "api.studies",
    "study_results": "api.studies",
    "best_model": "api.budget",
    "apply_psnc": "api.methods",
    "count_winograd": "api.methods",
    "compress_run": "api.compressing",
    "compression_results": "api.compressing",
    "learned_connections": "api.connections",
    "search_policy": "api.policies",
    "policy_search_record": "api.policies",
    "load_policy": "api.policies",
    "save_policy": "api.policies",
    "list_policies": "api.policies",
    "delete_policy": "api.policies",
    "list_lessons": "api.learning",
    "open_lesson": "api.learning",
    "run_lesson": "api.learning",
    "read_link": "architecture.links",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'convscope' has no attribute {name!r}")
    return getattr(import_module(f"convscope.{_HOMES[name]}"), name)
