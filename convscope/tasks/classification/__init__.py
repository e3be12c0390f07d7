"""One class for each image."""

from convscope.tasks import Metric, TaskInfo

INFO = TaskInfo(
    noun="classifier",
    metrics=(Metric("accuracy", "accuracy"),),
    training_metric="accuracy",
    starter="tiny-pdconv",
    usual_data="fashion-mini",
    unsupported=("mosaic",),
)
