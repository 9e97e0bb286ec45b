"""Keeps each shoot's id from frame to frame, and fuses its views in a frame that stands still."""

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.detection.boxes import box_centres, box_sizes_wh
from tea_shoot_detector.geometry import outer, transform_points
from tea_shoot_detector.picking.matching import (
    choose_pairs,
    common_shift,
    pairs_by_box,
    pairs_by_stem,
)
from tea_shoot_detector.shoots import Shoots

MAX_MISSES = 15  # frames
SIZE_GAIN, STANDING_GAIN = 0.3, 0.1
MAX_GAP = 2.0  # seconds between frames; after more, the view may be another
MAX_COASTING = 0.3  # seconds for which a velocity is believed
SWAY_SPEED = 0.015  # m/s: how fast an old view goes stale
# Chi-squared. Views of a still shoot agree far better than their errors, so past this it has moved.
MAX_SURPRISE = 3.0
# Neighbouring views err alike, so fusing them never earns more certainty than this.
MIN_FUSED_SHARE = 0.6

TRACK = np.dtype(
    [
        ("id", int),
        ("misses", int),
        ("standing", float),  # rises with each sure sighting, and fades
        ("centre", float, 2),
        ("size", float),
        ("velocity", float, 2),  # pixels a second; NaN until seen twice
        ("cut", float, 2),  # the last pose's pixel and depth, moved along since
        ("depth", float),
        ("side", float, 3),  # the last +x, in the present camera frame
        ("position", float, 3),  # fused, in the fixed frame
        ("covariance", float, (3, 3)),
    ]
)


