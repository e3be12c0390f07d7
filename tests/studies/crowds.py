"""Comparisons whose points crowd each other, and what must hold of their names."""

import numpy as np

from convscope.studies.comparison import Entry
from convscope.workspace.run import new_id
from convscope.workspace.runs import shipped_runs

# The number of networks, and the spread of their costs and of their scores.
CROWDS = {"twins": (4, 0.002, 0.0005), "ablation": (11, 0.1, 0.012), "zoo": (24, 1, 0.05)}


def crowd(kind, seed):
    count, cost_spread, score_spread = CROWDS[kind]
    random = np.random.default_rng(seed)
    base = shipped_runs()["tiny-plain@cifar10"]
    entries = []
    for number in range(count):
        name = f"{random.choice(['net', 'tiny-residual pdconv@2,3', 'WIDE MMM'])} {number}"
        macs = round(1e6 * np.exp(cost_spread * random.standard_normal()))
        score = 0.7 + score_spread * random.standard_normal()
        own = {"name": name, "macs": macs, "structure": name, "shipped": False}
        runs = tuple(
            base.model_copy(update=own | {"id": new_id(), "seed": seed, "test_accuracy": value})
            for seed, value in enumerate(score + 0.003 * random.standard_normal(3))
        )
        entries.append(Entry(name, "conditions", runs))
    return entries


def assert_legible(points, boxes, leaders, standoff=0.1):
    """`points` and `boxes` (left, low, right, high) are by name. A leader starts at its point."""

    def distance(point, box):
        return np.linalg.norm(point - np.clip(point, box[:2], box[2:]))

    for name, box in boxes.items():
        # A name may be cut short, but it keeps the number at its end.
        by_number = {text.split()[-1]: np.array(point) for text, point in points.items()}
        own = by_number.pop(name.split()[-1])
        others = by_number.values()
        assert min(distance(point, box) for point in others) > 16, f"{name} is beside another"
        led = any(
            np.linalg.norm(start - own) < standoff and distance(end, box) < 4
            for start, end in leaders
        )
        assert led or distance(own, box) < 20, f"{name} is not joined to its point"
        for other, (left, low, right, high) in boxes.items():
            apart = right < box[0] or left > box[2] or high < box[1] or low > box[3]
            assert apart or other == name, f"{name} overprints {other}"
