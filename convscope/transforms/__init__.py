"""What was done to a source after it was built, as plain data that is replayed on it."""

from convscope.transforms.records import (
    MAX_TRANSFORMS,
    Quantisation,
    Record,
    Reshaping,
    Sparsity,
    Transform,
)

__all__ = ["MAX_TRANSFORMS", "Quantisation", "Record", "Reshaping", "Sparsity", "Transform"]
