"""The user's blocks as they are now, and why one may be missing."""

import re

from convscope.blocks.catalogue import SCRIPTED, Entry
from convscope.blocks.own.folder import current_folder
from convscope.blocks.own.scripted import as_carried


def user_blocks() -> dict[str, Entry]:
    """Those of the folder, and those that a script has registered, which win."""
    scripted = {name: as_carried(entry) for name, entry in SCRIPTED.items()}
    return current_folder().entries | scripted


def why_missing(name: str) -> str | None:
    """The problem of the broken file that names this block, if there is one."""
    quoted = re.compile(f"[\"']{re.escape(name)}[\"']")
    return next((p.message for p in current_folder().problems if quoted.search(p.text)), None)
