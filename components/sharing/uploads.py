"""Limits a visitor's uploads. Streamlit holds them in memory, and limits only each one's size."""

from collections import Counter, defaultdict
from functools import partial

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from components.common.streamlit_internals import uploaded_bytes
from components.sharing.requests import refusal
from convscope.units import bytes_text


class Uploads:
    """Keeps what all of a visitor's tabs hold together within `limit` bytes."""

    def __init__(self, app: ASGIApp, limit: int) -> None:
        self._app = app
        self._limit = limit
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
        sizes = {session: uploaded_bytes(session) for session in self._sessions[visitor]}
        self._sessions[visitor] = {session for session, size in sizes.items() if size}
        return sum(sizes.values())
