"""The door of a shared server. Behind it, every request belongs to a known visitor."""

from starlette.requests import HTTPConnection, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from components.common.streamlit_internals import (
    CORE_ROUTES,
    HEALTH_ROUTE,
    ROUTES_A_PAGE_NEEDS,
    UPLOAD_ROUTE,
)
from components.sharing.requests import is_own_page, refusal
from components.sharing.sign_in import RECOVER, SignIn
from components.sharing.uploads import Uploads
from convscope.quota import Quota
from convscope.sharing.access import Access

# Streamlit makes this header a session's identity, and lets no other identity resume the session.
VISITOR_HEADER = "x-convscope-visitor"
FOREIGN = "This request is from another site's page, or a proxy has not passed on its Host header."


class Gate:
    """Nobody is the local user here, not even on loopback. `base` is the app's own path."""

    def __init__(self, app: ASGIApp, access: Access, quota: Quota, base: str = "") -> None:
        self.app = app
        self._access = access
        self._base = f"/{base.strip('/')}".rstrip("/")
        self._sign_in = SignIn(access)
        self._uploads = Uploads(app, quota.memory)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        token = HTTPConnection(scope).cookies.get(self._access.cookie_name)
        visitor = self._access.visitor_id(token)
        route = scope["path"].removeprefix(self._base)
        is_page = scope["type"] == "http" and CORE_ROUTES not in route
        answer: ASGIApp = self.app
        if not is_own_page(scope):
            answer = refusal(scope, FOREIGN)
        elif is_page and scope["method"] == "POST":
            answer = await self._sign_in.attempt(Request(scope, receive), token)
        elif is_page and scope["query_string"] == RECOVER.encode():
            answer = self._sign_in.page(status=200, recovering=True)
        elif not visitor and route != HEALTH_ROUTE:
            answer = self._sign_in.page() if is_page else refusal(scope, "Sign in first.")
        elif CORE_ROUTES in route and not route.startswith(ROUTES_A_PAGE_NEEDS):
            answer = refusal(scope, "Not found.", 404)
        elif visitor and route.startswith(UPLOAD_ROUTE):
            session = route.removeprefix(UPLOAD_ROUTE).partition("/")[0]
            answer = self._uploads.by(visitor, session)
        elif visitor and scope["type"] == "websocket":  # a tab is being opened
            self._access.note_activity(visitor)
        return await answer(_as_visitor(scope, visitor or ""), receive, send)


def _as_visitor(scope: Scope, visitor: str) -> Scope:
    """Names the visitor, and drops the address: Streamlit takes loopback for the developer."""
    name = VISITOR_HEADER.encode()
    others = [pair for pair in scope["headers"] if pair[0].lower() != name]
    return {**scope, "client": None, "headers": [*others, (name, visitor.encode())]}
