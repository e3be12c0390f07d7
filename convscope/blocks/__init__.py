"""The blocks that networks are made of. Every module in this folder registers its own."""

import importlib
import pkgutil

from convscope.blocks.catalogue import CATALOGUE, Entry, Family

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["CATALOGUE", "Entry", "Family"]
