"""A heatmap with no choices to make, for reports."""

from PIL import Image

from convscope.explain.heatmaps.explainer import Explainer
from convscope.explain.overlay import overlay
from convscope.model import Model


def heatmap_overlay(model: Model, image: Image.Image, class_index: int) -> Image.Image:
    """Grad-CAM at the default layer, over the image. A small image is enlarged."""
    return overlay(image, Explainer(model, image).heatmap(label=class_index).values)
