"""Says when a heatmap does not mean what it seems to, and why."""

import numpy as np
import torch
from torch import nn

from convscope.explain.heatmaps.explainer import Explainer, Heatmap
from convscope.explain.heatmaps.methods import ABLATION_CAM, EIGEN_CAM, GRAD_CAM, GUIDED

SAME_MAP = 0.95


def doubts(explainer: Explainer, heatmap: Heatmap) -> list[str]:
    if heatmap.blank:
        return [f"The map is blank: {_why_blank(explainer, heatmap)}"]
    found = []
    if cause := _why_class_blind(explainer, heatmap):
        found.append(f"The map is class-blind: {cause}")
    if heatmap.method is ABLATION_CAM and explainer.logits[heatmap.class_index] < 0:
        found.append("The map is inverted: Ablation-CAM divides by the score, which is negative.")
    has_relu = any(isinstance(module, nn.ReLU) for module in explainer.model.module.modules())
    if heatmap.method is GUIDED and not has_relu:
        found.append("This network has no ReLU to guide the gradient, so the plain one is used.")
    return found


def _why_blank(explainer: Explainer, heatmap: Heatmap) -> str:
    layer, replay = heatmap.layer, explainer.replay(heatmap.layer)
    maps = layer.as_maps(replay.outputs[layer.name]).flatten(2)
    if layer.cells == 1:
        return f"`{layer.name}` is 1×1, so it holds no places. Choose an earlier layer."
    if not maps.isfinite().all():
        return f"`{layer.name}` gives values that are not finite. Train the network again."
    if (maps == maps[..., :1]).all():
        return f"`{layer.name}` is the same everywhere on this image. Choose an earlier layer."
    one_class = torch.eye(len(replay.logits))[heatmap.class_index]
    if not layer.as_maps(replay.gradient(layer.name, one_class)).any():
        read = "only its class token is read" if layer.class_tokens else "no gradient reaches it"
        return f"the score does not depend on `{layer.name}`, as {read}. Choose an earlier layer."
    label = explainer.model.labels[heatmap.class_index]
    return (
        f"no place in `{layer.name}` counts more for `{label}` than against it. Try another "
        "class, or LayerCAM."
    )


def _why_class_blind(explainer: Explainer, heatmap: Heatmap) -> str:
    if heatmap.method is EIGEN_CAM:
        return f"EigenCAM never looks at the class. Use {GRAD_CAM.name} to tell classes apart."
    ranked = explainer.logits.argsort().tolist()
    rival = next((index for index in ranked if index != heatmap.class_index), None)
    if rival is None or heatmap.method.slow:  # a second map would double the wait
        return ""
    other = explainer.heatmap(heatmap.method, heatmap.layer.name, rival)
    if other.blank:
        return ""
    alike = np.corrcoef(heatmap.values.ravel(), other.values.ravel())[0, 1]
    if alike < SAME_MAP:
        return ""
    return (
        f"the unlikely class `{explainer.model.labels[rival]}` gets nearly the same one "
        f"(correlation {alike:.2f}). It shows what stands out, not what decides."
    )
