"""A box and a class for each object in an image."""

from convscope.tasks import Metric, TaskInfo

INFO = TaskInfo(
    noun="detector",
    metrics=(
        Metric("map50", "mAP50"),
        Metric("map75", "mAP75"),
        Metric("map50_95", "mAP50:95"),
        Metric("precision", "Precision", ranks=False),
        Metric("recall", "Recall", ranks=False),
    ),
    training_metric="IoU of the assigned boxes",
    starter="tiny-pdnet",
    usual_data="shapes-boxes",
    unsupported=("mixup", "cutmix", "policy", "loss"),
    unused=("smoothing", "branch_loss"),
)
