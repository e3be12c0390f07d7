"""Whether a policy search's controller did better than chance."""

from convscope.search.augmentation.record import Record
from convscope.studies.statistics import difference


def controller_verdict(record: Record) -> str:
    """It compares the later half of the controller's children with as many random ones.

    The controller begins at chance, and the best child of either is mostly a matter of luck.
    """
    count = len(record.of("random"))
    ppo, random = (
        [100 * accuracy for accuracy in record.accuracies(strategy)[count // 2 : count]]
        for strategy in ("ppo", "random")
    )
    gap, margin = difference(ppo, random) if ppo else (0, None)
    if margin is None:
        return "There are too few children yet to compare the controller with random search."
    outcome = (
        "within noise of" if abs(gap) <= margin else "better than" if gap > 0 else "worse than"
    )
    return (
        f"Over the last {len(ppo)} children of each, the controller is {outcome} random search: "
        f"{gap:+.1f} points, with a 95 % interval from {gap - margin:+.1f} to {gap + margin:+.1f}."
    )
