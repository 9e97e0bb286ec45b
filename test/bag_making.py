"""The demo bag, recorded again in other ways."""

from rosbags import rosbag1, rosbag2
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin

from recording import DEMO_BAG
from tea_shoot_detector.bags.reading import ROS2_TYPES, open_bag

COLOR = "/camera/color/image_raw/compressed"
DEPTH = "/camera/aligned_depth_to_color/image_raw/compressedDepth"


def demo_messages(frames=6):
    """Each is topic, type, time and CDR."""
    with open_bag(DEMO_BAG) as bag:
        end = [message.time_ns for message in bag.messages([COLOR])][frames - 1]
        return [
            (m.topic, bag.types[m.topic], *m[1:]) for m in bag.messages(bag.types) if m[1] <= end
        ]


def write_ros2(path, messages, storage="MCAP", compression="NONE"):
    writer = rosbag2.Writer(path, version=8, storage_plugin=StoragePlugin[storage])
    writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    return _write(writer, path, messages, lambda cdr, _: cdr)


def write_ros1(path, messages, compression=None):
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 100_000
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    return _write(writer, path, messages, ROS2_TYPES.cdr_to_ros1)


def _write(writer, path, messages, convert):
    with writer:
        connections = {
            topic: writer.add_connection(topic, kind, typestore=ROS2_TYPES)
            for topic, kind in dict(message[:2] for message in messages).items()
        }
        for topic, kind, time_ns, cdr in messages:
            writer.write(connections[topic], time_ns, convert(cdr, kind))
    return path
