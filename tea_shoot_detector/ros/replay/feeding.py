"""Feeds a bag's messages to the assembler, on the bag's own clock."""

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from rclpy.serialization import deserialize_message
from rosidl_runtime_py.utilities import get_message

from tea_shoot_detector.bags.reading import INFO_TYPE, STATIC_TF_TOPIC, TF_TYPE, Bag, Message
from tea_shoot_detector.ros.assembler import Frame, FrameAssembler
from tea_shoot_detector.ros.node_settings import NodeSettings

TF_LEAD_NS = 10**9  # transforms just before the start bracket its first images


class Feeder:
    def __init__(self, bag: Bag, settings: NodeSettings) -> None:
        self._bag, self._now = bag, -math.inf
        self._ready: deque[tuple[float, Frame]] = deque()
        self.assembler = FrameAssembler(settings, lambda f: self._ready.append((self._now, f)))
        self.unreadable = 0
        topics = self.assembler.topics
        self._infos = {topics.camera_info_topic, topics.depth_info_topic}
        self._infos &= set(bag.topics_of(INFO_TYPE))
        self._transforms = {"/tf", STATIC_TF_TOPIC} & set(bag.topics_of(TF_TYPE))

    def frames(
        self, start_ns: int, end_ns: float, others: dict[str, Callable[[Message, Any], None]]
    ) -> Iterator[Frame]:
        """Each frame waits for its transforms as long as the node's would.

        `others` maps topics to what should also hear their messages.
        """
        bag, topics, wait = self._bag, self.assembler.topics, self.assembler.settings.tf_wait
        context = self._infos | self._transforms
        wanted = (context | {topics.color_topic, topics.depth_topic, *others}) & set(bag.types)
        earlier = itertools.takewhile(lambda m: m.time_ns < start_ns, bag.messages(context))
        last_ns = end_ns + 1e9 * (wait + self.assembler.settings.depth_wait)
        for message in itertools.chain(earlier, bag.messages(wanted, start_ns)):
            if message.time_ns > last_ns:
                break
            is_early = message.topic == "/tf" and message.time_ns < start_ns - TF_LEAD_NS
            if is_early or (message.topic == topics.color_topic and message.time_ns > end_ns):
                continue
            self._now = message.time_ns / 1e9
            self.assembler.expire(self._now)
            while self._ready and self._now > self._ready[0][0] + wait:
                yield self._ready.popleft()[1]
            try:
                content = deserialize_message(message.cdr, get_message(bag.types[message.topic]))
            except (RuntimeError, ValueError):
                self.unreadable += 1
                continue
            self._deliver(message.topic, content)
            if message.topic in others:
                others[message.topic](message, content)
        self.assembler.expire(math.inf)
        while self._ready:
            yield self._ready.popleft()[1]

    def _deliver(self, topic: str, content: Any) -> None:
        assembler = self.assembler
        if topic == assembler.topics.color_topic:
            assembler.add_color(content, self._now)
        elif topic == assembler.topics.depth_topic:
            assembler.add_depth(content, self._now)
        elif topic in self._infos:
            assembler.infos[topic] = content
        elif topic in self._transforms:
            assembler.transforms.add(content, static=topic == STATIC_TF_TOPIC)
