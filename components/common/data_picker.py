"""Choosing a data set."""

from pathlib import Path

from components.common.choices import DATA, choose
from components.common.server import workspace
from convscope.data.builtin import BUILT_IN, DEFAULT


def pick_data() -> str:
    """A built-in name or a path, which may turn out not to exist."""
    store = workspace().data
    used = {run.data_reference for run in workspace().runs.all() if not run.shipped}
    paths = sorted(path for path in used - BUILT_IN.keys() if Path(path).exists())

    def label(name: str) -> str:
        return (
            f"{name} ({BUILT_IN[name].megabytes} MB to download)"
            if store.needs_download(name)
            else name
        )

    return choose(
        "Data set", [*BUILT_IN, *paths], DATA, DEFAULT, format_func=label, accept_new_options=True,
        help="You can also type the path of a folder with train.npz and test.npz.",
    )  # fmt: skip
