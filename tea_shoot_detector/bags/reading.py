"""Opens a bag of any kind, and gives its messages as ROS 2 would serialise them."""

import contextlib
import itertools
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from tea_shoot_detector.bags import salvage
from tea_shoot_detector.errors import InputError

# The messages that we read are the same in every distribution, so a bag's own are not needed.
ROS2_TYPES = get_typestore(Stores.ROS2_HUMBLE)
INFO_TYPE, TF_TYPE = "sensor_msgs/msg/CameraInfo", "tf2_msgs/msg/TFMessage"
STATIC_TF_TOPIC = "/tf_static"


class Message(NamedTuple):
    topic: str
    time_ns: int  # when it was recorded
    cdr: bytes


@dataclass
class Bag:
    path: Path
    types: dict[str, str]  # of each topic that has messages
    counts: Counter[str]
    start_ns: int
    end_ns: int
    notes: list[str]  # what was damaged
    _records: Callable[[Collection[str], int | None], Iterator[salvage.Record]]

    def messages(self, topics: Collection[str], start_ns: int | None = None) -> Iterator[Message]:
        """In recorded order. Damage ends the reading, with a note."""
        try:
            for topic, kind, time_ns, content in self._records(topics, start_ns) if topics else ():
                if topic in topics and time_ns >= (start_ns or 0):
                    cdr = ROS2_TYPES.ros1_to_cdr(content, kind) if _is_ros1(self.path) else content
                    yield Message(topic, time_ns, bytes(cdr))
        except Exception as error:  # each storage and compression library has errors of its own
            if (note := f"{self.path} is damaged part-way ({error})") not in self.notes:
                self.notes.append(note)

    def topics_of(self, *kinds: str) -> list[str]:
        return sorted(topic for topic, kind in self.types.items() if kind in kinds)

    def first(self, topic: str) -> Any:
        """The first readable one of the topic's first messages, or None."""
        for message in itertools.islice(self.messages([topic]), 5):
            with contextlib.suppress(Exception):
                return ROS2_TYPES.deserialize_cdr(message.cdr, self.types[topic])
        return None


def _is_ros1(path: Path) -> bool:
    return path.name.endswith((".bag", ".bag.active"))


@contextlib.contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """`path` is a ROS 2 bag's folder or one of its files, or a ROS 1 bag."""
    if not path.exists():
        raise InputError(f"the bag {path} does not exist")
    path = path.parent if path.name == "metadata.yaml" else path
    with contextlib.ExitStack() as stack:
        try:
            bag = _indexed(path, stack)
        except Exception as error:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            bag = _salvaged(path, scratch, error)
        yield bag


def _indexed(path: Path, stack: contextlib.ExitStack) -> Bag:
    if salvage.has_unmerged_journal(path):
        raise InputError("SQLite's journal is not merged")
    reader: Any = stack.enter_context((rosbag1 if _is_ros1(path) else rosbag2).Reader(path))
    connections = [connection for connection in reader.connections if connection.msgcount]
    counts: Counter[str] = Counter()
    for connection in connections:
        counts[connection.topic] += connection.msgcount

    def records(topics: Collection[str], start_ns: int | None) -> Iterator[salvage.Record]:
        if wanted := [connection for connection in connections if connection.topic in topics]:
            for connection, time_ns, content in reader.messages(wanted, start_ns):
                yield connection.topic, connection.msgtype, time_ns, salvage.unpacked(content)

    types = {connection.topic: connection.msgtype for connection in connections}
    return Bag(path, types, counts, reader.start_time, reader.end_time, [], records)


def _salvaged(path: Path, scratch: Path, cause: Exception) -> Bag:
    """A recorder that loses power leaves no index, and a torn last record."""
    files, notes = salvage.storage_files(path, scratch), []

    def records(*_: object) -> Iterator[salvage.Record]:
        for file in files:
            try:
                yield from salvage.scan(file)
            except Exception:
                notes.append(f"{file.name} is cut short")

    bag = Bag(path, {}, Counter(), 2**63, 0, [], records)
    for topic, kind, time_ns, _ in records():
        bag.types[topic] = kind
        bag.counts[topic] += 1
        bag.start_ns, bag.end_ns = min(bag.start_ns, time_ns), max(bag.end_ns, time_ns)
    if not bag.types:
        raise InputError(f"cannot read the bag {path}: {' '.join(str(cause).split())}")
    if notes or path.is_dir():
        bag.notes.append(
            f"{', '.join(notes) or f'{path} was not closed'}: read the "
            f"{bag.counts.total()} whole messages, over {(bag.end_ns - bag.start_ns) / 1e9:.1f} s"
        )
    return bag
