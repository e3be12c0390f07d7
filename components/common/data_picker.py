"""Choosing a data set."""

from pathlib import Path

from components.common.choices import DATA, choose
from components.common.server import workspace
from convscope.data.builtin import BUILT_IN, DEFAULT


def pick_data() -> str:
    """A built-in or kept name, or a path, which may turn out not to exist."""
    store = workspace().data
    used = {run.data_reference for run in workspace().runs.all() if not run.shipped}
    paths = sorted(path for path in used if Path(path).is_absolute() and store.is_at_hand(path))

    def label(name: str) -> str:
        return (
            f"{name} ({BUILT_IN[name].megabytes} MB to download)"
            if store.needs_download(name)
            else name
        )

    return choose(
        "Data set", [*store.kept(), *BUILT_IN, *paths], DATA, DEFAULT, format_func=label,
        accept_new_options=True,
        help="Add your own on the Data page, or type the path of a folder or a ZIP.",
    )  # fmt: skip
