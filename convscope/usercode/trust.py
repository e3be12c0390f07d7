"""Code that comes from elsewhere runs only once its receiver has read it and said so."""

import re

from convscope.errors import InputError
from convscope.usercode import Files


class UntrustedCodeError(InputError):
    """The message shows the code. The app shows `files`, and asks in its own way."""

    def __init__(self, what: str, files: Files) -> None:
        super().__init__(
            f"{what} carries this Python code:\n\n{listing(files)}\n\nNone of it has run. It could "
            "do anything that you can on this machine. If you trust it, give `--trust-code`, or "
            "`trust_code=True` in Python."
        )
        self.files = files


def require_trust(what: str, files: Files, *, trusted: bool, allowed: bool) -> None:
    """Refuses code without consent. Where it is not `allowed`, consent makes no difference."""
    if files and not allowed:
        raise code_refusal(what)
    if files and not trusted:
        raise UntrustedCodeError(what, files)


def code_refusal(what: str) -> InputError:
    return InputError(
        f"{what} holds Python code, which a shared server never runs for a visitor. Export the "
        "model as ONNX and add that, or use Convscope on your own machine."
    )


def listing(files: Files) -> str:
    return "\n\n".join(
        visible(f"# --- {path} ---\n{text.rstrip()}") for path, text in files.items()
    )


def visible(text: str) -> str:
    """Undoes the ways in which code could hide from its reader: escapes, and pages of nothing."""
    text = re.sub(r"\n(?:[ \t]*\n){3,}", "\n\n\n", text.strip("\n"))
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)
