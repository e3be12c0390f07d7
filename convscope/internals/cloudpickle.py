"""cloudpickle's private names."""

from typing import Any

import cloudpickle
from cloudpickle.cloudpickle import _make_skeleton_class

TRACKING_ID = 4  # its place among the arguments of `_make_skeleton_class`


class CopyingPickler(cloudpickle.Pickler):
    """Its pickles load as new classes. cloudpickle's own would find the original class in the
    process that made them, and replace its methods."""

    def reducer_override(self, obj: Any) -> Any:
        reduced = super().reducer_override(obj)
        if not isinstance(reduced, tuple) or reduced[0] is not _make_skeleton_class:
            return reduced
        arguments = list(reduced[1])
        arguments[TRACKING_ID] = None
        return (reduced[0], tuple(arguments), *reduced[2:])
