"""The workspace of one visitor to a shared server."""

import re
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from convscope.errors import InputError
from convscope.quota import Quota
from convscope.resources import APP_FOLDER
from convscope.units import bytes_text
from convscope.workspace.database import Shelf
from convscope.workspace.workspace import Workspace

if TYPE_CHECKING:
    from convscope.data.store import DataStore
    from convscope.model import Blueprint

VISITORS = "visitors"


class Visitor(Workspace):
    """A workspace with a quota and no paths. Only the built-in data sets are common to all."""

    takes_paths = False
    quota: Quota

    def __init__(self, home: Path, visitor_id: str, quota: Quota) -> None:
        super().__init__(home / VISITORS / visitor_id)
        self.home = home
        self.quota = quota
        self.memory_limit = quota.memory
        self._downloads = Shelf(self._database, "libraries")  # bytes, by the network's name

    @property
    def data(self) -> "DataStore":
        from convscope.sharing.visitor_data import VisitorData

        return VisitorData(self.folder / "data", self.home / "data", self.quota)

    def require_room(self, more: int) -> None:
        self.quota.require_room(self.folder, more)

    def require_memory(self, what: str, needed: int, way_out: str) -> None:
        self.quota.require_memory(what, needed, way_out)

    def require_loadable(self, blueprint: "Blueprint") -> None:
        from convscope.analysis.memory import inference_bytes

        way_out = "Use a smaller network or input."
        self.require_memory(f"`{blueprint.name}`", inference_bytes(blueprint), way_out)

    def require_download(self, name: str) -> None:
        """Library weights are kept once for all, so each visitor may ask for a quota's worth."""
        from convscope.analysis.summary import BYTES_A_VALUE, summarise
        from convscope.model import Blueprint

        blueprint = Blueprint.of(name)
        self.require_loadable(blueprint)
        used = self._downloads.all()
        if name in used:
            return
        size = BYTES_A_VALUE * summarise(blueprint).params
        if size + sum(map(int, used.values())) > self.quota.disk:
            raise InputError(
                f"`{name}` has {bytes_text(size)} of weights, which would pass your quota of "
                f"{bytes_text(self.quota.disk)} for library networks. Use a smaller one, or one "
                "that you have used already."
            )
        self._downloads.put(name, str(size))

    def shown(self, text: str) -> str:
        return without_folders(text, self.home)


def without_folders(text: str, home: Path) -> str:
    """Cuts each of the server's paths in a message down to its last part."""
    roots = (home, APP_FOLDER, Path(sys.prefix), Path.home(), Path(tempfile.gettempdir()))
    known = sorted((str(root) for root in roots if root.name), key=len, reverse=True)
    return re.sub(rf"(?<!\w)(?:{'|'.join(map(re.escape, known))})(?:[^\s'\"`]*[/\\])?", "…/", text)
