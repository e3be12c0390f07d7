"""A network and a page as a web address, which needs nothing from the server that made it.

The address is `SERVER/PAGE?network=1.PAYLOAD`: the format's number, and then the network's YAML,
compressed by zlib, whose checksum finds damage, in URL-safe Base64.
"""

import base64
import re
import zlib
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

from convscope.architecture.schema import Architecture
from convscope.architecture.yaml_format import from_yaml, to_yaml
from convscope.architecture.yaml_reader import MAX_BYTES
from convscope.errors import InputError, suggestion
from convscope.resources import APP_FOLDER

FORMAT = 1
PARAMETER = "network"
FIRST_PAGE = "build"
LOCAL_SERVER = "http://localhost:8501"
MAX_CHARACTERS = 7000  # proxies refuse a request line of 8 kB
ASK_FOR_THE_FILE = "Pass the network on as a YAML file instead."
DAMAGED = "The link is damaged, or was cut short. Ask for it again, and copy all of it."


@dataclass(frozen=True)
class Link:
    network: Architecture
    page: str = FIRST_PAGE

    def address(self, server: str = LOCAL_SERVER) -> str:
        if self.page not in pages():
            raise InputError(f"There is no page `{self.page}`.{suggestion(self.page, pages())}")
        if not re.fullmatch(r"https?://[^\s/?#]+[^\s?#]*", server):
            raise InputError(f"A server's address is like {LOCAL_SERVER}, not `{server}`.")
        path = "" if self.page == FIRST_PAGE else self.page
        return f"{server.rstrip('/')}/{path}?{PARAMETER}={pack(self.network)}"


def pages() -> list[str]:
    return sorted(path.stem for path in (APP_FOLDER / "pages").glob("[!_]*.py"))


def is_link(text: str) -> bool:
    return text.strip().lower().startswith(("http://", "https://"))


def read_link(address: str) -> Link:
    """Reads a link without fetching it. An unknown page becomes the first page."""
    try:
        parts = urlsplit(address.strip())
    except ValueError:
        raise InputError(DAMAGED) from None
    payloads = parse_qs(parts.query).get(PARAMETER)
    if not payloads:
        raise InputError("That link holds no network. Make one with Share, or `convscope link`.")
    page = parts.path.rstrip("/").rpartition("/")[2]
    return Link(unpack(payloads[-1]), page if page in pages() else FIRST_PAGE)


def pack(network: Architecture) -> str:
    text = to_yaml(network).encode()
    payload = f"{FORMAT}.{base64.urlsafe_b64encode(zlib.compress(text, 9)).decode().rstrip('=')}"
    if len(payload) > MAX_CHARACTERS or len(text) > MAX_BYTES:
        raise InputError(f"`{network.name}` is too large for a link. {ASK_FOR_THE_FILE}")
    return payload


def unpack(payload: str) -> Architecture:
    if len(payload) > MAX_CHARACTERS:
        raise InputError(
            f"The link is longer than the limit of {MAX_CHARACTERS:,} characters. "
            f"{ASK_FOR_THE_FILE}"
        )
    # Mail programs fold long lines, and take a sentence's last mark into the link.
    found = re.fullmatch(r"(\d{1,9})\.([\w-]+)[=.,;:!)>]*", "".join(payload.split()), re.ASCII)
    if not found:
        raise InputError(DAMAGED)
    if int(found[1]) != FORMAT:
        raise InputError(f"This Convscope reads links of format {FORMAT}, not {found[1]}. Upgrade.")
    text = _inflate(found[2])
    try:
        return from_yaml(text)
    except InputError as error:
        raise InputError(f"The network in the link cannot be opened. {error}") from None


def _inflate(letters: str) -> bytes:
    inflater = zlib.decompressobj()
    try:
        text = inflater.decompress(base64.urlsafe_b64decode(letters + "=="), MAX_BYTES + 1)
    except (ValueError, zlib.error):
        raise InputError(DAMAGED) from None
    if len(text) > MAX_BYTES:
        raise InputError(f"The link unpacks to more than the limit of {MAX_BYTES // 1000} kB.")
    if not inflater.eof:
        raise InputError(DAMAGED)
    return text