class Tracker:
    """For each frame call `identify`, then `fuse` given the camera's pose, then `remember`."""

    def __init__(self) -> None:
        self._next_id = 0
        self.reset()

    def reset(self) -> None:
        """Forget every shoot. Ids are never used again."""
        self._tracks = np.zeros(0, TRACK)
        self._rows = np.zeros(0, int)  # the present frame's shoots, in _tracks
        self._stamp = -np.inf
        self._camera_pose: NDArray | None = None

    @property
    def speeds(self) -> NDArray:
        """(N,) pixels a second for the shoots just identified; NaN where not yet known."""
        return np.linalg.norm(self._tracks["velocity"][self._rows], axis=1)

    @property
    def earlier_sides(self) -> NDArray:
        return self._tracks["side"][self._rows]

    def identify(
        self, shoots: Shoots, stamp: float, camera: Camera | None, camera_pose: NDArray | None
    ) -> Shoots:
        if not 0 <= stamp - self._stamp <= MAX_GAP:
            self.reset()
        tracks = self._tracks[self._tracks["misses"] < MAX_MISSES]
        elapsed = float(np.clip(stamp - self._stamp, 1e-6, MAX_GAP))
        expected = tracks["centre"] + np.nan_to_num(tracks["velocity"]) * min(elapsed, MAX_COASTING)
        if camera is not None and camera_pose is not None and self._camera_pose is not None:
            motion = np.linalg.inv(camera_pose) @ self._camera_pose
            expected = _carried(tracks, expected, motion, camera)
        tracks["covariance"] += (SWAY_SPEED * elapsed) ** 2 * np.eye(3)
        self._stamp, self._camera_pose = stamp, camera_pose

        centres, sizes = box_centres(shoots.boxes), box_sizes_wh(shoots.boxes).max(axis=1).clip(1)
        if len(tracks) and len(shoots):
            recent = expected[np.argsort(tracks["misses"], kind="stable")]
            expected += common_shift(recent, centres, float(np.median(sizes)))
        tracks["cut"] += expected - tracks["centre"]
        candidates = [pairs_by_box(expected, tracks["size"], centres, sizes)]
        if camera is not None:
            cuts = camera.rays(tracks["cut"]) * tracks["depth"][:, None]
            candidates.append(pairs_by_stem(cuts, shoots.pick_xyz, shoots.uncertainties))
        old, new = choose_pairs(candidates, tracks["standing"], shoots.scores)
        velocities = (centres[new] - tracks["centre"][old]) / elapsed
        common = np.median(velocities, axis=0) if len(old) else np.full(2, np.nan)
        # One box jitters more than it moves, so each leans on the motion of all.
        own = np.where(np.isfinite(tracks["velocity"][old]), tracks["velocity"][old], common)
        tracks["centre"], tracks["misses"] = expected, tracks["misses"] + 1
        if len(old):
            tracks["velocity"] = common
            tracks["velocity"][old] = 0.4 * own + 0.4 * common + 0.2 * velocities

        self._rows = np.full(len(shoots), -1)
        self._rows[new] = old
        unmatched = self._rows < 0
        self._rows[unmatched] = len(tracks) + np.arange(unmatched.sum())
        self._tracks = tracks = np.concatenate([tracks, self._born(int(unmatched.sum()), common)])
        tracks["centre"][self._rows], tracks["misses"][self._rows] = centres, 0
        earlier_sizes = np.where(unmatched, sizes, tracks["size"][self._rows])
        tracks["size"][self._rows] = earlier_sizes + SIZE_GAIN * (sizes - earlier_sizes)
        tracks["standing"] *= 1 - STANDING_GAIN
        tracks["standing"][self._rows] += STANDING_GAIN * np.minimum(2 * shoots.scores, 1)
        return shoots.replace(ids=tracks["id"][self._rows])

    def _born(self, count: int, velocity: NDArray) -> NDArray:
        tracks = np.zeros(count, TRACK)
        for name in ("cut", "depth", "side", "position", "covariance"):
            tracks[name] = np.nan
        tracks["id"], tracks["velocity"] = self._next_id + np.arange(count), velocity
        self._next_id += count
        return tracks

    def fuse(self, shoots: Shoots, camera_pose: NDArray) -> Shoots:
        """A Kalman step on each cut point. `camera_pose` takes points to the fixed frame."""
        posed = np.flatnonzero(shoots.has_pose)
        rows, fixed = self._rows[posed], shoots.transformed(camera_pose)
        seen, noise = fixed.pick_xyz[posed], fixed.covariances[posed, :3, :3]
        is_known = np.isfinite(self._tracks["position"][rows, 0])
        step = np.where(is_known[:, None], self._tracks["position"][rows] - seen, 0)[..., None]
        weights = np.linalg.inv(np.nan_to_num(self._tracks["covariance"][rows]) + noise)
        surprise = (step * (weights @ step)).sum(axis=(1, 2))
        gains = noise @ weights * (is_known & (surprise < MAX_SURPRISE))[:, None, None]
        position, covariance = seen + (gains @ step)[..., 0], noise - gains @ noise
        self._tracks["position"][rows], self._tracks["covariance"][rows] = position, covariance
        fixed.pick_xyz[posed] = position
        fixed.covariances[posed, :3, :3] = covariance + MIN_FUSED_SHARE * (noise - covariance)
        # If the shoot did move, the newest view is the right one.
        fixed.covariances[posed, :3, :3] += outer(position - seen)
        return fixed.transformed(np.linalg.inv(camera_pose))

    def remember(self, shoots: Shoots) -> None:
        rows = self._rows[shoots.has_pose]
        self._tracks["side"][rows] = shoots.rotations[shoots.has_pose, :, 0]
        self._tracks["cut"][rows] = shoots.pick_uv[shoots.has_pose]
        self._tracks["depth"][rows] = shoots.pick_xyz[shoots.has_pose, 2]


def _carried(tracks: NDArray, expected: NDArray, motion: NDArray, camera: Camera) -> NDArray:
    """Move the tracks by the camera's known `motion`, and say where their centres now lie."""
    tracks["side"] = tracks["side"] @ motion[:3, :3].T
    is_known = np.isfinite(tracks["depth"])
    if not is_known.any():
        return expected
    depths = np.where(is_known, tracks["depth"], np.median(tracks["depth"][is_known]))
    points = transform_points(motion, camera.rays(tracks["centre"]) * depths[:, None])
    points[:, 2] = points[:, 2].clip(0.01)
    tracks["depth"][is_known] = points[is_known, 2]
    return camera.project(points)
