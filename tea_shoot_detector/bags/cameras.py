"""Finds a camera's topics in a bag."""

import dataclasses
import os

from tea_shoot_detector.bags.reading import INFO_TYPE, Bag
from tea_shoot_detector.camera.encodings import DEPTH_ENCODINGS
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.ros.node_settings import (
    IMAGE_TYPES,
    NodeSettings,
    Topics,
    info_topic_beside,
    is_compressed,
)

INFRARED_ENCODINGS = ("mono8", "8UC1")


def with_topics_of(bag: Bag, settings: NodeSettings) -> NodeSettings:
    """Topics that are set stay. The rest are the preset's if recorded, or else the bag's own."""
    for field in dataclasses.fields(Topics):
        if (topic := getattr(settings, field.name)) and topic not in bag.types:
            raise InputError(f"the bag has no topic {topic}; it has {', '.join(sorted(bag.types))}")
    firsts = {
        topic: message
        for topic in bag.topics_of(*IMAGE_TYPES)
        if "/debug_image" not in topic and not topic.startswith("/ground_truth/")
        if (message := bag.first(topic))
    }
    kinds = {topic: getattr(m, "encoding", "") or m.format for topic, m in firsts.items()}
    depths = [topic for topic, kind in kinds.items() if kind.startswith(tuple(DEPTH_ENCODINGS))]
    greys = [topic for topic, kind in kinds.items() if kind.startswith(INFRARED_ENCODINGS)]
    colors = [topic for topic in kinds if topic not in depths + greys] or greys
    preset = settings.topics(bag.types)
    color = preset.color_topic
    if color not in bag.types:
        color = _only_one("color_topic", colors)
    depth = preset.depth_topic
    if depth not in bag.types and depths:
        # With two cameras, the colour's own depth has the most of its name in common.
        shared = {topic: len(os.path.commonpath([f"/{topic}", f"/{color}"])) for topic in depths}
        depth = _only_one("depth_topic", [t for t in depths if shared[t] == max(shared.values())])

    def info_for(topic: str) -> str:
        beside, image = info_topic_beside(topic), firsts.get(topic)
        if beside in bag.types or image is None:
            return beside
        infos = {name: bag.first(name) for name in bag.topics_of(INFO_TYPE)}
        own = [
            n for n, info in infos.items() if info and info.header.frame_id == image.header.frame_id
        ]
        return own[0] if len(own) == 1 else beside

    return dataclasses.replace(
        settings,
        color_topic=color,
        depth_topic=depth,
        camera_info_topic=settings.camera_info_topic or info_for(color),
        depth_info_topic=settings.depth_info_topic or info_for(depth),
    )


def _only_one(setting: str, topics: list[str]) -> str:
    topics = [topic for topic in topics if "aligned" in topic] or topics
    topics = [topic for topic in topics if not is_compressed(topic)] or topics
    if not topics:
        raise InputError("the bag has no colour images")
    if len(topics) > 1:
        raise InputError(f"set {setting} to one of the bag's candidates: {', '.join(topics)}")
    return topics[0]
