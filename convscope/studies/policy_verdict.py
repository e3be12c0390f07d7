"""Whether a policy search's controller did better than chance."""

from convscope.search.augmentation.record import Record
from convscope.studies.statistics import (
    Sample,
    fewest_images,
    gap_text,
    outcome_of,
    score_difference,
)


def controller_verdict(record: Record) -> str:
    """Compares the later half of the controller's children with as many random ones.

    The controller begins at chance, and the best child of either is mostly a matter of luck. All
    children are scored on the same images, which the controller may come to suit by chance.
    """
    count = len(record.of("random"))
    images = record.validation_images or fewest_images([100 * c.accuracy for c in record.children])
    ppo, random = (
        [100 * accuracy for accuracy in record.accuracies(strategy)[count // 2 : count]]
        for strategy in ("ppo", "random")
    )
    gap, margin = (
        score_difference(Sample(ppo, images), Sample(random, images)) if ppo else (0, None)
    )
    if margin is None:
        return "There are too few children yet to compare the controller with random search."
    outcome = outcome_of(gap, margin)
    standing = f"{outcome} of" if outcome == "within noise" else f"{outcome} than"
    return (
        f"Over the last {len(ppo)} children of each, the controller is {standing} random search: "
        f"{gap_text(gap, margin)}."
    )
