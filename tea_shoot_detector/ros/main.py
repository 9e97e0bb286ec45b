"""The node's process."""

import signal
import threading

from tea_shoot_detector.ros.memory import exempt_what_is_loaded, share_one_heap


def main() -> int:
    share_one_heap()
    # Ctrl-C comes twice, from the terminal and from launch. rclpy's own handler would also end
    # the context under the worker while it publishes.
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    # Imported only now, so that an early Ctrl-C finds the handlers in place.
    import rclpy
    from rclpy._rclpy_pybind11 import RCLError
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.logging import get_logger
    from rclpy.signals import SignalHandlerOptions

    from tea_shoot_detector.errors import TeaShootError
    from tea_shoot_detector.ros.node import DetectorNode
    from tea_shoot_detector.ros.node_settings import NODE_NAME

    exempt_what_is_loaded()
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node = DetectorNode()
    except (TeaShootError, RCLError) as error:  # the latter: ROS cannot parse a parameter file
        get_logger(NODE_NAME).error(str(error))
        return 1
    try:
        if not node.start():
            return 1
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        while not stopping.is_set():
            executor.spin_once(timeout_sec=0.1)
        return 0
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)  # Python drops its handlers as it exits
        node.on_shutdown(None)
        node.destroy_node()
        rclpy.shutdown()
