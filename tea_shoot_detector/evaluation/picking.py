"""Picking accuracy and id changes, against the simulator's truth."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.detection.boxes import box_sizes_wh
from tea_shoot_detector.evaluation.matching import Comparison
from tea_shoot_detector.evaluation.running import Distribution, Share
from tea_shoot_detector.shoots import Shoots

# Less of a shoot than this may be found or not, as a labeller might.
MIN_VISIBLE_SHARE, MIN_PIXELS = 0.35, 10
NEAREST, FARTHEST = 0.1, 0.5
TOLERANCE_MM = 10
CHI_SQUARED_95 = 7.815


@dataclass(frozen=True)
class Truth:
    """One picture's real shoots, in the camera's frame."""

    ids: NDArray
    boxes: NDArray
    visible: NDArray
    cuts: NDArray
    axes: NDArray

    @classmethod
    def from_records(cls, shoots: list[dict[str, Any]]) -> "Truth":
        rows = {"id": (), "box": (4,), "visible": (), "pick_xyz": (3,), "axis": (3,)}
        return cls(
            *(
                np.array([s[key] for s in shoots], float).reshape(-1, *row)
                for key, row in rows.items()
            )
        )

    def compare(self, found: Shoots) -> Comparison:
        """Classes are ignored."""
        is_small = box_sizes_wh(self.boxes).max(axis=1, initial=0) < MIN_PIXELS
        return Comparison(
            Shoots.from_boxes(self.boxes, np.ones(len(self.ids))),
            found.replace(class_ids=0 * found.class_ids),
            is_small | (self.visible < MIN_VISIBLE_SHARE),
        )


class IdChanges:
    """Of the true shoots that were seen twice or more, which ever got another id."""

    def __init__(self) -> None:
        self._last_ids: dict[int, int] = {}
        self._has_changed: dict[int, bool] = {}

    def add(self, true_ids: NDArray, ids: NDArray) -> None:
        for true_id, given in zip(true_ids.tolist(), ids.tolist(), strict=True):
            if true_id in self._last_ids:
                is_new = self._last_ids[true_id] != given
                self._has_changed[true_id] = self._has_changed.get(true_id, False) or is_new
            self._last_ids[true_id] = given

    def figures(self, kind: str) -> dict[str, float]:
        if not (followed := len(self._has_changed)):
            return {}
        share = round(sum(self._has_changed.values()) / followed, 4)
        return {f"{kind}_followed": followed, f"{kind}_that_change_id": share}


class PickingScore:
    """Each pose is scored against the nearest true cut point, so a false box counts as an error."""

    def __init__(self) -> None:
        self.errors_mm, self._angles = Distribution(), Distribution()
        self._shares: dict[str, Share] = defaultdict(Share)
        self._box_ids, self._pose_ids = IdChanges(), IdChanges()
        self.frames = 0

    def add(self, shoots: Shoots, truth: Truth) -> NDArray:
        """Returns the index of the true shoot that each pickable one is scored against."""
        self.frames += 1
        posed, shares = shoots.pickable(), self._shares
        if not len(truth.ids):
            self.errors_mm.add(np.full(len(posed), np.inf))
            for name in ("within_5_mm", "within_10_mm", "inside_95_ellipsoid"):
                shares[name].add(np.zeros(len(posed)))
            return np.zeros(0, int)
        distances = 1000 * np.linalg.norm(posed.pick_xyz[:, None] - truth.cuts, axis=2)
        nearest, errors_mm = distances.argmin(axis=1), distances.min(axis=1)
        offsets = (posed.pick_xyz - truth.cuts[nearest])[..., None]
        surprises = (offsets * np.linalg.solve(posed.covariances[:, :3, :3], offsets)).sum((1, 2))
        depths = truth.cuts[:, 2]
        wanted = (truth.visible >= 0.5) & (depths >= NEAREST) & (depths <= FARTHEST)
        cosines = (posed.axes * truth.axes[nearest]).sum(axis=1).clip(-1, 1)
        self.errors_mm.add(errors_mm)
        self._angles.add(np.degrees(np.arccos(cosines)))
        shares["within_5_mm"].add(errors_mm <= 5)
        shares["within_10_mm"].add(errors_mm <= TOLERANCE_MM)
        shares["inside_95_ellipsoid"].add(surprises <= CHI_SQUARED_95)
        shares["coverage"].add((distances[:, wanted] <= TOLERANCE_MM).any(axis=0))
        return nearest

    def follow(self, shoots: Shoots, truth: Truth) -> None:
        """Call it for each frame of a sequence."""
        matches = truth.compare(shoots).matches()
        self._box_ids.add(truth.ids[matches[matches >= 0]], shoots.ids[matches >= 0])
        if len(posed := shoots.pickable()) and len(truth.ids):
            distances = 1000 * np.linalg.norm(posed.pick_xyz[:, None] - truth.cuts, axis=2)
            is_right = distances.min(axis=1) <= TOLERANCE_MM
            self._pose_ids.add(truth.ids[distances.argmin(axis=1)[is_right]], posed.ids[is_right])

    def figures(self) -> dict[str, Any]:
        return {
            "median_error_mm": self.errors_mm.quantile(0.5),
            "median_axis_error_degrees": self._angles.quantile(0.5),
            **{name: share.value for name, share in self._shares.items()},
            **self._pose_ids.figures("poses"),
            **self._box_ids.figures("boxes"),
        }
