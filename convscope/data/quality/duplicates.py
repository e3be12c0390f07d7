"""Finds copies of an image, also resized, recompressed or brightened ones."""

import hashlib
from collections.abc import Sequence

import numpy as np
from PIL import Image

Images = np.ndarray | Sequence[np.ndarray]

SIDE, COLOUR_SIDE = 16, 4
# Small images, such as digits, differ in few pixels, so they must agree more closely.
ALIKE, ALIKE_IF_SMALL, SMALL_SIDE = 0.98, 0.997, 48
BRIGHTNESS_GAP, FLAT = 48, 3  # in grey levels
ORDERINGS, WINDOW = 12, 256
MOST_COPIES, SCENERY_SHARE = 5, 0.3


def digests(images: Images) -> np.ndarray:
    return np.array([hashlib.sha256(image.tobytes()).digest()[:12] for image in images])


def duplicate_groups(
    images: Images,
    hashes: np.ndarray,
    regions: np.ndarray | None = None,
    objects: np.ndarray | None = None,
) -> np.ndarray:
    """A group number for each image. It depends on the pixels alone, never on their order.

    Comparing all pairs would take quadratic time. Sorting by the signs of random projections puts
    similar images side by side, so each is compared only with its neighbours, in several orders.
    `regions` are the parts to compare, since like borders would make letterboxed images alike.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    _, firsts, copy_of = np.unique(hashes, return_index=True, return_inverse=True)
    patterns, brightness = _signatures(images, firsts, regions)
    alike = ALIKE if min(images[0].shape[:2]) >= SMALL_SIDE else ALIKE_IF_SMALL
    count, random = len(firsts), np.random.default_rng(0)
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
        ends = groups[np.concatenate(pairs, axis=1)]
        links = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(count, count))
        groups = connected_components(links, directed=False)[1][groups]
    if objects is not None:
        # A fixed camera's pictures differ only in their objects, and are no copies of each other.
        scenery = np.bincount(groups)[groups] > max(MOST_COPIES, SCENERY_SHARE * count)
        groups = np.where(scenery, count + np.arange(count), groups)
    return groups[copy_of]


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
