"""Decides which poses a blade may move to."""

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.geometry import outer, squared_distances
from tea_shoot_detector.settings import Settings
from tea_shoot_detector.shoots import GRADES, Shoots, Withheld

# Stamps this close are one exposure.
SIMULTANEOUS = 0.002
MAX_DRIFT = 0.0015  # metres
# Between these distances, the two poses' uncertainties decide.
SAME_STEM, OTHER_STEM = 0.005, 0.01


def with_error_floor(shoots: Shoots, settings: Settings) -> Shoots:
    """Add what no picture shows: hand-eye error and sway, and the depth's bias along the ray."""
    covariances = shoots.covariances.copy()
    bias = settings.depth_bias * shoots.pick_xyz
    covariances[:, :3, :3] += settings.position_floor**2 * np.eye(3) + outer(bias)
    return shoots.replace(covariances=covariances)


def withhold_out_of_step(shoots: Shoots, angular_speeds: NDArray, depth_lag: float) -> Shoots:
    """Depth from another moment is good only for shoots that are known to be nearly still."""
    if abs(depth_lag) <= SIMULTANEOUS:
        return shoots
    drift = angular_speeds * shoots.pick_xyz[:, 2] * abs(depth_lag)
    return shoots.withholding(Withheld.DEPTH_OUT_OF_STEP, ~(drift <= MAX_DRIFT))


def withhold_unwanted(shoots: Shoots, settings: Settings) -> Shoots:
    is_certain = shoots.uncertainties <= settings.max_uncertainty
    is_wanted = np.array([grade in settings.grades for grade in GRADES])[shoots.grade_ids]
    fits = (shoots.lengths >= settings.min_length) & (shoots.lengths <= settings.max_length)
    ranges = np.linalg.norm(shoots.pick_xyz, axis=1)
    is_out = (ranges < settings.min_range) | (ranges > settings.max_range)
    shoots = shoots.withholding(Withheld.OUT_OF_RANGE, is_out)
    shoots = shoots.withholding(Withheld.UNCERTAIN, ~is_certain)
    shoots = shoots.withholding(Withheld.UNWANTED_GRADE, ~is_wanted)
    return shoots.withholding(Withheld.UNWANTED_LENGTH, ~fits)


def withhold_duplicates(shoots: Shoots) -> Shoots:
    """Two boxes on one shoot must not send the blade there twice. The older id keeps the pose."""
    rows = np.flatnonzero(shoots.has_pose)
    rows = rows[np.argsort(shoots.ids[rows])]
    variances = shoots.uncertainties[rows] ** 2
    reach = np.clip(variances[:, None] + variances, SAME_STEM**2, OTHER_STEM**2)
    is_near = squared_distances(shoots.pick_xyz[rows], shoots.pick_xyz[rows]) < reach
    is_duplicate = np.zeros(len(shoots), bool)
    is_duplicate[rows] = np.triu(is_near, 1).any(axis=0)
    return shoots.withholding(Withheld.DUPLICATE, is_duplicate)
