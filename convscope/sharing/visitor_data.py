"""A visitor's data sets: their own uploads, and the built-in ones, which are kept once for all."""

import time
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import NoReturn

from convscope.data.album import Album
from convscope.data.builtin.catalogue import BUILT_IN
from convscope.data.dataset import DataSet
from convscope.data.importers.listing import UNREADABLE
from convscope.data.store import DataStore
from convscope.errors import InputError
from convscope.progress import Progress, silent
from convscope.quota import Quota

CHECK_SECONDS = 0.5
PACKED = (".zip", ".npz", ".gz")
NO_PATHS = "A shared server opens none of its own files. Upload yours on the Data page."


@dataclass(frozen=True)
class VisitorData(DataStore):
    common: Path
    quota: Quota

    def path_of(self, reference: str | Path) -> NoReturn:
        """The answer is the same whether or not there is such a file."""
        raise InputError(f"There is no data set `{reference}`. {NO_PATHS}")

    def needs_download(self, reference: str) -> bool:
        return DataStore(self.common).needs_download(reference)

    def downloaded_bytes(self, name: str) -> int:
        return DataStore(self.common).downloaded_bytes(name)

    def is_at_hand(self, reference: str) -> bool:
        return not Path(reference).is_absolute() and super().is_at_hand(reference)

    def load(self, reference: str | Path) -> DataSet:
        if reference in BUILT_IN:
            return DataStore(self.common).load(reference)
        return super().load(reference)

    def keep(
        self,
        source: Path | Mapping[str, bytes],
        name: str = "",
        progress: Progress = silent,
    ) -> str:
        if not isinstance(source, Mapping):
            raise InputError(NO_PATHS)
        size = sum(self._unpacked(file, content) for file, content in source.items())
        self.quota.require_memory("Importing that", size, "Upload fewer or smaller images.")
        return self._within_quota(lambda watch: DataStore.keep(self, source, name, watch), progress)

    def keep_album(self, name: str, progress: Progress = silent) -> str:
        return self._within_quota(lambda watch: DataStore.keep_album(self, name, watch), progress)

    @property
    def album(self) -> Album:
        return _Album(super().album.folder, self._require_room)

    def _require_room(self, more: int = 0) -> None:
        self.quota.require_room(self.folder.parent, more)

    def _within_quota(self, keep: Callable[[Progress], str], progress: Progress) -> str:
        """What images take on the disk is known only as they are decoded."""
        due = 0.0

        def watch(share: float) -> None:
            nonlocal due
            progress(share)
            if time.monotonic() >= due:
                self._require_room()
                due = time.monotonic() + CHECK_SECONDS

        name = keep(watch)
        try:
            self._require_room()
        except InputError:
            self.delete(name)
            raise
        return name

    def _unpacked(self, name: str, content: bytes, look_inside: bool = True) -> int:
        """The size that an upload states for its contents, and for those of archives in it."""
        if name.lower().endswith(".gz"):
            return int.from_bytes(content[-4:], "little")
        if name.lower().endswith(PACKED):
            # The importer is the one to say what is wrong with a damaged archive.
            with suppress(*UNREADABLE), zipfile.ZipFile(BytesIO(content)) as archive:
                size = sum(member.file_size for member in archive.infolist())
                for member in archive.infolist() if look_inside else ():
                    if size <= self.quota.memory and member.filename.lower().endswith(PACKED):
                        size += self._unpacked(member.filename, archive.read(member), False)
                return size
        return len(content)


@dataclass(frozen=True)
class _Album(Album):
    require_room: Callable[[int], None]

    def add(self, label: str, file_name: str, content: bytes) -> None:
        self.require_room(len(content))
        super().add(label, file_name, content)
