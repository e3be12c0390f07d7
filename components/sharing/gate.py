"""The door of a shared server. Behind it, every request belongs to a known visitor."""

from starlette.requests import HTTPConnection, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from components.sharing.requests import is_own_page, refusal
from components.sharing.sign_in import SignIn
from components.sharing.uploads import Uploads
from convscope.quota import Quota
from convscope.sharing.access import Access

# Streamlit makes this header a session's identity, and lets no other identity resume the session.
VISITOR_HEADER = "x-convscope-visitor"
CORE, HEALTH, UPLOAD = "/_stcore/", "/_stcore/health", "/_stcore/upload_file/"
# Its other routes, such as the metrics, speak of the whole server.
NEEDED = (HEALTH, UPLOAD, "/_stcore/stream", "/_stcore/host-config", "/_stcore/bidi-components/")
FOREIGN = "This request is from another site's page, or a proxy has not passed on its Host header."


class Gate:
    """Nobody is the local user here, not even on loopback. `base` is the app's own path."""

    def __init__(self, app: ASGIApp, access: Access, quota: Quota, base: str = "") -> None:
        self.app, self._access, self._base = app, access, f"/{base.strip('/')}".rstrip("/")
        self._sign_in, self._uploads = SignIn(access), Uploads(app, quota.memory)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        token = HTTPConnection(scope).cookies.get(self._access.cookie_name)
        visitor, route = self._access.visitor_id(token), scope["path"].removeprefix(self._base)
        is_page = scope["type"] == "http" and CORE not in route
        answer: ASGIApp = self.app
        if not is_own_page(scope):
            answer = refusal(scope, FOREIGN)
        elif is_page and scope["method"] == "POST":
            answer = await self._sign_in.attempt(Request(scope, receive), token)
        elif not visitor and route != HEALTH:
            answer = self._sign_in.page() if is_page else refusal(scope, "Sign in first.")
        elif CORE in route and not route.startswith(NEEDED):
            answer = refusal(scope, "Not found.", 404)
        elif visitor and route.startswith(UPLOAD):
            session = route.removeprefix(UPLOAD).partition("/")[0]
            answer = self._uploads.by(visitor, session)
        return await answer(_as_visitor(scope, visitor or ""), receive, send)


def _as_visitor(scope: Scope, visitor: str) -> Scope:
    """Without its address too, since Streamlit takes a client on loopback for the developer."""
    name = VISITOR_HEADER.encode()
    others = [pair for pair in scope["headers"] if pair[0].lower() != name]
    return {**scope, "client": None, "headers": [*others, (name, visitor.encode())]}
