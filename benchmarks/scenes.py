"""Frames for the benchmarks."""

from pathlib import Path

import cv2
from numpy.typing import NDArray

from tea_shoot_detector import Camera
from tea_shoot_detector.bags.cameras import with_topics_of
from tea_shoot_detector.bags.reading import open_bag
from tea_shoot_detector.camera.encodings import decode_color, decode_depth
from tea_shoot_detector.ros.node_settings import NodeSettings

DEMO_BAG = Path(__file__).resolve().parents[1] / "examples" / "demo_bag"


def demo_frame(size_wh: tuple[int, int]) -> tuple[NDArray, NDArray, Camera]:
    """The demo bag's first frame, scaled."""
    with open_bag(DEMO_BAG) as bag:
        topics = with_topics_of(bag, NodeSettings())
        color, depth, info = map(
            bag.first, (topics.color_topic, topics.depth_topic, topics.camera_info_topic)
        )
    return (
        cv2.resize(decode_color(color), size_wh),
        cv2.resize(decode_depth(depth, 0.001), size_wh, interpolation=cv2.INTER_NEAREST),
        Camera.from_matrix((info.width, info.height), info.k).resized(size_wh),
    )
