"""Says when a detector's heatmap does not mean what it seems to, and why."""

from convscope.explain.heatmaps.box_explainer import BoxExplainer, BoxHeatmap, Focus
from convscope.explain.heatmaps.explainer import find_class
from convscope.explain.heatmaps.methods import CELL_BY_CELL, EIGEN_CAM, LAYER_CAM
from convscope.explain.probing.layers import MapLayer

FAINTEST_MENTIONED = 0.05


def box_doubts(explainer: BoxExplainer, focus: Focus, heatmap: BoxHeatmap) -> list[str]:
    boxes, method, layer = heatmap.boxes, heatmap.method, heatmap.layer
    if not boxes:
        return [_why_nothing(explainer, focus)]
    if heatmap.blank:
        return [f"The map is blank: {_why_blank(explainer, focus, layer)}. Try another layer."]
    found, best = [], explainer.usual_layers(focus)[0]
    if layer != best and layer == explainer.default_layer(focus):
        cause = _why_blank(explainer, focus, best)
        found.append(f"The usual map is blank, as {cause}. This one is of `{layer.name}`.")
    if method is EIGEN_CAM:
        found.append("EigenCAM never looks at the boxes. It shows what stands out.")
    elif focus.one_box and method not in CELL_BY_CELL:
        found.append(
            f"{method.name} weighs whole maps, so it lights up whatever looks like this object. "
            f"{LAYER_CAM.name} shows this box alone."
        )
    if unfed := explainer.unfed(boxes, layer):
        found.append(
            f"The map leaves out {len(unfed)} of the {len(boxes)} boxes, which `{layer.name}` does "
            "not feed. Choose an earlier layer."
        )
    return found


def _why_blank(explainer: BoxExplainer, focus: Focus, layer: MapLayer) -> str:
    if layer.cells == 1:
        return f"`{layer.name}` is 1×1, and holds no places"
    if not explainer.reaches(explainer.boxes(focus), layer):
        return f"no gradient from {focus.words} reaches `{layer.name}`"
    return f"no place in `{layer.name}` counts more for {focus.words} than against"


def _why_nothing(explainer: BoxExplainer, focus: Focus) -> str:
    model, what = explainer.model, "Nothing"
    if focus.label is not None:
        what = f"No `{model.labels[find_class(model, focus.label)]}`"
    said = f"{what} is found above a confidence of {focus.confidence:g}."
    if faint := explainer.boxes(Focus(FAINTEST_MENTIONED, label=focus.label)):
        return (
            f"{said} The surest box is `{faint[0].label}`, at {faint[0].probability:.2f}. Lower "
            "the confidence to see it."
        )
    return f"{said} Try an image like those that `{model.blueprint.name}` learned from."
