"""Who may use a shared server: its access code, and the visitors who have entered it.

A browser holds a random token, and a visitor may note a recovery code. The server keeps only their
hashes, so that neither a backup nor an error message gives one away. The hash of a visitor's first
token is their id, and names their folder.
"""

import hashlib
import hmac
import os
import re
import secrets
import shutil
import textwrap
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import Field, ValidationError

from convscope.errors import InputError
from convscope.files import write_atomically, writing_in
from convscope.quota import bytes_in
from convscope.sharing.visitor import VISITORS
from convscope.validation import Frozen
from convscope.workspace.locks import Locks
from convscope.workspace.runs import OWNERS, RUNS
from convscope.workspace.workspace import Workspace

ALPHABET = "23456789ABCDEFGHJKMNPQRSTVWXYZ"  # nothing that a projector makes ambiguous
CODE_LENGTH = 10  # 49 bits
RECOVERY_LENGTH = 16  # 78 bits
MOST_VISITORS = 500
MOST_DAYS = 36_500
SHORT_ID = 8  # characters, as a visitor sees it
ACCESS = "access.json"
# A browser's ticket is a file with the hash of the access code that it gave.
TICKET = "ticket"  # of the visitor's first browser
MORE_TICKETS = "tickets"  # a folder of those of browsers that gave a recovery code
RECOVERY = "recovery"  # a folder with an empty file for the hash of each recovery code
LATER_TOKEN = re.compile(r"([0-9a-f]{32})\.[\w-]+")  # such a browser's begins with the id


class WrongCodeError(InputError):
    """The access code or the recovery code is not right."""


