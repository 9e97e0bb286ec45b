"""Each preset against a stand-in for its driver's default output, and the transport between."""

import dataclasses
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest
from rclpy.qos import qos_profile_sensor_data
from rclpy.utilities import get_rmw_implementation_identifier
from sensor_msgs.msg import CameraInfo

from ros.rig import OPTICAL, Launch, image_message, info_message, pose_matrices, tf_message
from tea_shoot_detector import Camera
from tea_shoot_detector.camera.depth import to_millimetres
from tea_shoot_detector.camera.registration import register_depth
from tea_shoot_detector.geometry import rigid_transform
from tea_shoot_detector.ros.inputs import MatchedSubscription
from tea_shoot_detector.ros.qos import PROFILE_VARIABLE, shipped_profile

REALSENSE_DEPTH = "/camera/camera/depth/image_rect_raw"
ZED_DEPTH = "/zed/zed_node/depth/depth_registered"
BARREL = ("plumb_bob", (-0.12, 0.03, 0.0, 0.0, 0.0))
RATIONAL = ("rational_polynomial", (0.2, 0.0, 0.0, 0.0, 0.0, 0.35, 0.0, 0.0))
# Preset, colour topic, depth topic, colour encoding, lens, and where depth is seen from.
DRIVERS = [
    ("realsense", "/camera/camera/color/image_raw", REALSENSE_DEPTH, "rgb8", None, "beside"),
    (
        "realsense_d405",
        "/camera/camera/color/image_rect_raw",
        REALSENSE_DEPTH,
        "rgb8",
        BARREL,
        "at",
    ),
    ("realsense_d405", "/camera/camera/color/image_raw", REALSENSE_DEPTH, "rgb8", BARREL, "at"),
    ("orbbec", "/camera/color/image_raw", "/camera/depth/image_raw", "rgb8", None, "aligned"),
    ("zed", "/zed/zed_node/rgb/color/rect/image", ZED_DEPTH, "bgra8", None, "aligned"),
    ("oak", "/oak/rgb/image_raw", "/oak/stereo/image_raw", "bgr8", RATIONAL, "aligned"),
]


@pytest.mark.parametrize(("preset", "color", "depth", "encoding", "lens", "view"), DRIVERS)
def test_a_preset_gives_true_poses(make_rig, frame, preset, color, depth, encoding, lens, view):
    rgb, camera, depth_camera, depth_m = frame.rgb, frame.camera, frame.camera, frame.depth_m
    if lens:
        camera = dataclasses.replace(camera, distortion_model=lens[0], distortion=lens[1])
        rgb = cv2.remap(rgb, frame.camera.project(camera.pixel_rays()), None, cv2.INTER_CUBIC)
    to_color = rigid_transform([0.015 * (view == "beside"), 0, 0], [0, 0, 0, 1])
    if view == "beside":
        depth_camera, finer = (
            Camera(848, 480, 520, 520, 420, 243),
            np.kron(depth_m, np.ones((2, 2))),
        )
        fine_camera = frame.camera.resized(finer.shape[::-1])
        depth_m = register_depth(
            finer.astype("f4"), fine_camera, depth_camera, np.linalg.inv(to_color)
        )
        depth_camera = depth_camera.resized(depth_m.shape[::-1])
    pixels = {"rgb8": rgb, "bgr8": rgb[..., ::-1], "bgra8": cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA)}
    depths = (to_millimetres(depth_m), "16UC1")
    if preset == "zed":
        depths = (np.where(depth_m > 0, depth_m, np.nan).astype("f4"), "32FC1")
    rig, depth_frame = make_rig(camera=(color, depth)), OPTICAL if view == "aligned" else "depth"
    lens_fields = {"d": list(camera.distortion), "distortion_model": camera.distortion_model}
    rig.color_info.publish(info_message(camera, **lens_fields))
    rig.depth_info.publish(info_message(depth_camera))
    rig.tf_static.publish(tf_message(OPTICAL, "depth", to_color))

    def answered():
        rig.seconds += 1
        rig.color.publish(image_message(pixels[encoding], encoding, rig.seconds))
        rig.depth.publish(image_message(*depths, rig.seconds, depth_frame))
        return rig.wait_for(lambda: rig.answer("picking_poses"), timeout=1)

    with Launch(f"camera:={preset}"):
        assert any((poses := answered()) and poses.poses for _ in range(60))
    cuts = pose_matrices(rig.answer("picking_poses"))[:, :3, 3]
    truths, errors = frame.nearest_truth(cuts)
    assert len(errors) >= 8
    assert np.median(errors) < 0.005
    # A lens that is ignored pulls every cut point toward the middle, by a few percent.
    true_uv = np.array([truth["pick_xyz"] for truth in truths])
    radii = [np.linalg.norm(points[:, :2] / points[:, 2:], axis=1) for points in (cuts, true_uv)]
    assert np.median((radii[0] / radii[1])[radii[1] > 0.3]) == pytest.approx(1, abs=0.015)


