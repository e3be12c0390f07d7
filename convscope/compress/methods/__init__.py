"""The compression methods. Every module in this folder registers its own."""

import importlib
import pkgutil

from convscope.compress.method import REGISTERED, Method
from convscope.transforms import Record

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

METHODS = sorted(REGISTERED, key=lambda method: method.order)


def method_of(transform: Record) -> type[Method]:
    return {method.record: method for method in METHODS}[type(transform)]
