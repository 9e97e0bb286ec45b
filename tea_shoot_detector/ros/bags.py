"""Opens a bag, and finds the camera in it."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from rosbags.highlevel import AnyReader
from rosbags.interfaces import Connection
from rosbags.typesys import Stores, get_typestore

from tea_shoot_detector.errors import InputError
from tea_shoot_detector.ros.node_settings import IMAGE_TYPES, is_compressed

ROS2_TYPES = get_typestore(Stores.ROS2_HUMBLE)


@contextlib.contextmanager
def open_bag(path: Path) -> Iterator[AnyReader]:
    if not path.exists():
        raise InputError(f"the bag {path} does not exist")
    with contextlib.ExitStack() as stack:
        with _blaming(path):
            reader = stack.enter_context(AnyReader([path], default_typestore=ROS2_TYPES))
        yield reader


@contextlib.contextmanager
def _blaming(path: object) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each storage and compression library has errors of its own
        raise InputError(
            f"cannot read the bag {path}: {error} (a recording that was cut short may need "
            "`ros2 bag reindex` or `mcap recover`)"
        ) from error


def read_messages(
    reader: AnyReader, connections: Sequence[Connection]
) -> Iterator[tuple[Connection, int, bytes]]:
    with _blaming(reader.paths[0]):
        yield from reader.messages(connections)


def find_camera_topics(reader: AnyReader, given: dict[str, str]) -> dict[str, str]:
    """`color_topic` and `depth_topic`, unless `given`. A bag with no depth gives only the first."""
    for topic in given.values():
        if topic not in reader.topics:
            raise InputError(f"the bag has no topic {topic}; it has {', '.join(reader.topics)}")
    candidates: dict[str, list[str]] = {"color_topic": [], "depth_topic": []}
    for topic, info in reader.topics.items():
        if info.msgtype in IMAGE_TYPES and not topic.endswith("/debug_image"):
            for connection, _, raw in itertools.islice(read_messages(reader, info.connections), 1):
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
