"""Choosing a network, trained or not."""

from collections.abc import Iterable

from components.common.draft import draft
from components.common.server import workspace
from convscope.architecture import Architecture, gallery
from convscope.sources import Source
from convscope.workspace import Run
from convscope.workspace.added import added_runs, find_added
from convscope.workspace.lookup import Start, Weights, find_source

DRAFT = ":draft"
FROM_RUN = ":run:"
LIBRARY_EXAMPLES = (
    "timm:resnet18",
    "timm:resnet50",
    "timm:mobilenetv3_large_100",
    "timm:vit_tiny_patch16_224",
    "torchvision:convnext_tiny",
    "torchvision:inception_v3",
)
TYPING_HELP = "You can also type any timm:NAME or torchvision:NAME."


def network_names() -> list[str]:
    return [DRAFT, *workspace().networks.all(), *gallery.names(), *LIBRARY_EXAMPLES]


def network_label(name: str) -> str:
    return f"{_from_build().name} (from Build)" if name == DRAFT else name


def source_of(name: str) -> Source:
    return find_source(workspace(), _from_build() if name == DRAFT else name.strip())


def _from_build() -> Architecture:
    """Once its layers are changed, it must not pass for the gallery's network on a chart."""
    network = draft().network
    if network.name in gallery.names() and network.layers != gallery.load(network.name).layers:
        return network.replace(name=f"{network.name} edited")
    return network


def start_labels(runs: Iterable[Run]) -> dict[str, str]:
    """What training can start from, by name: any network, or the weights of one of these runs."""
    networks = {name: network_label(name) for name in network_names()}
    networks |= {run.id: run.label for run in added_runs(workspace())}
    trained = (run for run in runs if run.id not in networks)
    return networks | {FROM_RUN + run.id: f"weights of {run.label}" for run in trained}


def start_of(name: str) -> Start:
    if name.startswith(FROM_RUN):
        return Weights(name.removeprefix(FROM_RUN))
    return find_added(workspace(), name) or source_of(name)
