"""What a request's headers say about where it comes from."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Scope
from starlette.websockets import WebSocketClose

from convscope.launcher import is_loopback

PROXY_HEADERS = (
    "forwarded",
    "x-forwarded",
    "x-real-ip",
    "via",
    "x-client-ip",
    "true-client-ip",
    "cf-connecting-ip",
)


def client_of(scope: Scope) -> str:
    return (scope.get("client") or ("",))[0]


def is_local(scope: Scope) -> bool:
    """Whether a request comes from this machine's own browser, through no proxy."""
    # Uvicorn may have taken the client from X-Forwarded-For, but it leaves that header in.
    headers = Headers(scope=scope)
    if any(name.replace("_", "-").startswith(PROXY_HEADERS) for name in headers):
        return False
    try:
        host = urlsplit("//" + headers.get("host", "")).hostname or ""
    except ValueError:
        return False
    return is_loopback(client_of(scope)) and is_loopback(host) and is_own_page(scope)


def is_own_page(scope: Scope) -> bool:
    """False where another site's page sent the request, or a proxy has changed the host's name."""
    headers = Headers(scope=scope)
    origin = headers.get("origin")
    return origin is None or origin.partition("://")[2] == headers.get("host")


def refusal(scope: Scope, reason: str, status: int = 403) -> ASGIApp:
    return PlainTextResponse(reason, status) if scope["type"] == "http" else WebSocketClose()
