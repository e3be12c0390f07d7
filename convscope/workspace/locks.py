"""Lock files by which processes show each other that they are alive."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from convscope.files import StorageError, writing_in


@dataclass(frozen=True)
class Locks:
    """A folder of locks. The system frees a lock however its holder ends."""

    folder: Path

    @contextmanager
    def hold(self, name: str) -> Iterator[None]:
        lock = FileLock(self.folder / name, thread_local=False)
        with writing_in(self.folder):
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
            with suppress(OSError):  # a free lock means the same as none
                (self.folder / name).unlink()

    def is_held(self, name: str) -> bool:
        """Tells whether a live process holds the lock, and removes one that a dead one has left."""
        try:
            with writing_in(self.folder):
                with FileLock(self.folder / name, timeout=0):
                    pass
                (self.folder / name).unlink(missing_ok=True)
        except Timeout:
            return True
        except StorageError:  # a read-only folder, in which nothing can be at work
            pass
        return False

    def held(self) -> list[str]:
        return [path.name for path in self.folder.glob("*") if self.is_held(path.name)]
