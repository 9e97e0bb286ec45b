"""Writes a ROS 2 bag of a wrist camera moving over a swaying bush."""

import dataclasses
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from rosbags.interfaces import Qos
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from tqdm import tqdm

from tea_shoot_detector.bags.qos import LATCHED
from tea_shoot_detector.camera.depth import to_millimetres
from tea_shoot_detector.camera.encodings import COMPRESSED_DEPTH_HEADER
from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.geometry import rigid_transform, to_quaternions
from tea_shoot_training.simulator.looks import Look
from tea_shoot_training.simulator.plants import Habit, grow_bush
from tea_shoot_training.simulator.render import Picture, Scene
from tea_shoot_training.simulator.truth import TrueShoot, shoots_in_view
from tea_shoot_training.simulator.views import View, pinhole

START_NS = 1_700_000_000 * 10**9
BASE, BODY, OPTICAL = "base_link", "camera_link", "camera_color_optical_frame"
# REP 103: a body has x forward and z up; its optical frame has z forward and y down.
OPTICAL_TO_BODY = rigid_transform([0, 0, 0], [-0.5, 0.5, -0.5, 0.5])
SPEED, TURN_RATE = 0.03, 5.0  # m/s along the row; degrees a second round the bush
SLOW_LAP = 8.0  # seconds: the camera sweeps to and fro, so a long bag stays over the bush
JPEG_QUALITY = 88
STORE = get_typestore(Stores.ROS2_HUMBLE)


@dataclass(frozen=True)
class Take:
    seed: int
    frames: int
    size_wh: tuple[int, int]
    distance: float
    rate: float = 15.0
    baseline: float = 0.018
    wind: float = 0.001  # metres of sway


def film(take: Take) -> Iterator[tuple[float, View, Picture, list[TrueShoot]]]:
    """Each frame's time in seconds, view, picture and truth."""
    rng = np.random.default_rng([take.seed, 2])
    bush = grow_bush(rng, Habit.random(rng), radius=0.35 + 0.55 * take.distance)
    look, scene = Look.random(rng), Scene(bush)
    top = float(np.quantile(bush.landmarks[:, 1, 2], 0.85))
    first = View(
        pinhole(take.size_wh, 70), np.array([0, 0, top]), take.distance, rng.uniform(35, 55)
    )
    for index in range(take.frames):
        time = index / take.rate
        travel = SLOW_LAP / 2 * np.sin(2 * time / SLOW_LAP)
        target = first.target + np.array([0, SPEED * travel, 0])
        view = dataclasses.replace(first, target=target, bearing=TURN_RATE * travel)
        if take.wind:
            scene = Scene(bush.swayed(time, take.wind), scene.sky_light)
        picture = scene.photograph(view, look, take.baseline, rng)
        yield time, view, picture, shoots_in_view(scene, view, picture)


def write_bag(out: Path, take: Take, true_depth: bool) -> None:
    if out.exists():
        raise InputError(f"{out} already exists: choose a new name for the bag")
    writer = Writer(out, version=8, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    connections = {}

    def write(topic: str, stamp: int, message: Any, *qos: Qos) -> None:
        kind = message.__msgtype__
        if topic not in connections:
            connections[topic] = writer.add_connection(
                topic, kind, typestore=STORE, offered_qos_profiles=qos
            )
        writer.write(connections[topic], stamp, STORE.serialize_cdr(message, kind))

    with writer:
        write("/tf_static", START_NS, _tf(START_NS, BODY, OPTICAL, OPTICAL_TO_BODY), LATCHED)
        for time, view, picture, shoots in tqdm(film(take), total=take.frames, unit="frame"):
            assert picture.stereo_depth is not None
            stamp = START_NS + round(time * 1e9)
            header = _header(stamp, OPTICAL)
            write("/tf", stamp, _tf(stamp, BASE, BODY, view.pose @ np.linalg.inv(OPTICAL_TO_BODY)))
            for stream in ("color", "aligned_depth_to_color"):
                write(f"/camera/{stream}/camera_info", stamp, _camera_info(header, view.camera))
            write("/camera/color/image_raw/compressed", stamp, _color(header, picture.rgb))
            depth = _depth(header, picture.stereo_depth)
            write("/camera/aligned_depth_to_color/image_raw/compressedDepth", stamp, depth)
            truth = {"stamp_ns": stamp, "shoots": [shoot.to_record() for shoot in shoots]}
            write("/ground_truth/shoots", stamp, _new("std_msgs/String", json.dumps(truth)))
            if true_depth:
                write(
                    "/ground_truth/depth/compressedDepth", stamp, _depth(header, picture.true_depth)
                )


def _new(kind: str, *fields: Any) -> Any:
    return STORE.types[kind.replace("/", "/msg/")](*fields)


def _header(stamp: int, frame: str) -> Any:
    return _new("std_msgs/Header", _new("builtin_interfaces/Time", *divmod(stamp, 10**9)), frame)


def _tf(stamp: int, parent: str, child: str, pose: NDArray) -> Any:
    shift = _new("geometry_msgs/Vector3", *pose[:3, 3])
    turn = _new("geometry_msgs/Quaternion", *to_quaternions(pose[None, :3, :3])[0])
    transform = _new("geometry_msgs/Transform", shift, turn)
    stamped = _new("geometry_msgs/TransformStamped", _header(stamp, parent), child, transform)
    return _new("tf2_msgs/TFMessage", [stamped])


def _camera_info(header: Any, camera: Camera) -> Any:
    k, r, p = (m.ravel() for m in (camera.matrix, np.eye(3), camera.matrix @ np.eye(3, 4)))
    whole = _new("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    lens = ("plumb_bob", np.zeros(5), k, r, p)
    return _new("sensor_msgs/CameraInfo", header, camera.height, camera.width, *lens, 0, 0, whole)


def _color(header: Any, rgb: NDArray) -> Any:
    jpeg = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
    return _new("sensor_msgs/CompressedImage", header, "rgb8; jpeg compressed bgr8", jpeg.ravel())


def _depth(header: Any, depth_m: NDArray) -> Any:
    png = cv2.imencode(".png", to_millimetres(depth_m), [cv2.IMWRITE_PNG_COMPRESSION, 9])[1]
    payload = np.frombuffer(COMPRESSED_DEPTH_HEADER.pack(0, 0, 0) + png.tobytes(), np.uint8)
    return _new("sensor_msgs/CompressedImage", header, "16UC1; compressedDepth png", payload)
