"""The workspace of one visitor to a shared server."""

import re
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from convscope.quota import Quota
from convscope.resources import APP_FOLDER
from convscope.workspace.workspace import VISITORS, Workspace

if TYPE_CHECKING:
    from convscope.data.store import DataStore


class Visitor(Workspace):
    """It has a quota, and takes no path. Only the built-in data sets are common to all."""

    takes_paths = False
    quota: Quota

    def __init__(self, home: Path, visitor_id: str, quota: Quota) -> None:
        super().__init__(home / VISITORS / visitor_id)
        self.home, self.quota = home, quota

    @property
    def data(self) -> "DataStore":
        from convscope.sharing.visitor_data import VisitorData

        return VisitorData(self.folder / "data", self.home / "data", self.quota)

    def shown(self, text: str) -> str:
        return without_folders(text, self.home)


def without_folders(text: str, home: Path) -> str:
    """Libraries' errors name the server's files. Only the last part of such a path is left."""
    roots = (home, APP_FOLDER, Path(sys.prefix), Path.home(), Path(tempfile.gettempdir()))
    known = sorted((str(root) for root in roots if root.name), key=len, reverse=True)
    return re.sub(rf"(?<!\w)(?:{'|'.join(map(re.escape, known))})(?:[^\s'\"`]*[/\\])?", "…/", text)
