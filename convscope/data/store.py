"""Finds a data set by name or path, and prepares it once."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from convscope.data.builtin import BUILT_IN
from convscope.data.dataset import DataSet, Outline
from convscope.data.npz import read_npz_folder
from convscope.errors import InputError, suggestion

ARCHIVES = (".gz", ".zip", ".mat")
_open = lru_cache(maxsize=16)(DataSet.open)


@dataclass(frozen=True)
class DataStore:
    """A cache folder. Everything in it can be made again from its source."""

    folder: Path

    @staticmethod
    def resolve(reference: str | Path) -> str:
        """A built-in name as it is, and a path in full, so that it works from any folder."""
        if isinstance(reference, str) and reference in BUILT_IN:
            return reference
        path = Path(str(reference).strip().strip('"')).expanduser()
        if not path.exists():
            nearest = "" if len(path.parts) > 1 else suggestion(path.name, BUILT_IN)
            raise InputError(f"There is no data set or folder `{reference}`.{nearest}")
        return str(path.resolve())

    def kept(self) -> list[str]:
        return []

    def outline(self, reference: str) -> Outline:
        return (
            BUILT_IN[reference].outline if reference in BUILT_IN else self.load(reference).outline
        )

    def needs_download(self, reference: str) -> bool:
        downloaded = reference in BUILT_IN and BUILT_IN[reference].megabytes > 0
        return downloaded and not self._prepared(reference).exists()

    def is_at_hand(self, reference: str) -> bool:
        exists = reference in BUILT_IN or Path(reference).exists()
        return exists and not self.needs_download(reference)

    def downloaded_bytes(self, name: str) -> int:
        files = (self.folder / "downloads" / name).rglob("*")
        return sum(path.stat().st_size for path in files if path.suffix in ARCHIVES)

    def load(self, reference: str | Path) -> DataSet:
        reference = self.resolve(reference)
        prepared = self._prepared(reference)
        if not prepared.exists():
            with FileLock(prepared.with_suffix(".lock")):
                if not prepared.exists():
                    self._read(reference).save(prepared)
        return _open(prepared)

    def _read(self, reference: str) -> DataSet:
        if reference in BUILT_IN:
            return BUILT_IN[reference].make(self.folder / "downloads" / reference)
        return read_npz_folder(Path(reference))

    def _prepared(self, reference: str) -> Path:
        if reference in BUILT_IN:
            return self.folder / reference
        stats = ((path, path.stat()) for path in sorted(Path(reference).glob("*.npz")))
        state = [reference, *((path.name, stat.st_size, stat.st_mtime_ns) for path, stat in stats)]
        return self.folder / hashlib.sha256(ascii(state).encode()).hexdigest()[:16]
