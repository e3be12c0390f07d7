"""The user's blocks as they are now, and why one may be missing."""

import re

from convscope.blocks.catalogue import SCRIPTED, Entry
from convscope.blocks.own.folder import current_folder
from convscope.blocks.own.scripted import as_carried


def user_blocks() -> dict[str, Entry]:
    """Those of the folder, and those that a script has registered, which win."""
    entries = current_folder().entries | {name: as_carried(live) for name, live in SCRIPTED.items()}
    return {name: entry for name, entry in entries.items() if isinstance(entry, Entry)}


def why_missing(name: str) -> str | None:
    """The problem of this scripted block, or of the broken file that names it, if there is one."""
    scripted = as_carried(SCRIPTED[name]) if name in SCRIPTED else None
    if isinstance(scripted, str):
        return scripted
    quoted = re.compile(f"[\"']{re.escape(name)}[\"']")
    return next((p.message for p in current_folder().problems if quoted.search(p.text)), None)
