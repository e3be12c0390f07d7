"""The page that asks for the access code.

It is served under whatever address was asked for, and sends the browser back there, so a link
survives it.
"""

import asyncio
import html
from pathlib import Path
from string import Template
from urllib.parse import parse_qsl, quote

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from convscope.errors import InputError
from convscope.resources import ASSETS
from convscope.sharing.access import Access, WrongCodeError

# At 100 wrong codes a second, half of all codes would take 90,000 years.
PAUSE_SECONDS = 0.01
RECOVER = "recover"  # the query that shows the page to a browser that has signed in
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
    """Codes are checked one at a time, with a pause after each wrong one.

    That bounds guessing from any number of addresses, and never refuses the right code.
    """

    def __init__(self, access: Access) -> None:
        self._access = access
        self._turn = asyncio.Lock()

    def page(self, problem: str = "", status: int = 401, *, recovering: bool = False) -> Response:
        text = PAGE.substitute(
            logo=(ASSETS / "logo.svg").read_text("utf-8"),
            icon=quote((ASSETS / "icon.svg").read_text("utf-8")),
            problem=html.escape(problem),
            open="open" if recovering else "",
        )
        return HTMLResponse(text, status, HEADERS)

    async def attempt(self, request: Request, token: str | None) -> Response:
        code, recovery_code = await _codes_in(request)
        async with self._turn:
            if await request.is_disconnected():  # or abandoned guesses would pile up
                return self.page()
            try:
                return self._welcome(request, self._access.sign_in(code, token, recovery_code))
            except WrongCodeError as error:
                await asyncio.sleep(PAUSE_SECONDS)
                return self.page(str(error), recovering=bool(recovery_code))
            except OSError:
                return self.page("The server's disk cannot be written to. Tell its owner.", 503)
            except InputError as error:
                return self.page(str(error), 503)

    def _welcome(self, request: Request, token: str) -> Response:
        # A relative address cannot lead to another site, and works under a proxy's prefix.
        page = quote(request.scope["path"].rpartition("/")[2])
        query = quote(request.scope["query_string"], "&=%+")
        location = f"./{page}" if query in ("", RECOVER) else f"./{page}?{query}"
        response = Response(None, 303, {"Location": location})
        response.set_cookie(
            self._access.cookie_name,
            token,
            COOKIE_SECONDS,
            secure="https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto")),
            httponly=True,
            samesite="lax",
        )
        return response


async def _codes_in(request: Request) -> tuple[str, str]:
    """Returns the access code and the recovery code that the form holds."""
    form = b""
    async for chunk in request.stream():
        form += chunk
        if len(form) > MAX_FORM_BYTES:
            return "", ""
    fields = dict(parse_qsl(form.decode(errors="replace")))
    return fields.get("code", ""), fields.get("recovery", "").strip()
