"""A run's most confident mistakes, each with the heatmap of its wrong answer."""

from dataclasses import dataclass, replace

from convscope.data.images import encoded, enlarged
from convscope.errors import InputError
from convscope.explain.heatmaps.quick import heatmap_overlay
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import find_model
from convscope.workspace.reviews import review_of


@dataclass(frozen=True)
class Mistake:
    image: bytes  # PNG
    truth: str
    predicted: str
    probability: float
    heatmap: bytes | None = None  # PNG
    note: str = ""  # why there is no heatmap, as for an INT8 model


def worst_mistakes(workspace: Workspace, run: Run, count: int) -> list[Mistake]:
    """Finds a classifier's worst mistakes. Empty if its data is not at hand, or for a detector."""
    review = review_of(workspace, run)
    if review is None:
        return []
    model = find_model(workspace, run)
    mistakes = []
    for index in review.mistakes()[:count]:
        image = review.image(index)
        predicted = int(review.predicted[index])
        mistake = Mistake(
            image=encoded(enlarged(image)),
            truth=review.classes[review.split.labels[index]],
            predicted=review.classes[predicted],
            probability=float(review.confidence[index]),
        )
        try:
            mistake = replace(mistake, heatmap=encoded(heatmap_overlay(model, image, predicted)))
        except InputError as error:
            mistake = replace(mistake, note=str(error))
        mistakes.append(mistake)
    return mistakes
