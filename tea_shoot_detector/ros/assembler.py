"""Pairs colour with depth, and turns the messages into a frame."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import message_filters
from numpy.typing import NDArray
from sensor_msgs.msg import CameraInfo

from tea_shoot_detector.camera.depth import check_aligned
from tea_shoot_detector.camera.encodings import decode_depth
from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.camera.registration import register_depth
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.ros.camera_info import camera_from_info
from tea_shoot_detector.ros.node_settings import NodeSettings, names_rectified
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
    timeline: int  # changes when time jumps back


class FrameAssembler:
    """Hands over each colour image at most once and in order, with its depth if that comes.

    Stamps decide the pairs. `now`, in seconds on any steady clock, only bounds the waiting.
    """

    def __init__(self, settings: NodeSettings, hand_over: Callable[[Frame], None]) -> None:
        self.settings, self.topics, self._hand_over = settings, settings.topics(), hand_over
        self.transforms = Transforms()
        self.infos: dict[str, CameraInfo] = {}
        self._queue_size = int(settings.depth_wait * FASTEST_CAMERA) + 2
        self._timeline = 0
        self._depth_is_silent = False
        self._start_timeline()

    def _start_timeline(self) -> None:
        self._timeline += 1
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
            self._hand_over(
                Frame(message, None, f"{self.topics.color_topic} has zero stamps", self._timeline)
            )
            return
        self._note_stamp("color", message)
        self._waiting.append((now, message))
        self._color.signalMessage(message)
        self.expire(now)

    def add_depth(self, message: Any, now: float) -> None:
        self._note_stamp("depth", message)
        self._depth_arrival, self._depth_is_silent = now, False
        self._depth.signalMessage(message)

    def _note_stamp(self, stream: str, message: Any) -> None:
        if 0 < stamp_ns(message) < self._newest[stream] - JUMP_BACK_NS:
            self._start_timeline()
            self.transforms.forget_motion()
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
        is_waiting = any(entry[1] is color for entry in self._waiting)
        self._waiting = [entry for entry in self._waiting if stamp_ns(entry[1]) > stamp]
        if is_waiting and stamp >= self._emitted_ns:
            self._emitted_ns = stamp
            reason = self._why_unpaired(stamp) if depth is None else ""
            self._hand_over(Frame(color, depth, reason, self._timeline))

    def _why_unpaired(self, stamp: int) -> str:
        if self._depth_is_silent:
            return f"no depth arrives on {self.topics.depth_topic}"
        if not self._newest["depth"]:
            return f"{self.topics.depth_topic} is silent or has zero stamps"
        nearest = min(
            [self._newest["depth"], *self._pairing.queues[1]], key=lambda s: abs(s - stamp)
        )
        return (
            f"the nearest depth stamp is {(nearest - stamp) / 1e6:+.0f} ms from the colour's, "
            f"and max_stamp_offset is {self.settings.max_stamp_offset * 1e3:g} ms"
            + (
                "; if depth only arrives late, raise depth_wait"
                if self._newest["depth"] < stamp
                else ""
            )
        )

    def aligned_depth(self, frame: Frame, rgb: NDArray, deadline: float) -> tuple[NDArray, Camera]:
        """The frame's depth in the colour camera's view. An InputError says why there is none."""
        if frame.depth is None:
            raise InputError(frame.no_depth_because)
        if not frame.color.header.frame_id:
            raise InputError(f"{self.topics.color_topic} has an empty frame_id")
        topics, mode = self.topics, self.settings.rectified
        rectified = names_rectified(topics.color_topic) if mode == "auto" else mode == "rectified"
        camera = self._camera(topics.camera_info_topic, rectified, rgb)
        depth_m = decode_depth(frame.depth, self.settings.depth_scale)
        source, target = frame.depth.header.frame_id, frame.color.header.frame_id
        if source != target:
            own = self._camera(
                topics.depth_info_topic, names_rectified(topics.depth_topic), depth_m
            )
            to_color = self.transforms.between(target, source, stamp_ns(frame.depth), deadline)
            depth_m = register_depth(depth_m, own, camera, to_color)
        check_aligned(rgb, depth_m, camera)
        return depth_m, camera

    def _camera(self, topic: str, rectified: bool, image: NDArray) -> Camera:
        if topic not in self.infos:
            raise InputError(f"no CameraInfo has arrived on {topic}")
        try:
            return camera_from_info(self.infos[topic], rectified, (image.shape[1], image.shape[0]))
        except InputError as error:
            raise InputError(f"the CameraInfo on {topic} is not usable: {error}") from error
