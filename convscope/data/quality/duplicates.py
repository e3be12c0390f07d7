"""Finds copies of an image, also resized, recompressed or brightened ones."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from convscope.data.objects import present

Images = np.ndarray | Sequence[np.ndarray]

SIDE = 16
COLOUR_SIDE = 4
ALIKE = 0.98
# Small images, such as digits, differ in few pixels, so they must agree more closely.
ALIKE_IF_SMALL = 0.997
SMALL_SIDE = 48
BRIGHTNESS_GAP = 48  # in grey levels
FLAT = 3
ORDERINGS = 12
WINDOW = 256
# More look-alikes than this, in number and as a share of all images, come from a fixed camera.
MOST_COPIES = 5
SCENERY_SHARE = 0.3
NEIGHBOURS = 12
BOX_SHIFT = 0.2  # of a box's side, by which its edges may move between neighbouring frames
BOX_SHIFT_PIXELS = 2
SCENE_SHARE = 0.45  # a longer scene could keep a split from being made, so it is cut
CUT_SHARE = 0.1


@dataclass(frozen=True)
class Likeness:
    groups: np.ndarray  # a number for each image, which its copies share
    across: np.ndarray  # two rows of neighbouring frames that a cut has parted

    def has_copy_among(self, others: np.ndarray) -> np.ndarray:
        """For each image, whether one of those that `others` marks is a copy of it."""
        found = np.isin(self.groups, self.groups[others])
        for one, other in (self.across, self.across[::-1]):
            found[one[others[other]]] = True
        return found


def digests(images: Images) -> np.ndarray:
    return np.array([hashlib.sha256(image.tobytes()).digest()[:12] for image in images])


def find_copies(
    images: Images,
    hashes: np.ndarray,
    regions: np.ndarray | None = None,
    objects: np.ndarray | None = None,
) -> Likeness:
    """Groups the images with their copies. The result never depends on their order.

    `regions` are the parts to compare, since like borders would make letterboxed images alike.
    """
    _, firsts, copy_of = np.unique(hashes, return_index=True, return_inverse=True)
    patterns, brightness = _signatures(images, firsts, regions)
    alike = ALIKE if min(images[0].shape[:2]) >= SMALL_SIDE else ALIKE_IF_SMALL
    groups = _look_alikes(patterns, brightness, alike)
    if objects is None:
        return Likeness(groups[copy_of], np.zeros((2, 0), int))
    # A fixed camera's pictures all look alike. They are copies only if their boxes agree too.
    count = len(firsts)
    sceneries = np.flatnonzero(np.bincount(groups) > max(MOST_COPIES, SCENERY_SHARE * count))
    pairs = [
        pair
        for scenery in sceneries
        for pair in _with_like_boxes(objects[firsts], np.flatnonzero(groups == scenery))
        if patterns[pair[0]] @ patterns[pair[1]] > alike
    ]
    links = np.array(pairs, int).reshape(-1, 2).T
    is_scenery = np.isin(groups, sceneries)
    groups = joined(np.where(is_scenery, count + np.arange(count), groups), links)
    groups = _with_long_scenes_cut(groups, links)
    return Likeness(groups[copy_of], firsts[links[:, np.not_equal(*groups[links])]])


def joined(groups: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Merges the groups of each pair of images. `links` has a column for each pair."""
    from scipy.sparse.csgraph import connected_components

    return connected_components(_graph(groups[links], groups.max() + 1), directed=False)[1][groups]


def _graph(links: np.ndarray, size: int) -> Any:
    from scipy.sparse import csr_array

    return csr_array((np.ones(links.shape[1], bool), tuple(links)), shape=(size, size))


