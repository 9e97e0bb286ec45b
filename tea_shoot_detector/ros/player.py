"""Plays a bag's camera and transforms in real time, with /clock. It needs no rosbag2."""

import time
from pathlib import Path

import click
import rclpy
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from rosbags.highlevel import AnyReader
from rosgraph_msgs.msg import Clock
from rosidl_runtime_py.utilities import get_message

from tea_shoot_detector.errors import InputError, TeaShootError
from tea_shoot_detector.ros.bags import ROS2_TYPES, open_bag, read_messages
from tea_shoot_detector.ros.qos import STATIC_TF

PLAYED_TYPES = ("sensor_msgs/msg/CameraInfo", "tf2_msgs/msg/TFMessage")
LISTENER_TIMEOUT = 60.0
DISCOVERY = 3.5  # seconds: a node that missed one DDS announcement hears the next within three
LAST_ANSWER = 1.0


class Player:
    def __init__(self, node: Node, reader: AnyReader, image_topics: tuple[str, ...]) -> None:
        self._reader, self._image_topics = reader, image_topics
        if image_topics[0] not in reader.topics:
            raise InputError(f"the bag has no topic {image_topics[0]}")
        self._connections = [
            connection
            for connection in reader.connections
            if connection.topic in image_topics or connection.msgtype in PLAYED_TYPES
        ]
        self._publishers = {
            topic: node.create_publisher(
                get_message(kind), topic, STATIC_TF if topic == "/tf_static" else 10
            )
            for topic, kind in {(item.topic, item.msgtype) for item in self._connections}
        }
        self._clock = node.create_publisher(Clock, "/clock", 10)

    def wait_for_listener(self) -> None:
        deadline = time.monotonic() + LISTENER_TIMEOUT
        while not self._publishers[self._image_topics[0]].get_subscription_count():
            if time.monotonic() > deadline:
                raise InputError(f"nothing subscribed to {self._image_topics[0]}")
            time.sleep(0.05)
        time.sleep(DISCOVERY)

    def play(self, rate: float) -> None:
        reader, started = self._reader, time.monotonic()
        for connection, stamp, raw in read_messages(reader, self._connections):
            due = started + (stamp - reader.start_time) / 1e9 / rate
            time.sleep(max(due - time.monotonic(), 0))
            self._clock.publish(Clock(clock=Time(nanoseconds=stamp).to_msg()))
            payload = raw if reader.is2 else ROS2_TYPES.ros1_to_cdr(raw, connection.msgtype)
            self._publishers[connection.topic].publish(bytes(payload))
        for publisher in self._publishers.values():
            publisher.wait_for_all_acked(Duration(seconds=2))
        time.sleep(LAST_ANSWER)


@click.command(context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
@click.argument("bag", type=click.Path(path_type=Path))
@click.option("--image", "image_topics", multiple=True, required=True, help="Colour, then depth.")
@click.option("--rate", type=click.FloatRange(0.001), default=1.0, help="1 is real time.")
def main(bag: Path, image_topics: tuple[str, ...], rate: float) -> None:
    """Play BAG once, as soon as something listens to its colour topic."""
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        with open_bag(bag) as reader:
            player = Player(Node("tea_shoot_player"), reader, image_topics)
            player.wait_for_listener()
            player.play(rate)
    except TeaShootError as error:
        raise click.ClickException(str(error)) from error
    except KeyboardInterrupt:
        pass
    finally:
        rclpy.shutdown()
