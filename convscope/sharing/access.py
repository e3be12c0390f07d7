"""Who may use a shared server: its access code, and the visitors who have entered it.

A browser holds a random token. The server keeps only its hash, as the name of the visitor's
folder, so that neither a backup nor an error message gives a token away.
"""

import hashlib
import hmac
import re
import secrets
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import Field, ValidationError

from convscope.errors import InputError
from convscope.files import write_atomically
from convscope.quota import bytes_in
from convscope.sharing.visitor import VISITORS
from convscope.validation import Frozen
from convscope.workspace.workspace import Workspace

ALPHABET = "23456789ABCDEFGHJKMNPQRSTVWXYZ"  # nothing that a projector makes ambiguous
CODE_LENGTH = 10  # 49 bits
MOST_VISITORS = 500
SHORT_ID = 8  # characters, as a visitor sees it
ACCESS, TICKET = "access.json", "ticket"


def _new_code() -> str:
    letters = "".join(secrets.choice(ALPHABET) for _ in range(CODE_LENGTH))
    return f"{letters[: CODE_LENGTH // 2]}-{letters[CODE_LENGTH // 2 :]}"


class _Record(Frozen):
    format: Literal[1] = 1
    code: str = Field(default_factory=_new_code, min_length=CODE_LENGTH)
    # Browsers share cookies between the ports of a host, so each server names its own.
    server: str = Field(default_factory=lambda: secrets.token_hex(4))


@dataclass(frozen=True)
class Visit:
    id: str
    last_active: datetime
    runs: int
    bytes: int

    @property
    def name(self) -> str:
        return self.id[:SHORT_ID]


@dataclass(frozen=True)
class Access:
    """Everything is read from the disk when it is needed, so a change reaches a running server."""

    home: Path

    @property
    def code(self) -> str:
        return self._record().code

    @property
    def cookie_name(self) -> str:
        return f"convscope-{self._record().server}"

    def renew(self) -> str:
        """Everybody has to enter the new code, and finds their work as they left it."""
        try:
            self._store(_Record(server=self._record().server))
        except InputError:
            self._store(_Record())
        return self.code

    def accepts(self, typed: str) -> bool:
        return hmac.compare_digest(_digest(_bare(typed)), _digest(_bare(self.code)))

    def admit(self, token: str | None) -> str:
        """Lets in a browser that gave the code, and returns its token: the same, if it is known."""
        if not token or not self._folder(_digest(token)).is_dir():
            if len(self._ids()) >= MOST_VISITORS:
                raise InputError("This server has no room for another visitor. Tell its owner.")
            token = secrets.token_urlsafe(32)
        write_atomically(self._folder(_digest(token)) / TICKET, self._ticket())
        return token

    def visitor_id(self, token: str | None) -> str | None:
        return _digest(token) if token and self.is_admitted(_digest(token)) else None

    def is_admitted(self, visitor_id: str) -> bool:
        try:
            return (self._folder(visitor_id) / TICKET).read_bytes() == self._ticket()
        except FileNotFoundError:
            return False

    def visits(self) -> list[Visit]:
        """The latest first."""
        visits = map(self._visit, self._ids())
        return sorted(visits, key=lambda visit: visit.last_active, reverse=True)

    def remove(self, name: str) -> None:
        """Deletes a visitor with everything of theirs. `name` is their id, or its short form."""
        visitor_id = next((id for id in self._ids() if name in (id, id[:SHORT_ID])), None)
        if visitor_id is None:
            raise InputError(f"There is no visitor `{name}`. See `convscope visitors`.")
        if Workspace(self._folder(visitor_id)).runs.active():
            raise InputError(f"`{name}` has runs in the queue. Wait, or stop the server.")
        shutil.rmtree(self._folder(visitor_id))

    def _visit(self, visitor_id: str) -> Visit:
        folder = self._folder(visitor_id)
        latest = max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
        runs = sum(not run.shipped for run in Workspace(folder).runs.all())
        return Visit(visitor_id, datetime.fromtimestamp(latest, UTC), runs, bytes_in(folder))

    def _ids(self) -> list[str]:
        return [path.parent.name for path in self.home.glob(f"{VISITORS}/*/{TICKET}")]

    def _folder(self, visitor_id: str) -> Path:
        return self.home / VISITORS / visitor_id

    def _ticket(self) -> bytes:
        return _digest(self.code).encode()

    def _record(self) -> _Record:
        path = self.home / VISITORS / ACCESS
        if not path.exists():
            path.parent.mkdir(0o700, parents=True, exist_ok=True)  # not for other accounts
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():
                    self._store(_Record())
        try:
            return _Record.model_validate_json(path.read_bytes())
        except ValidationError:
            raise InputError(
                f"`{ACCESS}` is damaged, or is from a newer Convscope. Run `convscope code --new`."
            ) from None

    def _store(self, record: _Record) -> None:
        write_atomically(self.home / VISITORS / ACCESS, record.model_dump_json().encode())


def _bare(code: str) -> str:
    return re.sub(r"[\W_]", "", code).upper()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
