"""How a manipulator planner uses the poses: choose a shoot, stay with it, and come from its +x."""

import contextlib

import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from vision_msgs.msg import Detection3DArray

from tea_shoot_detector.geometry import rigid_transform

STAND_OFF = 0.04  # metres from the stem, where the straight approach begins


class Planner(Node):
    def __init__(self) -> None:
        super().__init__("example_planner")
        self._target_id: str | None = None
        # A queue of one: a blade wants the newest pose, never a backlog.
        self.create_subscription(
            Detection3DArray, "tea_shoot_detector/detections_3d", self._plan, 1
        )

    def _plan(self, shoots: Detection3DArray) -> None:
        by_id = {shoot.id: shoot for shoot in shoots.detections}
        if not by_id:
            print("no pickable shoot: hold still", flush=True)
            return
        if self._target_id not in by_id:  # plucked, hidden, or no longer certain
            self._target_id = shoots.detections[0].id  # the most certain comes first
        result = by_id[self._target_id].results[0]
        point, turn = result.pose.pose.position, result.pose.pose.orientation
        pose = rigid_transform([point.x, point.y, point.z], [turn.x, turn.y, turn.z, turn.w])
        cut, start = pose[:3, 3], pose[:3, 3] + STAND_OFF * pose[:3, 0]
        error_mm = 1000 * np.sqrt(np.trace(np.reshape(result.pose.covariance, (6, 6))[:3, :3]))
        # Here a real planner sends `start`, then a straight line to `cut`, to its arm.
        print(
            f"{len(by_id):2} poses in {shoots.header.frame_id}; shoot {self._target_id} "
            f"({result.hypothesis.class_id}): go to {start}, cut at {cut} m +-{error_mm:.1f} mm",
            flush=True,
        )


if __name__ == "__main__":
    np.set_printoptions(formatter={"float": "{:+.3f}".format})
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Planner())
