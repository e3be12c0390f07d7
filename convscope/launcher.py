"""Starts the app's server."""

import os
import socket
from ipaddress import ip_address

from convscope.errors import InputError, first_line
from convscope.resources import APP_FOLDER


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def launch(host: str, port: int | None, browser: bool, ray: str | None) -> None:
    """Blocks until the server stops. Its other settings are in `.streamlit/config.toml`."""
    if not is_loopback(host):
        raise InputError(
            f"`{host}` is not a loopback address. The app has no access control, so it serves "
            "this machine only. To use it from another, forward the port with `ssh -L`."
        )
    flags = [f"--server.address={host}", f"--server.headless={not browser}"]
    if port is not None:
        _require_free(host, port)
        flags.append(f"--server.port={port}")
    if ray:
        os.environ["CONVSCOPE_RAY"] = ray
    from streamlit.web import cli

    cli.main(["run", str(APP_FOLDER / "app.py"), *flags], "streamlit", standalone_mode=False)


def _require_free(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        reason = os.strerror(error.errno or 0) if isinstance(error, OSError) else first_line(error)
        raise InputError(f"Port {port} cannot be used: {reason}. Choose another.") from None
