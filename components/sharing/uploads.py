"""Streamlit keeps uploads in memory while their tab is open, and limits only each file's size."""

from collections import Counter, defaultdict
from functools import partial

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit import runtime

from components.sharing.requests import refusal
from convscope.units import bytes_text


class Uploads:
    """Keeps what all of a visitor's tabs hold together within `limit` bytes."""

    def __init__(self, app: ASGIApp, limit: int) -> None:
        self._app, self._limit = app, limit
        self._sessions: defaultdict[str, set[str]] = defaultdict(set)
        self._arriving: Counter[str] = Counter()

    def by(self, visitor: str, session: str) -> ASGIApp:
        return partial(self._answer, visitor, session)

    async def _answer(
        self, visitor: str, session: str, scope: Scope, receive: Receive, send: Send
    ) -> None:
        if scope.get("method") != "PUT":
            return await self._app(scope, receive, send)
        length = Headers(scope=scope).get("content-length", "")
        size = int(length) if length.isdecimal() else self._limit
        if self._held(visitor) + self._arriving[visitor] + size > self._limit:
            reason = (
                f"Your uploads would pass your quota of {bytes_text(self._limit)} of memory. "
                "Reload the page, which frees those that are imported within two minutes."
            )
            return await refusal(scope, reason, 413)(scope, receive, send)
        self._arriving[visitor] += size
        try:
            return await self._app(scope, receive, send)
        finally:
            self._arriving[visitor] -= size
            self._sessions[visitor].add(session)

    def _held(self, visitor: str) -> int:
        if not self._sessions[visitor]:
            return 0
        stored = runtime.get_instance().uploaded_file_mgr.file_storage  # type: ignore[attr-defined]
        self._sessions[visitor] &= stored.keys()
        tabs = [list(stored.get(session, {}).values()) for session in self._sessions[visitor]]
        return sum(len(file.data) for files in tabs for file in files)
