"""These fail when Streamlit changes something that `streamlit_internals` relies on."""

from types import SimpleNamespace

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.uploaded_file_manager import UploadedFileRec
from streamlit.web.server.starlette import starlette_routes, starlette_websocket

from components.common import streamlit_internals as internals


def test_the_routes_are_streamlits():
    constants = (*vars(starlette_routes).values(), *vars(starlette_websocket).values())
    routes = [f"/{value.lstrip('/')}" for value in constants if isinstance(value, str)]
    for route in internals.ROUTES_A_PAGE_NEEDS:
        assert any(known.startswith(route) for known in routes), route


def test_an_option_of_the_server_can_be_set():
    before = st.get_option("server.maxUploadSize")
    try:
        internals.set_server_option("server.maxUploadSize", before + 1)
        assert st.get_option("server.maxUploadSize") == before + 1
    finally:
        internals.set_server_option("server.maxUploadSize", before)


def test_uploads_are_counted_by_tab(monkeypatch):
    manager = MemoryUploadedFileManager(internals.UPLOAD_ROUTE)
    server = SimpleNamespace(uploaded_file_mgr=manager)
    monkeypatch.setattr(internals.runtime, "get_instance", lambda: server)
    for name in "ab":
        manager.add_file("tab", UploadedFileRec(name, name, "image/png", bytes(5)))
    assert (internals.uploaded_bytes("tab"), internals.uploaded_bytes("other")) == (10, 0)