def _look_alikes(patterns: np.ndarray, brightness: np.ndarray, alike: float) -> np.ndarray:
    """A group number for each pattern.

    Comparing all pairs would take quadratic time. Sorting by the signs of random projections puts
    similar images side by side, so each is compared only with its neighbours, in several orders.
    """
    count = len(patterns)
    random = np.random.default_rng(0)
    groups = np.arange(count)
    for _ in range(ORDERINGS if count > WINDOW else 1):
        signs = patterns @ random.standard_normal((patterns.shape[1], 32), np.float32) > 0
        order = np.argsort(signs @ 2 ** np.arange(32), kind="stable")
        pairs = []
        for start in range(0, max(1, count - WINDOW // 2), WINDOW // 2):
            near = order[start : start + WINDOW]
            window = patterns[near]
            found = near[np.array(np.divmod(np.flatnonzero(window @ window.T > alike), len(near)))]
            pairs.append(found[:, abs(np.subtract(*brightness[found])) < BRIGHTNESS_GAP])
        groups = joined(groups, np.concatenate(pairs, axis=1))
    return groups


def _with_like_boxes(objects: np.ndarray, rows: np.ndarray) -> Iterator[tuple[int, int]]:
    """The pairs among `rows` whose objects are of the same classes, in nearly the same places."""
    from scipy.spatial import KDTree

    boxes = [present(objects[row])[:, :5] for row in rows]
    centres = [own[:, 1:].mean(0) if len(own) else np.full(4, -1e4) for own in boxes]
    _, nearest = KDTree(centres).query(centres, min(NEIGHBOURS, len(rows)))
    for one, others in enumerate(nearest):
        for other in others:
            if one != other and _boxes_agree(boxes[one], boxes[other]):
                yield rows[one], rows[other]


def _boxes_agree(one: np.ndarray, other: np.ndarray) -> bool:
    if len(one) != len(other):
        return False
    slack = np.maximum(BOX_SHIFT * np.tile(one[:, 3:] - one[:, 1:3], 2), BOX_SHIFT_PIXELS)
    is_near = (abs(one[:, None, 1:] - other[:, 1:]) <= slack[:, None]).all(2)
    matches = is_near & (one[:, None, 0] == other[:, 0])
    return bool(matches.any(0).all() and matches.any(1).all())


def _with_long_scenes_cut(groups: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Cuts a chain of frames into stretches, if there is too little else to make the splits of."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    sizes = np.bincount(groups)
    long = sizes > max(MOST_COPIES, SCENE_SHARE * len(groups))
    if sizes[~long].sum() >= SCENERY_SHARE * len(groups):
        return groups
    # This order follows a chain from one end to the other.
    order = reverse_cuthill_mckee(_graph(links, len(groups)))
    frames = order[long[groups[order]]]
    cut = groups.copy()
    cut[frames] = len(sizes) + np.arange(len(frames)) // max(1, round(CUT_SHARE * len(frames)))
    return cut


def _signatures(
    images: Images, rows: np.ndarray, regions: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Thumbnails of unit length around their mean, so that a dot product is a correlation."""
    patterns = np.zeros((len(rows), SIDE**2 + 2 * COLOUR_SIDE**2), np.float32)
    for pattern, row in zip(patterns, rows, strict=True):
        left, top, right, bottom = (None,) * 4 if regions is None else regions[row]
        pixels = images[row][top:bottom, left:right]
        image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
        small = image.resize((SIDE, SIDE), Image.Resampling.BILINEAR).convert("YCbCr")
        pattern[: SIDE**2] = np.asarray(small)[..., 0].ravel()
        pattern[SIDE**2 :] = np.asarray(small.reduce(SIDE // COLOUR_SIDE))[..., 1:].ravel()
    grey, colour = patterns[:, : SIDE**2], patterns[:, SIDE**2 :]
    brightness = grey.mean(1)
    grey -= brightness[:, None]
    colour -= 128
    # An image without a pattern is like no other, unless it is an exact copy.
    length = np.where(grey.std(1) < FLAT, np.inf, np.linalg.norm(patterns, axis=1))
    patterns /= length[:, None]
    return patterns, brightness
