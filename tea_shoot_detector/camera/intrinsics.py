"""The camera's model: from points to pixels and back."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.errors import InputError
from tea_shoot_detector.files import read_yaml

COEFFICIENT_COUNTS = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}
_UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 30, 0.001)
# OpenCV 5 merged the iterating form into undistortPoints.
_undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels, with the first pixel's centre at 0. Depth is along Z, not the ray."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    distortion_model: str = "plumb_bob"

    def __post_init__(self) -> None:
        if not (self.fx > 0 and self.fy > 0):
            raise InputError(
                f"the camera is not calibrated: its focal lengths are {self.fx:g} and {self.fy:g}"
            )
        if not np.isfinite([self.fx, self.fy, self.cx, self.cy, *self.distortion]).all():
            raise InputError("the camera's calibration holds a value that is not finite")
        counts = COEFFICIENT_COUNTS.get(self.distortion_model, ())
        if any(self.distortion) and len(self.distortion) not in counts:
            raise InputError(
                f"distortion '{self.distortion_model}' with {len(self.distortion)} coefficients is "
                f"not known: use {', '.join(COEFFICIENT_COUNTS)}, or rectified images"
            )

    @classmethod
    def from_matrix(
        cls,
        size_wh: tuple[int, int],
        matrix: Sequence[float] | NDArray,
        distortion: Sequence[float] = (),
        model: str = "plumb_bob",
    ) -> "Camera":
        """From K (3x3) or P (3x4), flat or not."""
        (fx, _, cx), (_, fy, cy) = np.reshape(matrix, (3, -1))[:2, :3].astype(float).tolist()
        return cls(*size_wh, fx, fy, cx, cy, tuple(map(float, distortion)), model)

    @classmethod
    def from_yaml(cls, path: str | Path, rectified: bool = False) -> "Camera":
        """Read the file that ROS's camera_calibration writes."""
        values = read_yaml(Path(path))
        try:
            size_wh = (int(values["image_width"]), int(values["image_height"]))
            if rectified:
                return cls.from_matrix(size_wh, values["projection_matrix"]["data"])
            return cls.from_matrix(
                size_wh,
                values["camera_matrix"]["data"],
                values.get("distortion_coefficients", {}).get("data", ()),
                values.get("distortion_model", "plumb_bob"),
            )
        except KeyError as error:
            raise InputError(f"camera file {path} lacks the key {error}") from error
        except (InputError, AttributeError, TypeError, ValueError) as error:
            raise InputError(f"camera file {path} is not usable: {error}") from error

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def matrix(self) -> NDArray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    @property
    def is_pinhole(self) -> bool:
        # An equidistant lens bends straight lines even with all coefficients 0.
        return not any(self.distortion) and not self._is_fisheye

    @property
    def _is_fisheye(self) -> bool:
        return self.distortion_model == "equidistant" and len(self.distortion) == 4

    def resized(self, size_wh: tuple[int, int]) -> "Camera":
        x, y = size_wh[0] / self.width, size_wh[1] / self.height
        return dataclasses.replace(
            self,
            width=size_wh[0],
            height=size_wh[1],
            fx=self.fx * x,
            fy=self.fy * y,
            cx=(self.cx + 0.5) * x - 0.5,
            cy=(self.cy + 0.5) * y - 0.5,
        )

    def rays(self, uv: NDArray) -> NDArray:
        """Pixels (..., 2) to the points (..., 3) that they see at Z = 1."""
        rays = np.ones((*uv.shape[:-1], 3), np.result_type(uv, np.float32))
        if self.is_pinhole or not uv.size:
            rays[..., 0] = (uv[..., 0] - self.cx) / self.fx
            rays[..., 1] = (uv[..., 1] - self.cy) / self.fy
            return rays
        arguments = (uv.reshape(-1, 1, 2).astype(float), self.matrix, np.array(self.distortion))
        if self._is_fisheye:
            flat = cv2.fisheye.undistortPoints(*arguments)
        else:
            flat = _undistort(*arguments, R=np.eye(3), P=np.eye(3), criteria=_UNDISTORT_UNTIL)
        rays[..., :2] = flat.reshape(uv.shape)
        return rays

    def pixel_rays(self) -> NDArray:
        """(H, W, 3) float32: `rays` of every pixel."""
        columns, rows = (np.arange(side, dtype=np.float32) for side in self.size_wh)
        return self.rays(np.dstack(np.meshgrid(columns, rows)))

    def project(self, points: NDArray) -> NDArray:
        """Points (..., 3) in front of the camera to pixels (..., 2)."""
        x, y = points[..., 0] / points[..., 2], points[..., 1] / points[..., 2]
        if self.is_pinhole or not points.size:
            return np.stack([x * self.fx + self.cx, y * self.fy + self.cy], axis=-1)
        project = cv2.fisheye.projectPoints if self._is_fisheye else cv2.projectPoints
        flat, still = points.reshape(-1, 1, 3).astype(float), np.zeros(3)
        uv = project(flat, still, still, self.matrix, np.array(self.distortion))[0]
        return uv.reshape(*points.shape[:-1], 2)
