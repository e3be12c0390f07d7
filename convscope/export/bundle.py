"""The Python file together with its weights."""

import re
from io import BytesIO
from zipfile import ZipFile

from convscope.export.python import python_source
from convscope.model import Model


def file_stem(name: str) -> str:
    """A name that every file system takes, and that Python can import."""
    stem = re.sub(r"\W+", "_", name).strip("_")[:60]
    return stem if stem.isidentifier() else f"network_{stem}".rstrip("_")


def python_bundle(model: Model) -> bytes:
    """A ZIP of the two files."""
    stem = file_stem(model.blueprint.name)
    content = BytesIO()
    with ZipFile(content, "w") as archive:
        archive.writestr(f"{stem}.py", python_source(model.blueprint))
        archive.writestr(f"{stem}.safetensors", model.weights())
    return content.getvalue()
