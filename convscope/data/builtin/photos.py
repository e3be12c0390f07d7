"""The photos that ship."""

from pathlib import Path

from convscope.resources import ASSETS


def sample_photos() -> dict[str, Path]:
    return {path.stem: path for path in sorted((ASSETS / "photos").glob("*.jpg"))}
