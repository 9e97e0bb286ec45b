"""Runs the launched node at 30 Hz through a minute of faults, over and over.

scripts/run scripts/on-loopback python benchmarks/soak.py [MINUTES [NAME:=VALUE ...]]

Each frame lies at its own height in the target frame, so a pose made with another frame's
transform shows. So does one that answers a frame without shoots or depth, or that comes late.
"""

import array
import copy
import signal
import statistics
import sys
import tempfile
import time
from collections import Counter, OrderedDict
from typing import Any

import psutil
from camera import KINDS, camera_messages, launched, start_ros
from geometry_msgs.msg import PoseArray, TransformStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from tea_shoot_detector.detection.model_files import find_model
from tea_shoot_detector.ros.assembler import stamp_ns
from tea_shoot_detector.ros.node_settings import NodeSettings

RATE, NODE = 30, "/tea_shoot_detector"
DELIVERY = 0.5  # seconds allowed beyond max_age, for the way back to this busy process
SPOILS = ({"encoding": "hsv8"}, {"height": 9000}, {"width": 0}, {"width": 99999, "height": 9999})
MODEL_FILE = str(find_model("yolov5_tea", ".onnx").resolve())
MAX_GROWTH = 0.05


class FaultyCamera(Node):
    def __init__(self, model: str) -> None:
        super().__init__("soak")
        self._model, self._blocked = model, 0.0
        self._header = Header(frame_id="optical")
        self._scenes = [camera_messages(size, self._header) for size in ((848, 480), (640, 360))]
        self._blank = copy.copy(self._scenes[0]["color"])
        self._blank.data = array.array("B", bytes(len(self._blank.data)))
        self._senders: dict[str, Any] = {}
        self._restart(5)
        self._tf = self.create_publisher(TFMessage, "/tf", 100)
        self._parameters = self.create_client(SetParameters, f"{NODE}/set_parameters")
        self._lifecycle = self.create_client(ChangeState, f"{NODE}/change_state")
        self.create_subscription(PoseArray, f"{NODE}/picking_poses", self._hear, 100)
        self._sent: OrderedDict[int, tuple[float, int, bool]] = OrderedDict()
        self._shift = 0.0
        self.counts: Counter[str] = Counter()

    def _restart(self, qos: Any) -> None:
        for publisher in self._senders.values():
            self.destroy_publisher(publisher)
        self._senders = {n: self.create_publisher(k, f"/{n}", qos) for n, k in KINDS.items()}

    def _set(self, name: str, value: Any) -> None:
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        self._parameters.call_async(SetParameters.Request(parameters=parameters))

    def _change_state(self, transition: int) -> None:
        self._lifecycle.call_async(ChangeState.Request(transition=Transition(id=transition)))

    def upset(self, second: int, node: psutil.Process) -> None:
        """What happens once, at this second of each minute."""
        events = {
            3: lambda: node.send_signal(signal.SIGSTOP),
            5: lambda: node.send_signal(signal.SIGCONT),
            13: lambda: self._restart(qos_profile_sensor_data),
            17: lambda: self._restart(5),
            29: lambda: self._set("confidence", 0.5),
            30: lambda: self._set("model", "missing.onnx"),
            31: lambda: self._set("model", MODEL_FILE),
            36: lambda: self._set("model", self._model),
            39: lambda: self._set("confidence", 0.0),
            40: lambda: self._set("fixed_frame", "base"),
            42: lambda: self._set("fixed_frame", ""),
            47: lambda: self._change_state(Transition.TRANSITION_DEACTIVATE),
            49: lambda: self._change_state(Transition.TRANSITION_ACTIVATE),
        }
        events.get(second, lambda: None)()
        self._shift = {20: -100.0, 23: 500.0, 26: 0.0}.get(second, self._shift)

    def send(self, second: int) -> None:
        number = self.counts["sent"]
        self.counts["sent"] += 1
        self._header.stamp = Time(seconds=time.time() + self._shift).to_msg()
        scene = self._scenes[44 <= second < 46]
        messages, height = dict(scene), 10 * (number % 7)
        if 10 <= second < 12 or number % 41 == 0:
            del messages["depth"]
        if number % 5 == 0 and second < 10:
            messages["color"] = self._blank
        elif number % 53 == 0:
            messages["color"] = copy.copy(messages["color"])
            for field, value in SPOILS[number % len(SPOILS)].items():
                setattr(messages["color"], field, value)
        is_sound = "depth" in messages and messages["color"] is scene["color"]
        self._sent[stamp_ns(messages["color"])] = (self._listening_time(), height, is_sound)
        if len(self._sent) > 10 * RATE:
            self._sent.popitem(last=False)
        mount = TransformStamped(child_frame_id="optical")
        mount.header = Header(stamp=self._header.stamp, frame_id="base")
        mount.transform.translation.z = float(height)
        self._tf.publish(TFMessage(transforms=[mount]))
        started = time.monotonic()
        for name, message in messages.items():
            self._senders[name].publish(message)
        if (spent := time.monotonic() - started) > DELIVERY:
            self._blocked += spent
            print(f"frame {self.counts['sent']}: the camera was blocked for {spent:.2f} s")

    def _listening_time(self) -> float:
        """A node that is frozen while it holds a shared-memory lock blocks the camera too. Poses
        that had already arrived then wait unheard, which is not the node's lateness."""
        return time.monotonic() - self._blocked

    def _hear(self, poses: PoseArray) -> None:
        self.counts["answered"] += 1
        if poses.poses:
            self.counts["with poses"] += 1
            sent, height, is_sound = self._sent.get(stamp_ns(poses), (0.0, 0, False))
            is_placed = all(0 < pose.position.z - height < 2 for pose in poses.poses)
            self.counts["wrong"] += not (is_sound and is_placed)
            if (age := self._listening_time() - sent) > NodeSettings.max_age + DELIVERY:
                self.counts["stale"] += 1
                print(f"frame {self.counts['sent']}: poses came {age:.2f} s late")


