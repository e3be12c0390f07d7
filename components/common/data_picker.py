"""Choosing a data set."""

from pathlib import Path

from components.common.choices import DATA, choose
from components.common.server import workspace
from convscope.data.builtin.catalogue import BUILT_IN, DEFAULT


def pick_data(remember_as: str = DATA, default: str = DEFAULT) -> str:
    """A built-in or kept name, or a path, which may turn out not to exist."""
    store = workspace().data
    used = {run.data_reference for run in workspace().runs.all() if not run.shipped}
    paths = sorted(path for path in used if Path(path).is_absolute() and store.is_at_hand(path))

    def label(name: str) -> str:
        if not store.needs_download(name):
            return name
        return f"{name} ({BUILT_IN[name].megabytes:,} MB to download)"

    typed = ", or type the path of a folder or a ZIP" * workspace().takes_paths
    return choose(
        "Data set",
        [*store.kept(), *BUILT_IN, *paths],
        remember_as,
        default,
        format_func=label,
        accept_new_options=workspace().takes_paths,
        help=f"Add your own on the Data page{typed}.",
    )
