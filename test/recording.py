"""The demo bag's frames and ground truth, read without ROS."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from tea_shoot_detector import Camera
from tea_shoot_detector.camera.encodings import decode_color, decode_depth
from tea_shoot_detector.geometry import rigid_transform

ROOT = Path(__file__).resolve().parents[1]
DEMO_BAG = ROOT / "examples" / "demo_bag"
REAL_DATA = ROOT.parent / "shared" / "data"
needs_real_data = pytest.mark.skipif(
    not REAL_DATA.is_dir(), reason="the real photos are not in ../shared/data"
)


@dataclass(frozen=True)
class RecordedFrame:
    stamp: float
    rgb: np.ndarray
    depth_m: np.ndarray
    camera: Camera
    camera_pose: np.ndarray
    truth: list

    def nearest_truth(self, points):
        """For each point in the camera's frame, the true shoot cut nearest, and the distance."""
        cuts = np.array([shoot["pick_xyz"] for shoot in self.truth])
        distances = np.linalg.norm(points[:, None] - cuts, axis=2)
        return [self.truth[index] for index in distances.argmin(axis=1)], distances.min(axis=1)


def as_matrix(position, turn):
    return rigid_transform([position.x, position.y, position.z], [turn.x, turn.y, turn.z, turn.w])


def _transform(message):
    transform = message.transforms[0].transform
    return as_matrix(transform.translation, transform.rotation)


@functools.cache
def demo_frames():
    frames, latest = [], {}
    with AnyReader([DEMO_BAG]) as reader:
        for connection, stamp, raw in reader.messages():
            message = reader.deserialize(raw, connection.msgtype)
            latest.setdefault(stamp, {})[connection.topic.split("/")[-1]] = message
    mount = _transform(next(iter(latest.values()))["tf_static"])
    for stamp, messages in latest.items():
        info = messages["camera_info"]
        frames.append(
            RecordedFrame(
                stamp / 1e9,
                decode_color(messages["compressed"]),
                decode_depth(messages["compressedDepth"], 0.001),
                Camera.from_matrix((info.width, info.height), info.k),
                _transform(messages["tf"]) @ mount,
                json.loads(messages["shoots"].data)["shoots"],
            )
        )
    return frames
