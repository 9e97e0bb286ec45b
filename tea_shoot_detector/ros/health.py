"""Tells the user how the node is doing: /diagnostics, and throttled warnings."""

import re
import threading
import time
from collections import Counter

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from tea_shoot_detector.shoots import Shoots, Withheld

REPEAT_WARNINGS_AFTER = 10.0


class Health:
    """Both threads may count and warn; `report` publishes and starts a new period."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._lock = threading.Lock()
        self._warned: dict[str, float] = {}
        self._start_period()

    def _start_period(self) -> None:
        self._since, self._frames, self._busy = time.monotonic(), 0, 0.0
        self._reasons: Counter[int] = Counter()
        self._problems: dict[str, str] = {}

    def count(self, shoots: Shoots, seconds: float) -> None:
        with self._lock:
            self._frames += 1
            self._busy += seconds
            self._reasons.update(shoots.withheld.tolist())

    def warn(self, problem: str) -> None:
        # Stamps and sizes differ from frame to frame; the problem is the same.
        kind, now = re.sub(r"[-+\d.]+", "", problem), time.monotonic()
        with self._lock:
            self._problems[kind] = problem
            self._warned = {
                k: t for k, t in self._warned.items() if now - t < REPEAT_WARNINGS_AFTER
            }
            if kind not in self._warned:
                self._warned[kind] = now
                self._node.get_logger().warning(problem)

    def report(self, received: int) -> None:
        with self._lock:
            period = time.monotonic() - self._since
            values = {
                "input rate (Hz)": f"{received / period:.1f}",
                "output rate (Hz)": f"{self._frames / period:.1f}",
                "time per frame (ms)": f"{1000 * self._busy / max(self._frames, 1):.1f}",
                "poses": str(self._reasons[Withheld.NOTHING]),
            }
            values |= {
                f"withheld: {why.name.lower()}": str(self._reasons[why]) for why in Withheld if why
            }
            problems = list(self._problems.values())
            if received and not self._frames and not problems:
                problems = ["images arrive, but no frame was finished"]
            level = DiagnosticStatus.WARN if self._frames else DiagnosticStatus.ERROR
            self._start_period()
        status = DiagnosticStatus(
            level=level if problems else DiagnosticStatus.OK,
            name=self._node.get_fully_qualified_name(),
            message="; ".join(problems) or "ok",
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)
