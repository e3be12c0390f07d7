"""The app's only uses of what Streamlit does not document. Each has a test of its own."""

from typing import Any

from streamlit import config, runtime
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager

# The server's routes, which the gate of a shared server tells apart.
CORE_ROUTES = "/_stcore/"
HEALTH_ROUTE = "/_stcore/health"
UPLOAD_ROUTE = "/_stcore/upload_file/"
# The other routes, such as the metrics, speak of the whole server.
ROUTES_A_PAGE_NEEDS = (
    HEALTH_ROUTE,
    UPLOAD_ROUTE,
    "/_stcore/stream",
    "/_stcore/host-config",
    "/_stcore/bidi-components/",
)


def set_server_option(name: str, value: Any) -> None:
    """Sets an option that `st.set_option` leaves to the configuration file."""
    config.set_option(name, value)


def uploaded_bytes(session: str) -> int:
    """Returns the size of the uploads that the server holds for one tab."""
    manager = runtime.get_instance().uploaded_file_mgr
    assert isinstance(manager, MemoryUploadedFileManager)
    return sum(len(file.data) for file in list(manager.file_storage.get(session, {}).values()))
