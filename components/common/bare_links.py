"""Sends a link that holds a network, and names no page, to Build."""

import streamlit as st
from starlette.datastructures import QueryParams
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

PARAMETER = "network"  # as in `architecture.links`, which cannot be imported without PyTorch


class BareLinks:
    """A redirect, unlike a switch of page, leaves nothing in the history for Back to open again."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._root = f"/{st.get_option('server.baseUrlPath').strip('/')}/".replace("//", "/")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope["type"] == "http" and scope["path"] == self._root:
            query = QueryParams(scope["query_string"])
            if PARAMETER in query:
                answer = RedirectResponse(f"build?{query}")
        await answer(scope, receive, send)
