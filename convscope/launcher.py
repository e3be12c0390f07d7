"""Starts the app's server."""

import json
import os
import socket
from dataclasses import asdict
from ipaddress import ip_address

import psutil

from convscope.errors import InputError, first_line
from convscope.quota import Quota
from convscope.resources import APP_FOLDER

SHARED = "CONVSCOPE_SHARED"  # holds the quota, as JSON
EVERYWHERE = ("0.0.0.0", "::")


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def launch(
    host: str, port: int | None, browser: bool, ray: str | None, quota: Quota | None = None
) -> None:
    """Blocks until the server stops. Its other settings are in `.streamlit/config.toml`.

    It is shared if it is given a quota, or if `host` is not a loopback address.
    """
    if not host:
        raise InputError("The host is empty. Give an address, such as 0.0.0.0 for all of them.")
    _require_free(host, port or 0)
    flags = [f"--server.address={host}", f"--server.headless={not browser}"]
    if port is not None:
        flags.append(f"--server.port={port}")
    if ray:
        os.environ["CONVSCOPE_RAY"] = ray
    if quota:
        os.environ[SHARED] = json.dumps(asdict(quota))
    if shared_quota(host):
        # We print the addresses ourselves. Streamlit would ask an outside service for one.
        flags.append("--logger.hideWelcomeMessage=true")
    from streamlit.web import cli

    cli.main(["run", str(APP_FOLDER / "app.py"), *flags], "streamlit", standalone_mode=False)


def shared_quota(host: str | None) -> Quota | None:
    """What each visitor gets on a server that listens on `host`, or None if it is not shared."""
    if given := os.environ.get(SHARED):
        try:
            return Quota(**json.loads(given))
        except (TypeError, json.JSONDecodeError):
            raise InputError(f"Unset {SHARED}, and start with `--shared`.") from None
    return Quota() if host and not is_loopback(host) else None


def hosts_for_others(host: str) -> list[str]:
    """The names under which a server that listens on `host` is reached, as URLs write them."""
    if host not in EVERYWHERE:
        return [f"[{host}]" if ":" in host else host]
    cards = psutil.net_if_addrs().values()
    own = (one.address for card in cards for one in card if one.family == socket.AF_INET)
    reachable = [one for one in own if not is_loopback(one) and not ip_address(one).is_link_local]
    return reachable or ["localhost"]


def _require_free(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError, TypeError) as error:
        code = getattr(error, "errno", None) or 0
        reason = os.strerror(code) if code > 0 else first_line(error)
        what = f"Port {port} of `{host}`" if port else f"The address `{host}`"
        raise InputError(f"{what} cannot be used: {reason}. Choose another.") from None