def test_a_camera_that_restarts_with_other_qos_is_heard_again(make_rig, frame):
    with Launch():
        for number, qos in enumerate((5, qos_profile_sensor_data, 5)):
            rig = make_rig(qos=qos)
            rig.seconds += 100 * number
            assert any(rig.ask(frame.rgb[:96, :128].copy(), timeout=0.5) for _ in range(90))
            for publisher in (rig.color, rig.depth):
                rig.destroy_publisher(publisher)


def test_a_camera_info_that_was_sent_once_is_heard_from_the_moment_of_activation(make_rig, frame):
    rig, heard = make_rig(), []
    topic = rig.color_info.topic_name
    rig.color_info.publish(info_message(frame.camera))
    assert rig.wait_for(lambda: rig.count_publishers(topic))
    MatchedSubscription(rig, CameraInfo, topic, 1, heard.append)
    assert rig.wait_for(lambda: heard, 10)


def test_qos_overrides_apply_and_a_clash_is_named(make_rig, tmp_path):
    (tmp_path / "qos.yaml").write_text("""/**:
      ros__parameters:
        qos_overrides:
          /camera/camera/color/image_raw: {subscription: {reliability: reliable}}
          /tea_shoot_detector/markers: {publisher: {reliability: best_effort}}""")
    rig = make_rig(qos=qos_profile_sensor_data)
    with Launch(f"params_file:={tmp_path}/qos.yaml"):
        assert rig.hears_problem("its publisher is best effort, but qos_overrides demand reliable")
        (offer,) = rig.get_publishers_info_by_topic("/tea_shoot_detector/markers")
    assert offer.qos_profile.reliability == qos_profile_sensor_data.reliability


def test_lost_images_are_counted_and_the_remedy_named(make_rig, frame):
    rig, small, rng = make_rig(), frame.rgb[:96, :128].copy(), np.random.default_rng(0)

    def lossy_camera():
        rig.seconds += rng.integers(1, 4) / 30
        rig.color.publish(image_message(small, "rgb8", rig.seconds))

    with Launch():
        rig.create_timer(0.05, lossy_camera)
        assert rig.hears_problem("were lost on the way: ")
    assert "lower its resolution" in rig.heard["diagnostics"][-1].status[0].message
    assert rig.diagnosed("colour images lost in transport, in all") >= 10


def test_the_shipped_profile_applies_unless_the_user_has_their_own(make_rig, frame, tmp_path):
    rig, own = make_rig(), tmp_path / "own.xml"
    own.write_text(shipped_profile().read_text())
    for given, expected in (({}, shipped_profile()), ({PROFILE_VARIABLE: str(own)}, own)):
        with Launch(env=given) as launch:
            rig.warm_up(frame)
            (node,) = psutil.Process(launch.process.pid).children()
            assert node.environ()[PROFILE_VARIABLE] == str(expected)


def test_the_shipped_profile_delivers_large_best_effort_images(make_rig):
    if "fastrtps" not in get_rmw_implementation_identifier():
        pytest.skip("the profile is Fast DDS's")
    rig = make_rig(camera=None)
    command = [sys.executable, Path(__file__).with_name("large_camera.py")]
    env = os.environ | {PROFILE_VARIABLE: str(shipped_profile())}

    def most_of_20_images_in_a_row_are_answered():
        numbers = [boxes.header.stamp.sec for boxes in rig.heard["detections"][-18:]]
        return len(numbers) == 18 and numbers[-1] - numbers[0] < 20

    with Launch("color_topic:=/large"), subprocess.Popen(command, env=env) as camera:
        is_delivered = rig.wait_for(most_of_20_images_in_a_row_are_answered)
        camera.terminate()
    assert is_delivered
