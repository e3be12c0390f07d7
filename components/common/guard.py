"""Decides who gets in, however the server was started."""

import streamlit as st
from starlette.types import ASGIApp, Receive, Scope, Send

from components.sharing import mode
from components.sharing.gate import Gate
from components.sharing.requests import is_local, refusal

ONLY_HERE = "This Convscope serves its own machine only. To serve others, start it with --shared."


def guard(app: ASGIApp) -> ASGIApp:
    if quota := mode.quota():
        return Gate(app, mode.access(), quota, st.get_option("server.baseUrlPath"))
    return LoopbackOnly(app)


class LoopbackOnly:
    """Refuses other machines, proxies, and web pages that point a name of their own at this one."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        allowed = scope["type"] == "lifespan" or is_local(scope)
        await (self.app if allowed else refusal(scope, ONLY_HERE))(scope, receive, send)
