"""Matches one frame's boxes with where earlier ones are expected."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.geometry import squared_distances

MAX_SIZE_RATIO = 1.8
GATE = 0.6  # of a box's size
MAX_COMMON_SHIFT = 4.0  # box sizes
VOTERS = 24
STEM_GATE = 0.007  # metres
STEM_METRIC = np.array([1.0, 1.0, 0.4])  # depth is the least certain
STEM_PRIORITY, DOUBT = 2.0, 1.5
STANDING_WEIGHT, SCORE_WEIGHT = 1.0, 0.3


def common_shift(expected: NDArray, found: NDArray, size: float) -> NDArray:
    """The (2,) image shift that lays most of the `expected` centres on `found` ones.

    A jolt can move every shoot past its neighbour, but the pattern that they make moves whole.
    """
    shifts = (found[None] - expected[:VOTERS, None]).reshape(-1, 2)
    lengths = np.hypot(shifts[:, 0], shifts[:, 1])
    nearest = np.argsort(lengths)[: 8 * VOTERS]
    shifts = shifts[nearest[lengths[nearest] < MAX_COMMON_SHIFT * size]]
    agree = squared_distances(shifts, shifts) < (0.3 * size) ** 2
    votes = agree.sum(axis=1)
    if votes.max(initial=0) < 3:
        return np.zeros(2)
    return shifts[agree[votes.argmax()]].mean(axis=0)


class Pairs(NamedTuple):
    """Candidates: indices of tracks and of boxes, and how badly each pair fits."""

    old: NDArray
    new: NDArray
    costs: NDArray


def pairs_by_box(
    expected: NDArray, expected_sizes: NDArray, found: NDArray, found_sizes: NDArray
) -> Pairs:
    squared = squared_distances(expected, found)
    old, new = np.nonzero(squared < np.square(GATE * expected_sizes)[:, None])
    misfit = np.abs(np.log(found_sizes[new] / expected_sizes[old]))
    costs = np.sqrt(squared[old, new]) / expected_sizes[old] + 0.5 * misfit
    fits = misfit < np.log(MAX_SIZE_RATIO)
    return Pairs(old[fits], new[fits], costs[fits])


def pairs_by_stem(expected: NDArray, found: NDArray, uncertainties: NDArray) -> Pairs:
    """Cut points (N, 3), or NaN. A box takes in a leaf or loses one, but its stem stays put."""
    old, new = (np.flatnonzero(np.isfinite(points[:, 0])) for points in (expected, found))
    squared = squared_distances(expected[old] * STEM_METRIC, found[new] * STEM_METRIC)
    rows, columns = np.nonzero(squared < STEM_GATE**2)
    costs = (np.sqrt(squared[rows, columns]) + DOUBT * uncertainties[new[columns]]) / STEM_GATE
    return Pairs(old[rows], new[columns], costs - STEM_PRIORITY)


def choose_pairs(
    candidates: list[Pairs], standings: NDArray, scores: NDArray
) -> tuple[NDArray, NDArray]:
    """Paired indices of tracks and boxes, the best pairs first.

    A shoot that is sometimes boxed twice has two tracks. The one with the higher standing, from
    0 to 1, gets the surer box, or the two ids would take turns.
    """
    old, new, costs = map(np.concatenate, zip(*candidates, strict=True))
    order = np.argsort(costs - STANDING_WEIGHT * standings[old] - SCORE_WEIGHT * scores[new])
    pairs: dict[int, int] = {}
    taken = set()
    for track, box in zip(old[order].tolist(), new[order].tolist(), strict=True):
        if track not in pairs and box not in taken:
            pairs[track] = box
            taken.add(box)
    return np.array(list(pairs), int), np.array(list(pairs.values()), int)
