"""When a trial is too poor to be worth finishing."""

from collections.abc import Sequence
from statistics import fmean, median

from convscope.search.networks.record import Look, Trial
from convscope.training.records import Point

MOMENTS = (0.375, 0.625)  # of a trial; the loop validates at each eighth
WINDOW = 0.125
FEWEST_PEERS = 3
PEER_MACS = 1.5  # dearer trials are no peers, or the front would lose its cheap end


def looks_at(curve: Sequence[Point]) -> tuple[Look, ...]:
    """One for each moment that the curve has passed."""
    looks = []
    for moment in MOMENTS:
        for point in curve:
            if moment <= point.progress < 1 and point.val_accuracy is not None:
                recent = (p.accuracy for p in curve if 0 <= point.progress - p.progress < WINDOW)
                looks.append(Look(training=fmean(recent), validation=point.val_accuracy))
                break
    return tuple(looks)


def is_poor(trial: Trial, earlier: Sequence[Trial], tolerance: float = 0) -> bool:
    """Whether its latest look is below its peers' median, by more than the share `tolerance`.

    At a high learning rate validation accuracy swings by points, and training accuracy alone
    would punish regularisation. So both must be low.
    """
    count = len(trial.looks)
    peers = [
        other.looks[count - 1]
        for other in earlier
        if 0 < count <= len(other.looks) and other.macs <= PEER_MACS * trial.macs
    ]
    return len(peers) >= FEWEST_PEERS and all(
        getattr(trial.looks[-1], key) < (1 - tolerance) * median(getattr(p, key) for p in peers)
        for key in Look.model_fields
    )
