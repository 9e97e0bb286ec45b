"""Decides which poses a blade may move to."""

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.settings import Settings
from tea_shoot_detector.shoots import GRADES, Shoots, Withheld

# Stamps this close are one exposure.
SIMULTANEOUS = 0.002
MAX_DRIFT = 0.0015  # metres


def with_error_floor(shoots: Shoots, settings: Settings) -> Shoots:
    """Add what no picture shows: hand-eye error and sway, and the depth's bias along the ray."""
    covariances = shoots.covariances.copy()
    bias = settings.depth_bias * shoots.pick_xyz
    covariances[:, :3, :3] += (
        settings.position_floor**2 * np.eye(3) + bias[:, :, None] * bias[:, None]
    )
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
    shoots = shoots.withholding(Withheld.UNCERTAIN, ~is_certain)
    shoots = shoots.withholding(Withheld.UNWANTED_GRADE, ~is_wanted)
    return shoots.withholding(Withheld.UNWANTED_LENGTH, ~fits)
