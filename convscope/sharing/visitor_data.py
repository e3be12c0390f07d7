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
from convscope.data.importers.decoding import MOST_THREADS
from convscope.data.importers.listing import UNREADABLE, Limits
from convscope.data.importers.opening import Origin
from convscope.data.importers.target import Target
from convscope.data.reading import AUTOMATIC, Choices
from convscope.data.store import Announce, DataStore
from convscope.errors import InputError
from convscope.progress import Progress, silent
from convscope.quota import Quota

CHECK_SECONDS = 0.5
BYTES_A_PIXEL = 16  # at the peak of decoding
TEXT_GROWTH = 50  # from a file of labels to its rows in memory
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

    def load(
        self,
        reference: str | Path,
        choices: Choices = AUTOMATIC,
        *,
        for_scoring: bool = False,
        announce: Announce | None = None,
    ) -> DataSet:
        if reference in BUILT_IN:
            return DataStore(self.common).load(reference, choices)
        return super().load(reference, choices)

    @property
    def limits(self) -> Limits:
        memory = self.quota.memory
        return Limits(
            pixels=memory // (BYTES_A_PIXEL * MOST_THREADS),
            text_bytes=memory // TEXT_GROWTH,
            unpacked_bytes=memory,
            deflate_only=True,
        )

    @property
    def album(self) -> Album:
        return _Album(super().album.folder, self._require_room, limits=self.limits)

    def _admit(self, source: Origin) -> None:
        if not isinstance(source, Mapping):
            raise InputError(NO_PATHS)
        size = sum(self._unpacked(file, content) for file, content in source.items())
        self.quota.require_memory("Importing that", size, "Upload fewer or smaller images.")

    def _require_room(self, more: int = 0) -> None:
        self.quota.require_room(self.folder.parent, more)

    def _keep(
        self, wanted: str, fill: Callable[[Target], object], progress: Progress = silent
    ) -> str:
        """What images take on the disk is known only as they are decoded."""
        due = 0.0

        def watch(share: float) -> None:
            nonlocal due
            progress(share)
            if time.monotonic() >= due:
                self._require_room()
                due = time.monotonic() + CHECK_SECONDS

        def fill_within_quota(target: Target) -> None:
            fill(target)
            self._require_room()

        return super()._keep(wanted, fill_within_quota, watch)

    def _unpacked(self, name: str, content: bytes, look_inside: bool = True) -> int:
        """The size that an upload states for its contents, and for those of archives in it.

        The importer reads no more than is stated, and holds each file to `limits` besides.
        """
        if name.lower().endswith(".gz"):
            return int.from_bytes(content[-4:], "little")
        if name.lower().endswith(PACKED):
            # The importer is the one to say what is wrong with a damaged archive.
            with suppress(*UNREADABLE), zipfile.ZipFile(BytesIO(content)) as archive:
                size = sum(member.file_size for member in archive.infolist())
                for member in archive.infolist() if look_inside else ():
                    is_bounded = member.compress_type <= zipfile.ZIP_DEFLATED
                    is_packed = member.filename.lower().endswith(PACKED)
                    if size <= self.quota.memory and is_bounded and is_packed:
                        inner = archive.open(member).read(member.file_size)
                        size += self._unpacked(member.filename, inner, False)
                return size
        return len(content)


@dataclass(frozen=True)
class _Album(Album):
    require_room: Callable[[int], None]

    def add(self, label: str, file_name: str, content: bytes) -> None:
        self.require_room(len(content))
        super().add(label, file_name, content)
