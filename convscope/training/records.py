"""What training reports."""

from convscope.validation import Frozen


class Point(Frozen):
    """One point of the curves. Training figures are means since the point before."""

    progress: float
    epoch: float
    seconds: float
    loss: float
    accuracy: float
    val_loss: float | None = None
    val_accuracy: float | None = None


class Setup(Frozen):
    """With the seed and the recipe, these decide the result."""

    precision: str
    threads: int
    device: str
    versions: dict[str, str]
