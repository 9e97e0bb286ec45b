"""The flow that the node, the command line and the Python API share."""

import dataclasses
import math
import numbers
import threading
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.depth import check_aligned, to_metres
from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.camera.photos import check_rgb
from tea_shoot_detector.detection.detector import Detector
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.geometry import is_rigid
from tea_shoot_detector.picking import selection
from tea_shoot_detector.picking.approach import face_free_space
from tea_shoot_detector.picking.picker import Picker
from tea_shoot_detector.picking.tracking import Tracker
from tea_shoot_detector.settings import DEFAULT_MODEL, Settings
from tea_shoot_detector.shoots import Shoots

BLANK = np.zeros((360, 640, 3), np.uint8)


class Pipeline:
    """`Pipeline("hlts")(rgb, depth_m, camera)` gives Shoots with picking poses."""

    def __init__(self, model: str | Path = DEFAULT_MODEL, **settings: Any) -> None:
        self.detector = Detector(model, **settings)
        self._picker = Picker(self.settings)
        self._tracker = Tracker()
        self._lock = threading.Lock()

    @property
    def settings(self) -> Settings:
        return self.detector.settings

    def change(self, **changes: Any) -> None:
        """Apply new settings between frames. If they are refused, the old ones stay."""
        values = dataclasses.asdict(self.settings) | changes
        settings = Settings.from_values(values)
        detector, picker = self.detector, self._picker
        changed = {name for name, value in values.items() if value != getattr(self.settings, name)}
        if changed & {"model", "device", "threads"}:
            detector = Detector(**values)
            detector(BLANK)
        if changed & {"picker_model", "threads"}:
            picker = Picker(settings)
        with self._lock:
            if settings.cut_offset != self.settings.cut_offset:
                self._tracker.reset()  # its fused points lie at the old offset
            detector.settings = picker.settings = settings
            self.detector, self._picker = detector, picker

    def warm_up(self) -> None:
        """Compile the networks now, for the commonest shape, so that no frame waits for that."""
        self.detector(BLANK)
        self.pick(Shoots.from_boxes(np.array([[0.0, 0.0, 9.0, 9.0]]), np.ones(1)), BLANK)

    def forget(self) -> None:
        """Drop the tracks, as when the next frame does not follow from the last."""
        with self._lock:
            self._tracker.reset()

    def __call__(
        self,
        rgb: NDArray,
        depth_m: NDArray | None = None,
        camera: Camera | None = None,
        **moment: Any,
    ) -> Shoots:
        """Detect, then `pick`, which describes the arguments."""
        return self.pick(self.detector(rgb), rgb, depth_m, camera, **moment)

    def pick(
        self,
        shoots: Shoots,
        rgb: NDArray,
        depth_m: NDArray | None = None,
        camera: Camera | None = None,
        *,
        stamp: float | None = None,
        camera_pose: NDArray | None = None,
        depth_lag: float = 0.0,
    ) -> Shoots:
        """Add cut points to boxes, and poses in the camera's optical frame where depth allows.

        `depth_m` is aligned with `rgb`, at any resolution. With a `stamp` in seconds, shoots are
        tracked from call to call. `camera_pose` (4, 4), from the camera to a frame that stands
        still, also fuses their views. `depth_lag` is the depth's stamp less the colour's.
        """
        check_rgb(rgb)
        if camera_pose is not None and not is_rigid(camera_pose):
            raise InputError("camera_pose must be a 4x4 array of a rotation and a translation")
        for name, seconds in (("stamp", 0 if stamp is None else stamp), ("depth_lag", depth_lag)):
            if not isinstance(seconds, numbers.Real) or not math.isfinite(seconds):
                raise InputError(f"{name} is {seconds!r}, but must be a number of seconds")
        if depth_m is not None:
            if not isinstance(camera, Camera):
                raise InputError("depth needs a Camera, such as Camera.from_yaml(path)")
            depth_m = to_metres(np.asarray(depth_m), self.settings.depth_scale)
            check_aligned(rgb, depth_m, camera)
        with self._lock:
            settings, tracker = self.settings, self._tracker if stamp is not None else Tracker()
            shoots = self._picker(shoots, rgb, depth_m, camera)
            shoots = tracker.identify(shoots, stamp or 0.0, camera, camera_pose)
            if depth_m is None or camera is None:
                return shoots
            shoots = selection.withhold_out_of_step(shoots, tracker.speeds / camera.fx, depth_lag)
            if camera_pose is not None:
                shoots = tracker.fuse(shoots, camera_pose)
            shoots = selection.with_error_floor(shoots, settings)
            shoots = selection.withhold_duplicates(selection.withhold_unwanted(shoots, settings))
            shoots = face_free_space(shoots, depth_m, camera, tracker.earlier_sides)
            tracker.remember(shoots)
            return shoots
