"""How old a frame's picture is."""

import time

from rclpy.clock import Clock

from tea_shoot_detector.ros.assembler import Frame, stamp_ns
from tea_shoot_detector.ros.transforms import Transforms

SAME_CLOCK = 30.0  # seconds


class Freshness:
    """Counts from a frame's arrival, and from its stamp once that is seen to follow our clock.

    A bag played without /clock, or a camera with a clock of its own, has stamps that say nothing.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._agreeing_timeline: Transforms | None = None

    def age(self, frame: Frame) -> float:
        waited = time.monotonic() - frame.arrival
        by_stamp = (self._clock.now().nanoseconds - stamp_ns(frame.color)) / 1e9
        if abs(by_stamp) <= SAME_CLOCK:
            self._agreeing_timeline = frame.transforms
        return max(waited, by_stamp) if frame.transforms is self._agreeing_timeline else waited