def main(minutes: int, arguments: list[str]) -> int:
    model = dict(word.split(":=") for word in arguments).get("model", NodeSettings.model)
    start_ros()
    camera, executor, memories = FaultyCamera(model), SingleThreadedExecutor(), []
    executor.add_node(camera)

    def play(second: int) -> None:
        started = time.monotonic()
        for frame in range(1, RATE + 1):
            camera.send(second)
            executor.spin_once(0)
            while (left := started + frame / RATE - time.monotonic()) > 0:
                executor.spin_once(left)

    arguments = ["target_frame:=base", *arguments]
    with tempfile.TemporaryFile("w+") as log, launched(*arguments, log=log) as launch:
        while not camera.counts["with poses"] and launch.poll() is None:
            play(59)
        (node,) = launch.children()
        for minute in range(1, minutes + 1):
            before = camera.counts["with poses"]
            samples = []
            for second in range(60):
                camera.upset(second, node)
                play(second)
                samples.append(node.memory_info())
            camera.counts["blind minutes"] += camera.counts["with poses"] == before
            # How much of the camera's shared segment is mapped depends on how far the node has
            # ever lagged, so that is shown apart.
            memories.append(statistics.median(x.rss - x.shared for x in samples[-10:]) / 1e6)
            sizes = f"{memories[-1]:.0f} MB own and {samples[-1].shared / 1e6:.0f} MB shared"
            print(f"minute {minute}: {sizes}, {dict(camera.counts)}", flush=True)
        log.seek(0)
        crashes = log.read().count("Traceback") + (launch.poll() is not None)
    growth = memories[-1] / memories[0] - 1
    print(f"{crashes} crashes; own memory changed by {growth:+.1%} after the first minute")
    faults = sum(camera.counts[name] for name in ("wrong", "stale", "blind minutes"))
    return int(crashes + faults > 0 or growth > MAX_GROWTH)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 30, sys.argv[2:]))
