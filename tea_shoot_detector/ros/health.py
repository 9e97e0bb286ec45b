"""Tells the user how the node is doing: /diagnostics, and throttled warnings."""

import threading
import time
from collections import Counter, defaultdict

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from tea_shoot_detector.errors import kind_of_problem
from tea_shoot_detector.ros.processing import STAGES, Result
from tea_shoot_detector.shoots import Withheld

REPEAT_WARNINGS_AFTER = 10.0
TOTALS = (
    "dropped for newer frames",
    "skipped as unusable",
    "colour images lost in transport",
    "depth images lost in transport",
)


class Health:
    """Both threads may count and warn; `report` publishes and starts a new period."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._lock = threading.RLock()
        self._warned: dict[str, float] = {}
        self._totals = dict.fromkeys(TOTALS, 0)
        self._start_period()

    def _start_period(self) -> None:
        self._since, self._frames = time.monotonic(), 0
        self._seconds: dict[str, float] = defaultdict(float)
        self._reasons: Counter[int] = Counter()
        self._problems: dict[str, str] = {}

    def count(self, total: str, more: int = 1) -> None:
        with self._lock:
            self._totals[total] += more

    def add(self, result: Result) -> None:
        with self._lock:
            self._frames += 1
            self._reasons.update(result.shoots.withheld.tolist())
            for stage, seconds in result.stopwatch.seconds.items():
                self._seconds[stage] += seconds
            for problem in result.problems:
                self.warn(problem)

    def warn(self, problem: str) -> None:
        kind, now = kind_of_problem(problem), time.monotonic()
        with self._lock:
            self._problems[kind] = problem
            self._warned = {
                k: t for k, t in self._warned.items() if now - t < REPEAT_WARNINGS_AFTER
            }
            if kind not in self._warned:
                self._warned[kind] = now
                self._node.get_logger().warning(problem)

    def report(self, received: dict[str, int], depth_offset: float) -> None:
        with self._lock:
            values = self._values(received, depth_offset)
            problems = list(self._problems.values())
            if received["colour"] and not self._frames and not problems:
                problems = ["images arrive, but no frame was finished"]
            level = DiagnosticStatus.WARN if self._frames else DiagnosticStatus.ERROR
            if not self._frames and not problems:
                level, problems = DiagnosticStatus.WARN, ["waiting for images"]
            self._start_period()
        status = DiagnosticStatus(
            level=level if problems else DiagnosticStatus.OK,
            name=self._node.get_fully_qualified_name(),
            message="; ".join(problems) or "ok",
            values=[KeyValue(key=key, value=f"{value:.9g}") for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

    def _values(self, received: dict[str, int], depth_offset: float) -> dict[str, float]:
        period, frames = time.monotonic() - self._since, max(self._frames, 1)
        values = {f"{stream} rate (Hz)": count / period for stream, count in received.items()}
        values["output rate (Hz)"] = self._frames / period
        values["depth less colour stamp (ms)"] = 1000 * depth_offset
        values |= {f"{stage} (ms)": 1000 * self._seconds[stage] / frames for stage in STAGES}
        values |= {f"{name}, in all": count for name, count in self._totals.items()}
        values["poses"] = self._reasons[Withheld.NOTHING]
        values |= {f"withheld: {why.name.lower()}": self._reasons[why] for why in Withheld if why}
        return {name: round(value, 1) for name, value in values.items()}

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)
