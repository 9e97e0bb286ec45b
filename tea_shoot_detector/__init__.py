"""Finds tea shoots in colour and depth images, and where to cut them."""

from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.detection.detector import Detector
from tea_shoot_detector.errors import TeaShootError
from tea_shoot_detector.pipeline import Pipeline
from tea_shoot_detector.shoots import Shoots, Withheld

__all__ = ["Camera", "Detector", "Pipeline", "Shoots", "TeaShootError", "Withheld"]
