"""Finds a network's tensors in a checkpoint, under whatever prefix they were saved."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import nn

from convscope.adding.checkpoints import Saved, State, reading
from convscope.errors import InputError
from convscope.units import shape_text

WRAPPERS = re.compile(r"(?<![^.])(module|_orig_mod)\.")  # of DataParallel and `torch.compile`
OPTIONAL = re.compile(r"num_batches_tracked$")
# Left by losses, metrics, profilers and training-only heads, none of which predicts.
HARMLESS = re.compile(
    r"(^|\.)(\w*criterion|\w*loss\w*|\w*metric\w*|aux\d|AuxLogits)\.|"
    r"(total_ops|total_params|n_averaged|num_batches_tracked)$"
)
MOST_NAMED = 5


@dataclass(frozen=True)
class Match:
    place: str  # of the dictionary in the file, and the prefix in it
    found: dict[str, Saved]  # by the network's names
    unused: dict[str, Saved]  # under the same prefix
    beside: tuple[str, ...] = ()  # under other prefixes

    def with_head(self, head: str) -> "Match":
        """Takes in a last layer that was wrapped for fine-tuning, as `fc.1` is for `fc`."""
        wrapped = [key for key in self.unused if key.startswith(f"{head}.")]
        renamed = {f"{head}.{key.rpartition('.')[2]}": self.unused[key] for key in wrapped}
        if len(renamed) != len(wrapped) or renamed.keys() & self.found.keys():
            return self
        unused = {key: saved for key, saved in self.unused.items() if key not in wrapped}
        return Match(self.place, self.found | renamed, unused, self.beside)


def best_matches(network: nn.Module, states: dict[str, State]) -> list[Match]:
    """The sets of tensors that fit best. Plain weights come before their moving average."""
    shapes = {key: tuple(tensor.shape) for key, tensor in network.state_dict().items()}
    matches = [m for place, state in states.items() for m in _matches(shapes, place, state)]

    def fit(match: Match) -> tuple[int, int]:
        alike = sum(saved.shape == shapes[key] for key, saved in match.found.items())
        return len(match.found) + alike, -len(match.unused)

    best = max(map(fit, matches))
    tied = (match for match in matches if fit(match) == best)
    return sorted(tied, key=lambda match: "ema" in match.place.lower())


def load(network: nn.Module, match: Match, file: str) -> None:
    """Fills in every tensor of the network, or says which ones do not fit."""
    own = network.state_dict(keep_vars=True)
    filled = {id(own[key]) for key in match.found}  # a tied weight may be saved only once
    missing = [key for key in own if id(own[key]) not in filled and not OPTIONAL.search(key)]
    unused = [key for key in match.unused if not HARMLESS.search(key)]
    misshapen = [
        f"`{key}` ({_size(saved.shape)} in the file, {_size(own[key].shape)} in the network)"
        for key, saved in match.found.items()
        if saved.shape != own[key].shape
    ]
    faults = {
        "The file lacks": names(missing),
        "The network has no": names(unused),
        "The shapes differ at": _some(misshapen),
    }
    if missing or unused or misshapen:
        details = " ".join(f"{start} {listed}." for start, listed in faults.items() if listed)
        raise InputError(
            f"`{file}` does not fit the network. {details} Build the network as it was when the "
            "file was saved: check its name and its arguments."
        )
    with reading(file), torch.no_grad():
        for key, saved in match.found.items():
            own[key].copy_(saved.read())
    if broken := [key for key in match.found if own[key].isnan().any()]:
        raise InputError(
            f"`{file}` has values that are not numbers in {names(broken)}, as after training has "
            "diverged. Use an earlier checkpoint."
        )


def names(keys: Iterable[str]) -> str:
    return _some([f"`{key[:120]}`" for key in keys])


def _matches(shapes: dict[str, tuple[int, ...]], place: str, state: State) -> list[Match]:
    """One match for each likely prefix, such as Lightning's `model.`, on either side."""
    plain = {WRAPPERS.sub("", key): saved for key, saved in state.items()}
    own = {WRAPPERS.sub("", key): key for key in shapes}
    changes = [("", ""), *((prefix, "") for prefix in _prefixes(plain, own))]
    changes += [("", prefix) for prefix in _prefixes(own, plain)]
    matches = []
    for removed, added in changes:
        inside = {
            added + k.removeprefix(removed): v for k, v in plain.items() if k.startswith(removed)
        }
        match = Match(
            ".".join(filter(None, [place, removed.rstrip(".")])),
            found={own[key]: saved for key, saved in inside.items() if key in own},
            unused={key: saved for key, saved in inside.items() if key not in own},
            beside=tuple(k for k in plain if not k.startswith(removed) and not HARMLESS.search(k)),
        )
        matches.append(match)
    return matches


def _prefixes(longer: Iterable[str], shorter: Iterable[str]) -> list[str]:
    """The prefixes whose removal turns the most of the longer names into shorter ones."""
    known = set(shorter)
    ends = ((key, dot.end()) for key in longer for dot in re.finditer(r"\.", key))
    counts = Counter(key[:end] for key, end in ends if key[end:] in known)
    return [prefix for prefix, _ in counts.most_common(4)]


def _size(shape: tuple[int, ...]) -> str:
    return shape_text(shape) or "one number"


def _some(items: list[str]) -> str:
    more = f" and {len(items) - MOST_NAMED:,} more" if len(items) > MOST_NAMED else ""
    return ", ".join(items[:MOST_NAMED]) + more
