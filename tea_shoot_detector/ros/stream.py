"""All that runs while the node is active."""

import time
import traceback

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from tea_shoot_detector.errors import InputError
from tea_shoot_detector.pipeline import Pipeline
from tea_shoot_detector.ros.assembler import Frame, FrameAssembler
from tea_shoot_detector.ros.health import Health
from tea_shoot_detector.ros.inputs import Inputs
from tea_shoot_detector.ros.node_settings import NodeSettings
from tea_shoot_detector.ros.outputs import Outputs
from tea_shoot_detector.ros.processing import FrameProcessor
from tea_shoot_detector.ros.worker import NewestFrameWorker

POLL_PERIOD, REPORT_PERIOD = 0.1, 1.0
SILENT_REPORTS, START_UP_REPORTS = 3, 4  # a camera takes a few seconds to start


class Stream:
    def __init__(
        self, node: Node, settings: NodeSettings, pipeline: Pipeline, outputs: Outputs
    ) -> None:
        self._node, self._outputs, self._health = node, outputs, Health(node)
        self._worker = NewestFrameWorker(self._work)
        self.assembler = FrameAssembler(settings, self._worker.offer)
        self._process = FrameProcessor(pipeline, self.assembler)
        self._inputs = Inputs(node, self.assembler)
        self._silent_reports = -START_UP_REPORTS
        # Simulated time stands still when its bag stops, and that silence must be noticed too.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timers = [
            node.create_timer(POLL_PERIOD, self._inputs.poll, clock=steady),
            node.create_timer(REPORT_PERIOD, self._report, clock=steady),
        ]

    def _work(self, frame: Frame) -> None:
        started = time.monotonic()
        try:
            result = self._process(frame)
            self._outputs.publish(result)
        except InputError as error:
            self._health.warn(f"skipped a frame from {self.assembler.topics.color_topic}: {error}")
        except Exception:  # one frame must not blind the robot for good
            self._health.warn(f"skipped a frame after an internal error: {traceback.format_exc()}")
        else:
            self._health.count(result.shoots, time.monotonic() - started)
            for problem in result.problems:
                self._health.warn(problem)

    def _report(self) -> None:
        received, self._inputs.color_count = self._inputs.color_count, 0
        self._silent_reports = 0 if received else self._silent_reports + 1
        if self._silent_reports >= SILENT_REPORTS:
            self._health.warn(self._inputs.describe_silence())
        self._health.report(received)

    def close(self) -> None:
        for timer in self._timers:
            self._node.destroy_timer(timer)
        self._inputs.close()
        self._worker.stop()
        self._health.close()
