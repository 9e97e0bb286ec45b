"""From the picker network's answers to 3D poses with covariance."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.geometry import (
    any_across,
    outer,
    rotations_from_axes,
    squared_distances,
    unit,
)
from tea_shoot_detector.picking.crops import MAP_SIZE, Windows, cell_centres
from tea_shoot_detector.shoots import Shoots, Withheld

# The network gives the scale of a heavy-tailed error. This widens it to a standard deviation.
SPREAD_TO_SIGMA = 1.3
# A box that the detector or the picker doubts, or a very short one, is often half a shoot or a
# stub. The true cut point is then centimetres away. Metres, fitted on simulated pictures.
BOX_DOUBT, SHOOT_DOUBT, STUB_DOUBT, STUB_LENGTH = 0.022, 0.014, 0.006, 0.01
# Of two cuts on one stem, the upper is often a node too high: its box left out the lowest leaf.
UPPER_CUT_DOUBT, INTERNODE = 0.012, (0.007, 0.03)
STEM_RADIUS, STEM_BEND = 0.004, 0.25  # the stem lies in this cone round the axis
# Free space, not a measurement, sets the turn about the axis: it is good to about one sector.
ROLL_SIGMA = np.radians(30)


@dataclass(frozen=True)
class Reading:
    """The first outputs of networks.picker.PickerOutput, which describes them."""

    landmarks: NDArray
    landmark_spreads: NDArray
    grades: NDArray
    mask: NDArray
    depths: NDArray
    depth_spreads: NDArray
    length: NDArray

    @property
    def shoot_chances(self) -> NDArray:
        odds = np.exp(self.grades - self.grades.max(axis=1, keepdims=True))
        return 1 - odds[:, -1] / odds.sum(axis=1)


def fit_poses(
    shoots: Shoots, reading: Reading, windows: Windows, camera: Camera, further: float
) -> Shoots:
    """Give every shoot a pose, `further` metres down its axis from the learned cut point."""
    side_angles = windows.sides.astype(float) / camera.fx
    depths = np.exp((reading.depths.cumsum(axis=1) * side_angles[:, None]).clip(-10, 10))
    rays = camera.rays(windows.to_pixels(reading.landmarks[:, [0, 2]]).astype(float))
    cuts, tips = (rays * depths[..., None]).transpose(1, 0, 2)
    axes, side_metres = unit(tips - cuts), side_angles * depths[:, 0]

    sigmas = SPREAD_TO_SIGMA * side_metres[:, None]
    cut_across, _, tip_across = (sigmas * np.exp(reading.landmark_spreads)).T
    cut_along, tip_along = (sigmas * np.exp(reading.depth_spreads)).T
    span = _covariances(rays[:, 0], np.hypot(cut_across, tip_across), tip_along)
    # A small shift d of the tip turns the shoot by (axis x d) / length.
    lever = (
        np.cross(np.eye(3), axes[:, None])
        / np.linalg.norm(tips - cuts, axis=1).clip(1e-4)[:, None, None]
    )
    turn = lever @ span @ lever.transpose(0, 2, 1)
    covariances = np.zeros((len(shoots), 6, 6))
    covariances[:, :3, :3] = _covariances(rays[:, 0], cut_across, cut_along)
    covariances[:, :3, :3] += (
        further**2 * np.trace(turn, axis1=1, axis2=2)[:, None, None] / 2 * np.eye(3)
    )
    doubt = BOX_DOUBT**2 * (1 - shoots.scores) ** 4 + SHOOT_DOUBT**2 * (1 - reading.shoot_chances)
    lengths = reading.length * side_metres
    doubt = doubt + (STUB_DOUBT * STUB_LENGTH / lengths.clip(STUB_LENGTH)) ** 2
    covariances[:, :3, :3] += doubt[:, None, None] * np.eye(3)
    is_upper = _has_cut_below(cuts, axes)
    covariances[is_upper, :3, :3] += outer(UPPER_CUT_DOUBT * axes[is_upper])
    covariances[:, 3:, 3:] = turn + ROLL_SIGMA**2 * outer(axes)
    cuts = cuts - further * axes
    return shoots.replace(
        pick_uv=camera.project(cuts),
        pick_xyz=cuts,
        rotations=rotations_from_axes(any_across(axes), axes),
        covariances=covariances,
        lengths=lengths + further,
        radii=_reach_from_axis(reading) * side_metres,
        withheld=np.full(len(shoots), Withheld.NOTHING),
    )


def _covariances(rays: NDArray, in_image: NDArray, in_depth: NDArray) -> NDArray:
    """An error in the image moves a point along X and Y; one in depth, along its ray."""
    flat = np.diag([1.0, 1.0, 0.0]) * in_image[:, None, None] ** 2
    return flat + outer(rays * in_depth[:, None])


def _has_cut_below(cuts: NDArray, axes: NDArray) -> NDArray:
    """(N,) whether another of `cuts` lies about an internode further down the same stem."""
    squared = squared_distances(cuts, cuts)
    upper, lower = np.nonzero(squared < INTERNODE[1] ** 2)
    drop = ((cuts[upper] - cuts[lower]) * axes[upper]).sum(axis=1)
    is_on_stem = squared[upper, lower] - drop**2 < (STEM_RADIUS + STEM_BEND * drop) ** 2
    return np.bincount(upper[is_on_stem & (drop > INTERNODE[0])], minlength=len(cuts)) > 0


def _reach_from_axis(reading: Reading) -> NDArray:
    """How far the mask reaches from the line through cut point and tip, in crop sides."""
    cut, cells = reading.landmarks[:, 0], cell_centres(MAP_SIZE)
    heading = unit(reading.landmarks[:, 2] - cut)
    by_column = (cells - cut[:, :1]) * heading[:, 1:]
    by_row = (cells - cut[:, 1:]) * heading[:, :1]
    distances = np.abs(by_column[:, None] - by_row[:, :, None])
    return (distances * (reading.mask > 0)).max(axis=(1, 2)) + 0.5 / MAP_SIZE
