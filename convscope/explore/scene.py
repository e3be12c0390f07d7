"""Everything that the browser draws, as plain data."""

from typing import Any

from PIL import Image
from pydantic import Field, NonNegativeInt

from convscope.analysis.summary import summarise
from convscope.data.preprocessing import to_image
from convscope.errors import InputError
from convscope.explain.features.channels import FeatureMaps
from convscope.explain.memory import maps_bytes, replay_bytes
from convscope.explain.probing.rewiring import rewired
from convscope.explore.encoding import data_url, tiles
from convscope.explore.flow import Flow, switches
from convscope.explore.inside import inside
from convscope.explore.plan import plan_of
from convscope.model import Model
from convscope.validation import Frozen

PHOTO_SIDE = 448
TWINS = 4
MOST_OFF = 64
USUAL = "usual"  # the key of the heatmaps that are shown first

Scene = dict[str, Any]


class Request(Frozen):
    """What the user has chosen in the view."""

    target: NonNegativeInt | None = None  # the class or box whose heatmaps are shown
    block: str | None = None
    channel: tuple[str, NonNegativeInt] | None = None
    off: tuple[tuple[str, NonNegativeInt], ...] = Field(default=(), max_length=MOST_OFF)
    moment: NonNegativeInt | None = None  # of training; None is the end

    def require_within(self, model: Model) -> None:
        plan = plan_of(model)
        name = model.blueprint.name
        if self.block not in (None, plan.head, *plan.layers):
            raise InputError(f"`{name}` has no block `{self.block}`.")
        for layer, channel in filter(None, (self.channel, *self.off)):
            if layer not in plan.layers or channel >= plan.layers[layer].channels:
                raise InputError(f"`{name}` has no channel {channel} in `{layer}`.")


class Explorer:
    """Makes scenes of one image. They all show the same channels, so that they can be compared."""

    def __init__(self, image: Image.Image) -> None:
        self.image = image
        self._shown: dict[str, list[int]] = {}

    def scene(
        self,
        model: Model,
        request: Request,
        frame: Image.Image | None = None,
        earlier: Model | None = None,
    ) -> Scene:
        """`frame` stands in for the image, and `earlier` for the model. Neither is kept."""
        request.require_within(model)
        if not self._shown and (frame or earlier or request.off):
            self._shown = Flow(model, self.image).strongest_channels()
        model = earlier or model
        image = frame or self.image
        flow = Flow(model, image, request.off, request.target)
        intact = Flow(model, image) if request.off else flow
        scene = self._overview(model, flow)
        scene["photo"] = None if frame else _photo(model, image)
        if request.off:
            for answer in scene["answers"]:
                answer["before"] = intact.reading.probabilities[answer["target"]].item()
        if chosen := [one.target for one in flow.reading.answers if one.target == request.target]:
            scene["heatmaps"][str(request.target)] = _heatmaps(flow, chosen)
        elif flow.reading.usual:
            scene["heatmaps"][USUAL] = _heatmaps(flow, flow.reading.usual)
        if request.channel:
            name, channel = request.channel
            scene["channels"] = _channels(intact, name, [channel])
        if block := request.block:
            upstream = [channel for channel in request.off if channel[0] != block]
            network = rewired(model.module, switches(model, upstream))
            scene["blocks"][block] = inside(network, flow.input, block, flow.plan.layers.get(block))
        return scene

    def whole_scene(self, model: Model) -> Scene:
        """Holds every heatmap, block and shown channel, for a view that has no server."""
        flow = Flow(model, self.image)
        plan = flow.plan
        scene = self._overview(model, flow) | {"photo": _photo(model, self.image)}
        for answer in flow.reading.answers:
            scene["heatmaps"][str(answer.target)] = _heatmaps(flow, [answer.target])
        if flow.reading.usual:
            scene["heatmaps"][USUAL] = _heatmaps(flow, flow.reading.usual)
        for name in filter(None, (*plan.layers, plan.head)):
            scene["blocks"][name] = inside(model.module, flow.input, name, plan.layers.get(name))
        for name, channels in self._shown.items():
            scene["channels"] |= _channels(flow, name, channels)
        return scene

    def _overview(self, model: Model, flow: Flow) -> Scene:
        self._shown = self._shown or flow.strongest_channels()
        reading = flow.reading
        seen = to_image(model.preprocessing.restore(flow.input)[0])
        seen.thumbnail((64, 64))
        return {
            "plan": flow.plan.data,
            "input": model.blueprint.shape,
            "seen": data_url(seen),
            "maps": {name: tiles(flow.maps(name), shown) for name, shown in self._shown.items()},
            "title": reading.title,
            "answers": [
                vars(answer) | {"probability": reading.probabilities[answer.target].item()}
                for answer in reading.answers
            ],
            "usual": {"targets": reading.usual, "label": reading.usual_label},
            "heatmaps": {},
            "blocks": {},
            "channels": {},
        }


def scene_bytes(model: Model) -> int:
    """Estimates the memory of a scene: a pass, its gradients, a block's values, and twins."""
    recorded = 2 * summarise(model.blueprint).activation_bytes
    return replay_bytes(model) + recorded + maps_bytes(model)


def _photo(model: Model, image: Image.Image) -> dict[str, Any]:
    """Fits the image as the network's input is fitted, but keeps more of its detail."""
    colours, *sides = model.blueprint.shape
    scale = max(1, min(PHOTO_SIDE, max(image.size)) / max(sides))
    shape = (colours, *(round(side * scale) for side in sides))
    photo = to_image(model.preprocessing.model_copy(update={"shape": shape}).pixels(image))
    coarse = max(photo.size) < PHOTO_SIDE / 2
    return {"url": data_url(photo, "PNG" if coarse else "JPEG"), "coarse": coarse}


def _heatmaps(flow: Flow, targets: list[int]) -> dict[str, Any]:
    return {name: tiles(values[None]) for name, values in flow.heatmaps(targets).items()}


def _channels(flow: Flow, name: str, channels: list[int]) -> dict[str, Any]:
    """Gives each channel's map, followed by those of its nearest twins."""
    maps = FeatureMaps(flow.plan.layers[name], flow.maps(name))
    described = {}
    for channel in channels:
        twins = dict(maps.nearest(channel, TWINS))
        described[f"{name}/{channel}"] = {
            "tiles": tiles(maps.maps, [channel, *twins]),
            "correlations": list(twins.values()),
        }
    return described
