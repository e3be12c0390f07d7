"""A run's most confident mistakes, each with the heatmap of its wrong answer."""

from dataclasses import dataclass

from convscope.data.images import encoded, enlarged
from convscope.explain.heatmaps.quick import heatmap_overlay
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import find_model
from convscope.workspace.reviews import review_of


@dataclass(frozen=True)
class Mistake:
    image: bytes  # PNG
    heatmap: bytes  # PNG
    truth: str
    predicted: str
    probability: float


def worst_mistakes(workspace: Workspace, run: Run, count: int) -> list[Mistake]:
    """Empty if the run's data is not at hand, or it is no classifier."""
    review = review_of(workspace, run) if run.task == "classification" else None
    if review is None:
        return []
    model, mistakes = find_model(workspace, run), []
    for index in review.mistakes()[:count]:
        image, predicted = review.image(index), int(review.predicted[index])
        mistakes.append(
            Mistake(
                image=encoded(enlarged(image)),
                heatmap=encoded(heatmap_overlay(model, image, predicted)),
                truth=review.classes[review.split.labels[index]],
                predicted=review.classes[predicted],
                probability=float(review.confidence[index]),
            )
        )
    return mistakes
