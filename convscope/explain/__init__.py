"""What a network has learned: feature maps, their redundancy, and class activation maps."""

from importlib import import_module


def warm_up() -> None:
    """Imports grad-cam, which takes seconds and is otherwise put off until the first heatmap."""
    import_module("convscope.explain.heatmaps.cams")
