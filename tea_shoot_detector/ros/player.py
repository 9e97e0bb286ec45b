"""Plays a bag's camera and transforms in real time, with /clock. It needs no rosbag2."""

import time
from pathlib import Path

import click
import rclpy
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from rosidl_runtime_py.utilities import get_message

from tea_shoot_detector.bags.reading import INFO_TYPE, STATIC_TF_TOPIC, TF_TYPE, Bag, open_bag
from tea_shoot_detector.errors import InputError, TeaShootError
from tea_shoot_detector.ros.qos import STATIC_TF

LISTENER_TIMEOUT = 60.0
DISCOVERY = 3.5  # seconds: a node that missed one DDS announcement hears the next within three
LAST_ANSWER = 1.0


class Player:
    def __init__(self, node: Node, bag: Bag, image_topics: tuple[str, ...]) -> None:
        self._bag, self._image_topics = bag, image_topics
        if image_topics[0] not in bag.types:
            raise InputError(f"the bag has no topic {image_topics[0]}")
        self._publishers = {
            topic: node.create_publisher(
                get_message(kind), topic, STATIC_TF if topic == STATIC_TF_TOPIC else 10
            )
            for topic, kind in bag.types.items()
            if topic in image_topics or kind in (INFO_TYPE, TF_TYPE)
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
        started = time.monotonic()
        for topic, stamp, cdr in self._bag.messages(self._publishers):
            due = started + (stamp - self._bag.start_ns) / 1e9 / rate
            time.sleep(max(due - time.monotonic(), 0))
            self._clock.publish(Clock(clock=Time(nanoseconds=stamp).to_msg()))
            self._publishers[topic].publish(cdr)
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
        with open_bag(bag) as opened:
            player = Player(Node("tea_shoot_player"), opened, image_topics)
            player.wait_for_listener()
            player.play(rate)
            for note in opened.notes:
                click.echo(f"Note: {note}", err=True)
    except TeaShootError as error:
        raise click.ClickException(str(error)) from error
    except KeyboardInterrupt:
        pass
    finally:
        rclpy.shutdown()
