"""Keeps the server to this machine, however it was started."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from convscope.launcher import is_loopback


class LoopbackOnly:
    """Refuses other machines, and web pages that point a name of their own at this one."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer: ASGIApp = self.app
        if scope["type"] != "lifespan" and not _is_local(scope):
            refusal = PlainTextResponse("Convscope serves this machine only.", 403)
            answer = refusal if scope["type"] == "http" else WebSocketClose()
        await answer(scope, receive, send)


def _is_local(scope: Scope) -> bool:
    client, _ = scope.get("client") or ("", 0)
    host = urlsplit("//" + Headers(scope=scope).get("host", "")).hostname or ""
    return is_loopback(client) and is_loopback(host)
