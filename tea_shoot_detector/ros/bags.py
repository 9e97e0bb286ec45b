"""Opens a bag, and finds the camera in it."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.typesys import Stores, get_typestore

from tea_shoot_detector.errors import InputError
from tea_shoot_detector.ros.node_settings import IMAGE_TYPES, is_compressed

ROS2_TYPES = get_typestore(Stores.ROS2_HUMBLE)


@contextlib.contextmanager
def open_bag(path: Path) -> Iterator[AnyReader]:
    if not path.exists():
        raise InputError(f"the bag {path} does not exist")
    try:
        with AnyReader([path], default_typestore=ROS2_TYPES) as reader:
            yield reader
    except (AnyReaderError, rosbag1.ReaderError, rosbag2.ReaderError, FileNotFoundError) as error:
        raise InputError(f"cannot read the bag {path}: {error}") from error


def find_camera_topics(reader: AnyReader, given: dict[str, str]) -> dict[str, str]:
    """`color_topic` and `depth_topic`, unless `given`. A bag with no depth gives only the first."""
    candidates: dict[str, list[str]] = {"color_topic": [], "depth_topic": []}
    for topic, info in reader.topics.items():
        if info.msgtype in IMAGE_TYPES and not topic.endswith("/debug_image"):
            for connection, _, raw in itertools.islice(reader.messages(info.connections), 1):
                message = reader.deserialize(raw, connection.msgtype)
                encoding = getattr(message, "encoding", "") or getattr(message, "format", "")
                if encoding.startswith(("16UC1", "32FC1", "mono16")):
                    candidates["depth_topic"].append(topic)
                elif not encoding.startswith(("mono8", "8UC1")):  # a stereo camera's infrared
                    candidates["color_topic"].append(topic)
    found = dict(given)
    for name, topics in candidates.items():
        if name in given or (name == "depth_topic" and not topics):
            continue
        topics = [topic for topic in topics if "aligned" in topic] or topics
        topics = [topic for topic in topics if not is_compressed(topic)] or topics
        if len(topics) != 1:
            raise InputError(
                f"name the bag's {name}:= yourself; candidates: {', '.join(topics) or 'none'}"
            )
        found[name] = topics[0]
    return found
