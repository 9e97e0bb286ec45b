"""tf2 look-ups at an image's stamp."""

import threading
import time

import numpy as np
import tf2_ros
from numpy.typing import NDArray
from rclpy.time import Time
from tf2_msgs.msg import TFMessage

from tea_shoot_detector.errors import InputError
from tea_shoot_detector.geometry import rigid_transform


class Transforms:
    """Fed by one thread; another may wait in `between`."""

    def __init__(self) -> None:
        self._static: dict[str, tf2_ros.TransformStamped] = {}
        self._changed = threading.Condition()
        self._failing: set[tuple[str, str]] = set()
        self._buffer = tf2_ros.Buffer()

    def add(self, message: TFMessage, static: bool = False) -> None:
        with self._changed:
            for transform in message.transforms:
                if static:
                    self._static[transform.child_frame_id] = transform
                    self._buffer.set_transform_static(transform, "tf_static")
                else:
                    self._buffer.set_transform(transform, "tf")
            self._changed.notify_all()

    def without_motion(self) -> "Transforms":
        """For after time jumps back, when tf2 would refuse new transforms as too old."""
        fresh = Transforms()
        fresh.add(TFMessage(transforms=list(self._static.values())), static=True)
        return fresh

    def between(self, target: str, source: str, stamp_ns: int, deadline: float) -> NDArray:
        """The (4, 4) matrix from `source` to `target`. `deadline` is on the monotonic clock."""
        if target == source:
            return np.eye(4)
        with self._changed:
            while True:
                try:
                    found = self._buffer.lookup_transform_core(
                        target, source, Time(nanoseconds=stamp_ns)
                    )
                    break
                except tf2_ros.TransformException as error:
                    # A link that is absent, not merely late, must not slow every frame's boxes.
                    is_absent = not isinstance(error, tf2_ros.ExtrapolationException)
                    hopeless = is_absent and (target, source) in self._failing
                    if hopeless or not self._changed.wait(deadline - time.monotonic()):
                        self._failing.add((target, source))
                        raise InputError(
                            f"no transform from '{source}' to '{target}' "
                            f"at the image's stamp: {error}"
                        ) from error
        self._failing.discard((target, source))
        shift, turn = found.transform.translation, found.transform.rotation
        return rigid_transform([shift.x, shift.y, shift.z], [turn.x, turn.y, turn.z, turn.w])
