"""All that runs while the node is active."""

import contextlib
import dataclasses
import functools
import traceback
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from tea_shoot_detector.errors import InputError
from tea_shoot_detector.pipeline import Pipeline
from tea_shoot_detector.ros.assembler import Frame, FrameAssembler
from tea_shoot_detector.ros.freshness import Freshness
from tea_shoot_detector.ros.health import Health
from tea_shoot_detector.ros.inputs import Inputs
from tea_shoot_detector.ros.memory import return_free_pages
from tea_shoot_detector.ros.node_settings import NodeSettings
from tea_shoot_detector.ros.outputs import Outputs
from tea_shoot_detector.ros.processing import FrameProcessor, Result
from tea_shoot_detector.ros.worker import NewestFrameWorker
from tea_shoot_detector.shoots import Withheld

POLL_PERIOD, REPORT_PERIOD = 0.1, 1.0
SILENT_REPORTS, START_UP_REPORTS = 3, 4  # a camera takes a few seconds to start
LOSSY_REPORTS, TOLERATED_LOSS = 2, 0.2


class Stream:
    def __init__(
        self, node: Node, settings: NodeSettings, pipeline: Pipeline, outputs: Outputs
    ) -> None:
        self._node, self._outputs, self._freshness = node, outputs, Freshness(node.get_clock())
        self.assembler = FrameAssembler(settings, self._offer)
        self._inputs = Inputs(node, self.assembler)
        self._health, self._process = Health(node), FrameProcessor(pipeline, self.assembler)
        # Messages are built while the next frame is in the network, which needs no GIL.
        self._publisher = ThreadPoolExecutor(1, "publishing")
        self._publishing = self._publisher.submit(lambda: None)
        self._worker = NewestFrameWorker(self._work)
        self._silent_reports = Counter(dict.fromkeys(self._inputs.meters, -START_UP_REPORTS))
        self._lossy_reports: Counter[str] = Counter()
        # Simulated time stands still when its bag stops, and that silence must be noticed too.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timers = [
            node.create_timer(POLL_PERIOD, self._poll, clock=steady),
            node.create_timer(REPORT_PERIOD, self._report, clock=steady),
        ]

    def _offer(self, frame: Frame) -> None:
        if frame.is_overtaken or self._worker.offer(frame):
            self._health.count("dropped for newer frames")

    def _work(self, frame: Frame) -> None:
        with self._surviving_faults():
            result = self._process(frame)
            self._publishing.result()  # at most one result waits, and none is dropped
            self._publishing = self._publisher.submit(self._finish, result, frame)

    def _finish(self, result: Result, frame: Frame) -> None:
        with self._surviving_faults():
            result = self._publish(result, frame)
            result.stopwatch.lap("publish")
            self._health.add(result)

    @contextlib.contextmanager
    def _surviving_faults(self) -> Iterator[None]:
        """One frame must not blind the robot for good."""
        try:
            yield
        except InputError as error:
            self._health.count("skipped as unusable")
            self._health.warn(f"skipped a frame from {self.assembler.topics.color_topic}: {error}")
        except Exception:
            self._health.count("skipped as unusable")
            self._health.warn(f"skipped a frame after an internal error: {traceback.format_exc()}")

    def _publish(self, result: Result, frame: Frame) -> Result:
        """Returns what was published."""
        limit, age = self.assembler.settings.max_age, functools.partial(self._freshness.age, frame)
        has_poses = result.shoots.has_pose.any()
        if not self._outputs.publish(result, lambda: age() <= limit or not has_poses):
            problem = f"no poses: the image is {age():.2f} s old, and max_age is {limit:g} s"
            shoots = result.shoots.withholding(Withheld.STALE)
            result = dataclasses.replace(
                result, shoots=shoots, problems=[*result.problems, problem]
            )
            self._outputs.publish(result)
        return result

    def _poll(self) -> None:
        self._inputs.poll()
        if not self._inputs.images["colour"].has_publisher:
            topics = self.assembler.settings.topics(self._inputs.published_images())
            if topics != self.assembler.topics:
                self._node.get_logger().info(f"listening to {topics.color_topic}")
                self._inputs.close()
                self.assembler.topics = topics
                self._inputs = Inputs(self._node, self.assembler)

    def _report(self) -> None:
        counts = {stream: meter.take_counts() for stream, meter in self._inputs.meters.items()}
        for stream, (received, lost) in counts.items():
            self._health.count(f"{stream} images lost in transport", lost)
            self._silent_reports[stream] = 0 if received else self._silent_reports[stream] + 1
            is_lossy = lost > TOLERATED_LOSS * (received + lost)
            self._lossy_reports[stream] = self._lossy_reports[stream] + 1 if is_lossy else 0
            subscription = self._inputs.images[stream]
            if self._lossy_reports[stream] >= LOSSY_REPORTS:
                self._health.warn(
                    f"{lost} of {received + lost} images on {subscription.topic} were lost on the "
                    f"way: {subscription.remedy_for_loss()}"
                )
        if silent := [s for s, count in self._silent_reports.items() if count >= SILENT_REPORTS]:
            self._health.warn(self._inputs.describe_silence(silent[0]))
        rates = {stream: received for stream, (received, _) in counts.items()}
        self._health.report(rates, self.assembler.depth_offset)
        return_free_pages()

    def close(self) -> None:
        for timer in self._timers:
            self._node.destroy_timer(timer)
        self._inputs.close()
        self._worker.stop()
        self._publisher.shutdown()
        self._health.close()
