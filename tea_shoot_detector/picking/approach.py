"""Turns each pose's +x to the side with the most free space."""

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.depth import zero_where_unknown
from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.geometry import across, rotations_from_axes, unit
from tea_shoot_detector.shoots import Shoots

SECTOR_ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)
PROBE_DISTANCES = np.array([0.008, 0.016, 0.026, 0.038])
AMPLE_CLEARANCE = 0.02
# Of a freedom that runs from -1 to 1: how much better another side must be to win.
LOYALTY, CAMERA_SIDE_BONUS = 0.5, 0.1


def face_free_space(shoots: Shoots, depth_m: NDArray, camera: Camera, earlier: NDArray) -> Shoots:
    """`earlier` (N, 3) holds each shoot's last +x, or NaN. All is in the camera's frame."""
    rows = np.flatnonzero(shoots.has_pose)
    cuts, axes = shoots.pick_xyz[rows], shoots.axes[rows]
    is_known = np.isfinite(earlier[rows, :1])
    # The pinch of the present x decides for a shoot that points straight at the camera.
    wanted = np.where(is_known, earlier[rows], unit(-cuts)) + 1e-6 * shoots.rotations[rows, :, 0]
    first = across(wanted, axes)
    cosines, sines = np.cos(SECTOR_ANGLES)[:, None], np.sin(SECTOR_ANGLES)[:, None]
    sides = first[:, None] * cosines + np.cross(axes, first)[:, None] * sines
    probes = cuts[:, None, None] + sides[:, :, None] * PROBE_DISTANCES[:, None]
    freedom = _clearances(probes, depth_m, camera).mean(axis=2)
    # A tool has width, so the neighbouring sectors count too.
    freedom = (2 * freedom + np.roll(freedom, 1, axis=1) + np.roll(freedom, -1, axis=1)) / 4
    freedom += CAMERA_SIDE_BONUS * cosines.T
    freedom[:, 0] += LOYALTY * is_known[:, 0]
    rotations = shoots.rotations.copy()
    rotations[rows] = rotations_from_axes(sides[np.arange(len(rows)), freedom.argmax(axis=1)], axes)
    return shoots.replace(rotations=rotations)


def _clearances(points: NDArray, depth_m: NDArray, camera: Camera) -> NDArray:
    """1 well in front of what the camera sees, -1 on or behind it, 0 where it sees nothing."""
    height, width = depth_m.shape
    points = np.maximum(points, [-np.inf, -np.inf, 0.001])
    x, y = np.moveaxis(np.rint(camera.resized((width, height)).project(points)), -1, 0)
    columns, rows = x.clip(0, width - 1), y.clip(0, height - 1)
    seen = zero_where_unknown(depth_m[rows.astype(int), columns.astype(int)])
    clearance = (2 * (seen - points[..., 2]) / AMPLE_CLEARANCE - 1).clip(-1, 1)
    return np.where((seen > 0) & (x == columns) & (y == rows), clearance, 0)
