"""A heatmap with no choices to make, for reports."""

from PIL import Image

from convscope.explain.heatmaps.explainer import explainer_of
from convscope.explain.heatmaps.explanation import Focus
from convscope.explain.overlay import overlay
from convscope.model import Model


def heatmap_overlay(model: Model, image: Image.Image, class_index: int) -> Image.Image:
    """Draws a class's usual heatmap over the image. A small image is enlarged."""
    explainer = explainer_of(model)(model, image)
    return overlay(image, explainer.heatmap(Focus(label=class_index)).values)
