"""Draws shoots on their image."""

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.shoots import Shoots

# These stand out against leaves, and from each other for colour-blind eyes.
PICKABLE, BOX_ONLY, CUT, AXIS = (0, 220, 255), (255, 170, 0), (255, 0, 80), (255, 255, 255)


def draw_shoots(rgb: NDArray, shoots: Shoots, camera: Camera | None = None) -> NDArray:
    """A copy of `rgb` with boxes, cut points and ids. `shoots` is in the camera's frame."""
    canvas = np.array(rgb, order="C")
    weight = _line_weight(rgb)
    tips = np.full((len(shoots), 2), np.nan)
    if camera is not None:
        ends = shoots.pick_xyz + shoots.axes * shoots.lengths[:, None]
        tips[shoots.has_pose] = camera.project(ends[shoots.has_pose])
    for box, cut, tip, has_pose, number in zip(
        shoots.boxes, shoots.pick_uv, tips, shoots.has_pose, shoots.ids, strict=True
    ):
        colour = PICKABLE if has_pose else BOX_ONLY
        cv2.rectangle(canvas, _pixel(box[:2]), _pixel(box[2:]), colour, weight)
        label, corner = str(number), _pixel(box[:2] - (0, 3 * weight))
        cv2.putText(
            canvas,
            label,
            corner,
            cv2.FONT_HERSHEY_SIMPLEX,
            0.15 + 0.2 * weight,
            colour,
            weight,
            cv2.LINE_AA,
        )
        if np.isfinite(tip).all():
            cv2.line(canvas, _pixel(cut), _pixel(tip), AXIS, weight, cv2.LINE_AA)
        if np.isfinite(cut).all():
            cv2.circle(
                canvas,
                _pixel(cut),
                3 * weight,
                CUT,
                cv2.FILLED if has_pose else weight,
                cv2.LINE_AA,
            )
    return canvas


def draw_boxes(canvas: NDArray, boxes: NDArray, colour: tuple[int, int, int]) -> None:
    for box in boxes:
        cv2.rectangle(canvas, _pixel(box[:2]), _pixel(box[2:]), colour, _line_weight(canvas))


def _line_weight(image: NDArray) -> int:
    return max(round(max(image.shape[:2]) / 800), 1)


def _pixel(point: NDArray) -> list[int]:
    return np.rint(point).clip(-1e6, 1e6).astype(int).tolist()