def _new_code() -> str:
    return _spelled(secrets.token_bytes(32), CODE_LENGTH, group=5)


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
        """Replaces the code. Everybody has to enter the new one, and keeps their work."""
        try:
            self._store(_Record(server=self._record().server))
        except InputError:
            self._store(_Record())
        return self.code

    def sign_in(self, code: str, token: str | None = None, recovery_code: str = "") -> str:
        """Lets in a browser that gives the access code, and returns the token for it to keep.

        It is the visitor whose recovery code it gives, or else the one that it was, or a new one.
        """
        if not hmac.compare_digest(_digest(_bare(code)), _digest(_bare(self.code))):
            raise WrongCodeError("That is not the code. Try again.")
        if recovery_code:
            token = f"{self._owner_of(recovery_code)}.{secrets.token_urlsafe(32)}"
        elif not token or not self._ticket_of(token)[1].exists():
            if len(self._ids()) >= MOST_VISITORS:
                raise InputError("This server has no room for another visitor. Tell its owner.")
            token = secrets.token_urlsafe(32)
        write_atomically(self._ticket_of(token)[1], self._ticket())
        return token

    def visitor_id(self, token: str | None) -> str | None:
        """Returns whose browser holds the token, or None if it has not given the present code."""
        if not token:
            return None
        visitor_id, ticket = self._ticket_of(token)
        return visitor_id if self._is_valid(ticket) else None

    def is_admitted(self, visitor_id: str) -> bool:
        """Whether any of a visitor's browsers has given the present code."""
        folder = self._folder(visitor_id)
        return any(map(self._is_valid, [folder / TICKET, *folder.glob(f"{MORE_TICKETS}/*")]))

    def recovery_code(self, token: str) -> str:
        """Returns a browser's recovery code. It follows from the token, so it is never stored."""
        visitor_id = self.visitor_id(token)
        if visitor_id is None:
            raise InputError("Reload the page, and sign in again.")
        return self._add_recovery_code(visitor_id, hmac.digest(token.encode(), b"code", "sha256"))

    def issue_recovery_code(self, name: str) -> str:
        """Makes one more recovery code, for a visitor who has lost both cookie and code."""
        return self._add_recovery_code(self._find(name), secrets.token_bytes(32))

    def note_activity(self, visitor_id: str) -> None:
        with suppress(OSError):  # looking at one's work needs no writable disk
            os.utime(self._folder(visitor_id))

    def visits(self) -> list[Visit]:
        """Lists the visitors, the latest first. It opens no database, so none can stop it."""
        visits = map(self._visit, self._ids())
        return sorted(visits, key=lambda visit: visit.last_active, reverse=True)

    def inactive_for(self, days: float) -> list[Visit]:
        if not 0 < days <= MOST_DAYS:
            raise InputError(f"The days must be above 0, and at most {MOST_DAYS:,}.")
        since = datetime.now(UTC) - timedelta(days)
        return [visit for visit in self.visits() if visit.last_active < since]

    def remove(self, names: Iterable[str]) -> None:
        """Deletes visitors with their work, all or none. A name is an id, or its short form."""
        folders = dict.fromkeys(self._folder(self._find(name)) for name in names)
        for folder in filter(_has_active_runs, folders):
            name = folder.name[:SHORT_ID]
            raise InputError(f"`{name}` has runs in the queue. Wait, or stop the server.")
        with writing_in(self.home):
            for folder in folders:
                shutil.rmtree(folder)

    def _find(self, name: str) -> str:
        for visitor_id in self._ids():
            if name in (visitor_id, visitor_id[:SHORT_ID]):
                return visitor_id
        raise InputError(f"There is no visitor `{name}`. See `convscope visitors`.")

    def _add_recovery_code(self, visitor_id: str, randomness: bytes) -> str:
        code = _spelled(randomness, RECOVERY_LENGTH, group=4)
        write_atomically(self._folder(visitor_id) / RECOVERY / _digest(_bare(code)), b"")
        return code

    def _owner_of(self, recovery_code: str) -> str:
        for path in self.home.glob(f"{VISITORS}/*/{RECOVERY}/{_digest(_bare(recovery_code))}"):
            return path.parent.parent.name
        raise WrongCodeError("That recovery code is not known. Check it, or ask your teacher.")

    def _ticket_of(self, token: str) -> tuple[str, Path]:
        """Returns the visitor that a token would belong to, and where its ticket would be."""
        if later := LATER_TOKEN.fullmatch(token):
            return later[1], self._folder(later[1]) / MORE_TICKETS / _digest(token)
        return _digest(token), self._folder(_digest(token)) / TICKET

    def _is_valid(self, ticket: Path) -> bool:
        try:
            return ticket.read_bytes() == self._ticket()
        except FileNotFoundError:
            return False

    def _visit(self, visitor_id: str) -> Visit:
        folder = self._folder(visitor_id)
        times = [folder.stat().st_mtime]
        for path in folder.iterdir():
            with suppress(FileNotFoundError):  # a database's journal comes and goes
                times.append(path.stat().st_mtime)
        runs = len(list(folder.glob(f"{RUNS}/[!.]*")))
        return Visit(visitor_id, datetime.fromtimestamp(max(times), UTC), runs, bytes_in(folder))

    def _ids(self) -> list[str]:
        return [path.parent.name for path in self.home.glob(f"{VISITORS}/*/{TICKET}")]

    def _folder(self, visitor_id: str) -> Path:
        return self.home / VISITORS / visitor_id

    def _ticket(self) -> bytes:
        return _digest(self.code).encode()

    def _record(self) -> _Record:
        path = self.home / VISITORS / ACCESS
        if not path.exists():
            with writing_in(self.home):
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


def _has_active_runs(folder: Path) -> bool:
    """A run is active only while its owner holds a lock, so most databases need not be opened."""
    with suppress(InputError):  # a workspace that cannot be opened runs nothing
        return bool(Locks(folder / OWNERS).held() and Workspace(folder).runs.active())
    return False


def _spelled(randomness: bytes, length: int, group: int) -> str:
    """Writes random bytes as a code that people can type, such as `7KQ2M-X9WTB`."""
    number = int.from_bytes(randomness)
    base = len(ALPHABET)
    letters = "".join(ALPHABET[number // base**place % base] for place in range(length))
    return "-".join(textwrap.wrap(letters, group))


def _bare(code: str) -> str:
    return re.sub(r"[\W_]", "", code).upper()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
