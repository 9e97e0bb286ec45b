"""Pairs colour with depth, and keeps the calibrations and transforms that go with them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import message_filters
from sensor_msgs.msg import CameraInfo

from tea_shoot_detector.ros.node_settings import NodeSettings
from tea_shoot_detector.ros.transforms import Transforms

FASTEST_CAMERA = 90  # Hz; with depth_wait it sizes the queues
JUMP_BACK_NS = 200_000_000  # less is a message out of order, not a new timeline


def stamp_ns(message: Any) -> int:
    return int(message.header.stamp.sec * 10**9 + message.header.stamp.nanosec)


@dataclass(frozen=True)
class Frame:
    """Still encoded, so that a frame which is dropped has cost nothing."""

    color: Any
    depth: Any | None
    no_depth_because: str
    transforms: Transforms  # another object after each jump back in time
    arrival: float
    is_overtaken: bool = False  # a later image found its depth first


class FrameAssembler:
    """Hands over each colour image once and in order, with its depth if that comes.

    Stamps decide the pairs. `now`, in seconds on any steady clock, only bounds the waiting.
    """

    def __init__(self, settings: NodeSettings, hand_over: Callable[[Frame], None]) -> None:
        self.settings, self.topics, self._hand_over = settings, settings.topics(), hand_over
        self.transforms = Transforms()
        self.infos: dict[str, CameraInfo] = {}
        self._queue_size = int(settings.depth_wait * FASTEST_CAMERA) + 2
        self.depth_offset = math.nan  # seconds from the last colour stamp to the nearest depth's
        self._depth_is_silent = False
        self._start_timeline()

    def _start_timeline(self) -> None:
        self.transforms = self.transforms.without_motion()
        self._color, self._depth = message_filters.SimpleFilter(), message_filters.SimpleFilter()
        slop = self.settings.max_stamp_offset
        self._pairing = message_filters.ApproximateTimeSynchronizer(
            [self._color, self._depth], self._queue_size, slop
        )
        self._pairing.registerCallback(self._emit)
        self._waiting: list[tuple[float, Any]] = []
        self._newest = {"color": 0, "depth": 0}
        self._emitted_ns = 0
        self._depth_arrival = float("-inf")

    def add_color(self, message: Any, now: float) -> None:
        if not stamp_ns(message):
            # To tf2, a zero stamp means "the latest".
            reason = f"{self.topics.color_topic} has zero stamps"
            self._hand_over(Frame(message, None, reason, self.transforms, now))
            return
        self._note_stamp("color", message)
        self._waiting.append((now, message))
        self._drop_the_passed()
        self._color.signalMessage(message)
        self.expire(now)

    def add_depth(self, message: Any, now: float) -> None:
        self._note_stamp("depth", message)
        self._depth_arrival, self._depth_is_silent = now, False
        self._depth.signalMessage(message)

    def _drop_the_passed(self) -> None:
        """message_filters would keep a full queue of images that can no longer be used."""
        oldest = self._emitted_ns - 1e9 * self.settings.max_stamp_offset
        for queue in self._pairing.queues:
            for stamp in [stamp for stamp in queue if stamp < oldest]:
                del queue[stamp]

    def _note_stamp(self, stream: str, message: Any) -> None:
        if 0 < stamp_ns(message) < self._newest[stream] - JUMP_BACK_NS:
            self.expire(math.inf)
            self._depth_is_silent = False
            self._start_timeline()
        self._newest[stream] = stamp_ns(message)

    def expire(self, now: float) -> None:
        """Hand over, without depth, the colour images that have waited long enough."""
        while self._waiting:
            arrival, color = self._waiting[0]
            is_due = (
                now - arrival >= self.settings.depth_wait or len(self._waiting) >= self._queue_size
            )
            if not (is_due or self._depth_is_silent):
                return
            self._depth_is_silent = self._depth_arrival < arrival - self.settings.depth_wait
            self._emit(color, None)

    def _emit(self, color: Any, depth: Any | None) -> None:
        stamp = stamp_ns(color)
        due = [entry for entry in self._waiting if stamp_ns(entry[1]) <= stamp]
        self._waiting = [entry for entry in self._waiting if stamp_ns(entry[1]) > stamp]
        for arrival, waiting in sorted(due, key=lambda entry: stamp_ns(entry[1])):
            own, own_depth = stamp_ns(waiting), depth if waiting is color else None
            if own >= self._emitted_ns:
                self._emitted_ns = own
                self.depth_offset = self._offset_to_depth(own, own_depth)
                reason = "" if own_depth else self._why_unpaired()
                is_overtaken = waiting is not color
                self._hand_over(
                    Frame(waiting, own_depth, reason, self.transforms, arrival, is_overtaken)
                )

    def _offset_to_depth(self, color_ns: int, depth: Any | None) -> float:
        if depth:
            return (stamp_ns(depth) - color_ns) / 1e9
        seen = [self._newest["depth"], *self._pairing.queues[1]]
        nearest = min(seen, key=lambda stamp: abs(stamp - color_ns))
        return (nearest - color_ns) / 1e9 if nearest and not self._depth_is_silent else math.nan

    def _why_unpaired(self) -> str:
        if self._depth_is_silent:
            return f"no depth arrives on {self.topics.depth_topic}"
        if math.isnan(self.depth_offset):
            return f"{self.topics.depth_topic} is silent or has zero stamps"
        return (
            f"the nearest depth stamp is {1e3 * self.depth_offset:+.0f} ms from the colour's, "
            f"and max_stamp_offset is {1e3 * self.settings.max_stamp_offset:g} ms"
            + ("; if depth only arrives late, raise depth_wait" if self.depth_offset < 0 else "")
        )
