"""The page that asks for the access code.

It is served under whatever address was asked for, and sends the browser back there, so a link
survives it.
"""

import html
import math
import time
from pathlib import Path
from string import Template
from urllib.parse import parse_qs, quote

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from components.sharing.requests import client_of
from convscope.errors import InputError
from convscope.resources import ASSETS
from convscope.sharing.access import Access

MOST_MISTAKES, WINDOW_SECONDS = 20, 60  # for one address, which a whole class may be behind
MAX_FORM_BYTES = 1000
COOKIE_SECONDS = 365 * 24 * 3600
PAGE = Template(Path(__file__).with_suffix(".html").read_text("utf-8"))
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
}


class SignIn:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._mistakes: dict[str, tuple[float, int]] = {}  # when the window ends, and how many

    def page(self, problem: str = "", status: int = 401) -> Response:
        text = PAGE.substitute(
            logo=(ASSETS / "logo.svg").read_text("utf-8"),
            icon=quote((ASSETS / "icon.svg").read_text("utf-8")),
            problem=html.escape(problem),
        )
        return HTMLResponse(text, status, HEADERS)

    async def attempt(self, request: Request, token: str | None) -> Response:
        typed, client, now = await _code_in(request), client_of(request.scope), time.monotonic()
        # Nothing is awaited from here on, so attempts that arrive together are all counted.
        self._mistakes = {who: count for who, count in self._mistakes.items() if count[0] > now}
        end, mistakes = self._mistakes.get(client, (now + WINDOW_SECONDS, 0))
        if mistakes >= MOST_MISTAKES:
            return self.page(f"Too many wrong codes. Try again in {math.ceil(end - now)} s.", 429)
        if not self._access.accepts(typed):
            self._mistakes[client] = end, mistakes + 1
            return self.page("That is not the code. Try again.")
        try:
            return self._welcome(request, self._access.admit(token))
        except InputError as error:
            return self.page(str(error), 503)
        except OSError:
            return self.page("The server's disk cannot be written to. Tell its owner.", 503)

    def _welcome(self, request: Request, token: str) -> Response:
        # A relative address cannot lead to another site, and works under a proxy's prefix.
        page = quote(request.scope["path"].rpartition("/")[2])
        query = quote(request.scope["query_string"], "&=%+")
        response = Response(None, 303, {"Location": f"./{page}?{query}".removesuffix("?")})
        secure = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
        response.set_cookie(
            self._access.cookie_name, token, COOKIE_SECONDS,
            secure=secure, httponly=True, samesite="lax",
        )  # fmt: skip
        return response


async def _code_in(request: Request) -> str:
    form = b""
    async for chunk in request.stream():
        if len(form := form + chunk) > MAX_FORM_BYTES:
            return ""
    return parse_qs(form.decode(errors="replace")).get("code", [""])[0]
