from convscope.errors import InputError
from convscope.tasks.classification.review import Review
from convscope.workspace import Workspace
from convscope.workspace.lookup import Name, require_run
from convscope.workspace.reviews import review_of


def review_run(run: Name, *, workspace: Workspace | None = None) -> Review:
    """A finished run's predictions on its test images: confusions, mistakes and calibration."""
    workspace = workspace or Workspace()
    found = require_run(workspace, run)
    if review := review_of(workspace, found):
        return review
    raise InputError(
        f"The images of `{found.data}` that `{found.id}` was tested on are not in this workspace. "
        "Add them with `convscope data PATH --keep NAME`."
    )
