"""What a tab keeps while it explores one network and one image."""

import hashlib
from contextlib import suppress

from PIL import Image
from pydantic import ValidationError

from components.common.model_picker import Chosen
from components.common.pictures import Picture
from components.common.server import workspace
from convscope.api.explaining import validation_images
from convscope.explore.channel import ChannelStudy
from convscope.explore.flow import Channel
from convscope.explore.scene import Explorer, Request, Scene
from convscope.explore.snapshots import FILE, Snapshot, Snapshots
from convscope.model import Model

STUDY_SECONDS = 0.3  # between two looks at a synthesised image


class Visit:
    """It holds no frames, and no weights but those of one moment of a small run's training."""

    def __init__(self, chosen: Chosen, picture: Picture, before: "Visit | None") -> None:
        """On the same network, what was open `before` stays open."""
        self.model_key = chosen.key
        self.picture = picture.key
        self.subject = hashlib.sha256(repr((chosen.key, picture.key)).encode()).hexdigest()[:16]
        self.request = Request()
        self._explorer = Explorer(picture.seen_by(chosen.model))
        self._moments = [snapshot.progress for snapshot in _snapshots(chosen)]
        self._earlier: tuple[int, Model] | None = None
        self._still: tuple[Request, Scene] | None = None
        self._study: tuple[tuple[Channel, int | None], ChannelStudy] | None = None
        if before and before.model_key == chosen.key:
            self.request = before.request.model_copy(update={"target": None})
            self._study = before._study

    def scene(self, chosen: Chosen, request: Request, frame: Image.Image | None) -> Scene:
        earlier = self._model_at(chosen, request.moment)
        if not frame and self._still and self._still[0] == request:
            scene = self._still[1]
        else:
            scene = self._explorer.scene(chosen.model, request, frame, earlier)
            self._still = None if frame else (request, scene)
        self.request = request
        return scene | {
            "subject": self.subject,
            "picture": self.picture,
            "request": request.model_dump(mode="json"),
            "moments": self._moments,
            "study": self._advance_study(chosen, earlier or chosen.model),
        }

    def _model_at(self, chosen: Chosen, moment: int | None) -> Model | None:
        if moment is None or moment >= len(self._moments):
            return None
        if not self._earlier or self._earlier[0] != moment:
            self._earlier = moment, _snapshots(chosen)[moment].model(chosen.model.blueprint)
        return self._earlier[1]

    def _advance_study(self, chosen: Chosen, model: Model) -> Scene | None:
        """A new study returns at once, so that its panel opens without delay."""
        if not self.request.channel:
            return None
        key = (self.request.channel, self.request.moment)
        if self._study and self._study[0] == key:
            return self._study[1].advance(model, STUDY_SECONDS)
        images = validation_images(chosen.data) if chosen.data else None
        self._study = key, ChannelStudy(model, *self.request.channel, images)
        return self._study[1].advance(model, 0)


def _snapshots(chosen: Chosen) -> tuple[Snapshot, ...]:
    """A run whose file is damaged can still be explored, without the slider."""
    if chosen.run and (content := workspace().runs.read(chosen.run.id, FILE)):
        with suppress(ValidationError):
            return Snapshots.model_validate_json(content).moments
    return ()
