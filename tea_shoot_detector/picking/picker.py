"""Finds each boxed shoot's cut point and grade, and with depth its pose."""

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.detection.decoding import sigmoid
from tea_shoot_detector.detection.model_files import PickerInfo, find_model
from tea_shoot_detector.picking.crops import MAP_SIZE, Windows
from tea_shoot_detector.picking.poses import Reading, fit_poses
from tea_shoot_detector.settings import Settings
from tea_shoot_detector.shoots import GRADES, Shoots, Withheld

BATCH = 10  # one compiled shape serves any number of shoots
EDGE_PIXELS = 1.5
MIN_SHOOT_CHANCE = 0.5
MIN_DEPTH_SHARE = 0.1


class Picker:
    def __init__(self, settings: Settings) -> None:
        from tea_shoot_detector.detection.onnx_model import OnnxModel

        self.settings = settings
        path = find_model(settings.picker_model, ".onnx")
        self._model = OnnxModel(path, settings.threads)
        self._info = PickerInfo.from_json(self._model.description, path)

    def __call__(
        self, shoots: Shoots, rgb: NDArray, depth_m: NDArray | None, camera: Camera | None
    ) -> Shoots:
        """Poses are in the camera's optical frame; their turn about the axis is arbitrary."""
        if not len(shoots):
            return shoots
        size_wh, windows = (rgb.shape[1], rgb.shape[0]), Windows.around(shoots.boxes)
        depths = np.zeros((len(shoots), MAP_SIZE, MAP_SIZE), np.float32)
        if depth_m is not None:
            depths = windows.depth(depth_m, size_wh)
        facts = windows.facts(camera.fx if camera else size_wh[0])
        reading = self._read(windows.colour(rgb), depths, facts)
        cut, node, _ = windows.to_pixels(reading.landmarks).transpose(1, 0, 2)
        shoots = shoots.replace(
            pick_uv=node + (cut - node) * (self.settings.cut_offset / self._info.cut_offset),
            grade_ids=reading.grades[:, : len(GRADES)].argmax(axis=1),
        )
        if depth_m is None or camera is None:
            return shoots
        further = self.settings.cut_offset - self._info.cut_offset
        shoots = fit_poses(shoots, reading, windows, camera, further)
        own = sigmoid(reading.mask) ** 2 + 1e-9
        measured = (own * (depths > 0)).sum(axis=(1, 2)) / own.sum(axis=(1, 2))
        shoots = shoots.withholding(Withheld.NO_DEPTH, measured < MIN_DEPTH_SHARE)
        shoots = shoots.withholding(Withheld.AT_IMAGE_EDGE, _touches_edge(shoots, size_wh))
        return shoots.withholding(Withheld.NOT_A_SHOOT, reading.shoot_chances < MIN_SHOOT_CHANCE)

    def _read(self, *inputs: NDArray) -> Reading:
        count, batches = len(inputs[0]), []
        for start in range(0, count, BATCH):
            rows = np.minimum(np.arange(start, start + BATCH), count - 1)
            outputs = self._model(*(array[rows] for array in inputs))
            batches.append([output.copy() for output in outputs])
        return Reading(*(np.concatenate(parts)[:count] for parts in zip(*batches, strict=True)))


def _touches_edge(shoots: Shoots, size_wh: tuple[int, int]) -> NDArray:
    low = np.minimum(shoots.boxes[:, :2], shoots.pick_uv)
    high = np.maximum(shoots.boxes[:, 2:], shoots.pick_uv)
    return ((low < EDGE_PIXELS) | (high > np.array(size_wh) - EDGE_PIXELS)).any(axis=1)
