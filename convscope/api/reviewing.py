from convscope.errors import InputError
from convscope.tasks.classification.review import Review
from convscope.tasks.detection.review import DetectionReview
from convscope.workspace import Workspace
from convscope.workspace.lookup import Name, require_run
from convscope.workspace.reviews import detection_review_of, review_of


def review_run(run: Name, *, workspace: Workspace | None = None) -> Review | DetectionReview:
    """A finished run's predictions on its test images: confusions, mistakes and calibration.

    For a detector they are each class's average precision, and the wrong and missed boxes.
    """
    workspace = workspace or Workspace()
    found = require_run(workspace, run)
    if review := (detection_review_of if found.task == "detection" else review_of)(
        workspace, found
    ):
        return review
    raise InputError(
        f"The images of `{found.data}` that `{found.id}` was tested on are not in this workspace. "
        "Add them with `convscope data PATH --keep NAME`."
    )
