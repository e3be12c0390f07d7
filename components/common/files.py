"""Names for downloads."""

import re


def file_name(name: str, suffix: str) -> str:
    return (re.sub(r"[^\w-]+", "-", name).strip("-") or "convscope") + suffix
