"""Networks whose prediction is a sum of branches, each of which can predict alone."""

from collections.abc import Sequence
from itertools import combinations

from convscope.architecture.fitting import Fit, feeding, fit
from convscope.architecture.schema import Architecture

MOST_FOR_EVERY_SUBSET = 5


def separable_branches(net: Architecture) -> tuple[str, ...]:
    """The layers whose class scores are summed into the prediction, if there are any.

    They may share earlier layers, but none may read another.
    """
    fitted = fit(net).require()
    ends = _summands(fitted, net.heads[0].layer)
    scoring = {step.id for step in fitted.steps if step.out_shapes == ((net.classes,),)}
    if not 2 <= len(ends) == len(scoring.intersection(ends)):
        return ()
    read = {step.id for end in ends for step in feeding(fitted.steps, [end])[:-1]}
    return () if read.intersection(ends) else tuple(sorted(ends, key=net.index))


def proper_subsets(net: Architecture) -> list[tuple[str, ...]]:
    """Each choice of branches but all of them. Of very many: each alone, and the cheapest few."""
    ends = separable_branches(net)
    if len(ends) <= MOST_FOR_EVERY_SUBSET:
        return [some for count in range(1, len(ends)) for some in combinations(ends, count)]
    by_cost = sorted(ends, key=lambda end: sum(s.macs for s in feeding(fit(net).steps, [end])))
    cheapest = (tuple(sorted(by_cost[:count], key=net.index)) for count in range(2, len(ends)))
    return [*combinations(ends, 1), *cheapest]


def keep_branches(net: Architecture, ends: Sequence[str]) -> Architecture:
    """The network of these branches alone. Its layers keep their ids, and so find their weights."""
    # Whatever a kept layer reads is kept too, so `previous` still means the same layer.
    layers = [step.layer.as_data() for step in feeding(fit(net).steps, ends)]
    outputs = []
    if len(ends) > 1:
        whole = net.heads[0]
        layers.append({"block": "add", "from": list(ends), "id": whole.layer})
        outputs = [whole, *(head for head in net.heads[1:] if head.layer in ends)]
    return net.replace(
        name=with_branches(net.name, ends), about="", year=None, layers=layers, outputs=outputs
    )


def with_branches(name: str, ends: Sequence[str]) -> str:
    return f"{name[:45]} {'+'.join(ends)}"[:80]


def _summands(fitted: Fit, link: str) -> list[str]:
    step = next((step for step in fitted.steps if step.id == link), None)
    if step is None or step.entry.name != "add":
        return [link]
    return [end for source in step.sources for end in _summands(fitted, source)]
