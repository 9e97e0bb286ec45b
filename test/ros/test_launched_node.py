import time

import numpy as np
import pytest
from lifecycle_msgs.msg import State, Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rclpy.qos import qos_profile_sensor_data

from recording import REAL_DATA, needs_real_data
from ros.rig import (
    OPTICAL,
    PATIENT,
    Launch,
    header,
    image_message,
    info_message,
    pose_matrices,
    tf_message,
)
from tea_shoot_detector import Camera, Detector
from tea_shoot_detector.camera.depth import read_depth
from tea_shoot_detector.camera.encodings import decode_color
from tea_shoot_detector.camera.photos import read_photo
from tea_shoot_detector.camera.registration import register_depth
from tea_shoot_detector.geometry import rigid_transform, transform_points

MOVED_AND_TURNED = rigid_transform([0.4, -0.2, 0.9], [0.6, -0.3, 0.2, 0.7])


@pytest.fixture
def running(make_rig, frame):
    with Launch(*PATIENT) as launch:
        rig = make_rig()
        rig.warm_up(frame)
        yield rig
        assert "Traceback" not in launch.output


def test_poses_are_in_the_target_frame_as_it_stood_at_the_images_stamp(make_rig, frame, shoots):
    def arm_passes_by():
        """It goes through the right pose at the next stamp, and has since moved on."""
        for offset in (-0.25, 0.25):
            passing = rigid_transform([offset, 0, 0], [0, 0, 0, 1]) @ MOVED_AND_TURNED
            rig.tf.publish(tf_message("base", OPTICAL, passing, rig.seconds + 1 + offset))

    with Launch("target_frame:=base", "namespace:=left", "tf_wait:=1", *PATIENT):
        rig = make_rig(namespace="/left")
        rig.color_info.publish(info_message(frame.camera))
        assert rig.ask_until(lambda: True, frame.rgb, frame.depth_m)
        assert not rig.has_poses(), "there is no transform yet"
        assert len(rig.answer("detections").detections) == len(shoots)
        for _ in range(30):
            arm_passes_by()
            if rig.ask(frame.rgb, frame.depth_m) and rig.has_poses():
                break

    boxes, poses, solids = map(rig.answer, ("detections", "picking_poses", "detections_3d"))
    assert boxes.header == header(rig.seconds, OPTICAL)
    assert poses.header == solids.header == header(rig.seconds, "base")
    centres = [(d.bbox.center.position.x, d.bbox.center.position.y) for d in boxes.detections]
    assert centres == pytest.approx((shoots.boxes[:, :2] + shoots.boxes[:, 2:]) / 2, abs=0.01)

    expected, matrices, turn = shoots.pickable(), pose_matrices(poses), MOVED_AND_TURNED[:3, :3]
    assert matrices[:, :3, 3] == pytest.approx(
        transform_points(MOVED_AND_TURNED, expected.pick_xyz), abs=1e-5
    )
    assert matrices[:, :3, 2] == pytest.approx(expected.axes @ turn.T, abs=1e-4)
    in_camera = transform_points(np.linalg.inv(MOVED_AND_TURNED), matrices[:, :3, 3])
    assert np.median(frame.nearest_truth(in_camera)[1]) < 0.005

    assert [solid.results[0].pose.pose for solid in solids.detections] == list(poses.poses)
    best = solids.detections[0]
    covariance = best.results[0].pose.covariance.reshape(6, 6)[:3, :3]
    assert covariance == pytest.approx(turn @ expected.covariances[0, :3, :3] @ turn.T, abs=1e-9)
    assert (best.results[0].hypothesis.class_id, best.bbox.size.z) == (
        expected.grades[0],
        pytest.approx(expected.lengths[0]),
    )
    (box,) = (detection.bbox for detection in boxes.detections if detection.id == best.id)
    assert box.size_x == pytest.approx(expected.boxes[0, 2] - expected.boxes[0, 0], abs=0.01)
    assert len([m for m in rig.answer("markers").markers if m.ns == "cut"]) == len(expected)
    assert decode_color(rig.answer("debug_image")).shape == frame.rgb.shape
    assert [item.class_name for item in rig.heard["label_info"][0].class_map] == ["shoot"]


def test_unaligned_depth_gives_no_poses_until_it_can_be_registered(running, frame):
    depth_camera = Camera(848, 480, 520, 520, 420, 243)
    to_color = rigid_transform([0.015, 0, 0], [0, 0.01, 0, 1])
    finer = frame.depth_m.repeat(2, axis=0).repeat(2, axis=1)
    fine_camera = frame.camera.resized(finer.shape[::-1])
    beside = register_depth(finer, fine_camera, depth_camera, np.linalg.inv(to_color))

    assert running.ask(frame.rgb, beside, "depth_optical")
    assert not running.answer("picking_poses").poses
    running.depth_info.publish(info_message(depth_camera))
    running.tf_static.publish(tf_message(OPTICAL, "depth_optical", to_color))
    assert running.ask_until(running.has_poses, frame.rgb, beside, "depth_optical")
    errors = frame.nearest_truth(pose_matrices(running.answer("picking_poses"))[:, :3, 3])[1]
    assert len(errors) >= 8
    assert np.median(errors) < 0.005


def test_the_node_outlives_bad_frames_lost_depth_and_a_time_jump(running, frame, shoots):
    running.color.publish(image_message(frame.rgb, "hsv8", running.seconds + 0.5))
    assert running.hears_problem("colour encoding 'hsv8' is not known")

    assert running.ask(frame.rgb)
    assert len(running.answer("detections").detections) == len(shoots)
    assert not running.answer("picking_poses").poses
    running.send(frame.rgb)
    assert running.hears_problem("no depth arrives on /camera/camera/depth/image_rect_raw")

    running.seconds -= 500
    for _ in range(2):
        assert running.ask_until(running.has_poses, frame.rgb, frame.depth_m)
    assert len(running.answer("picking_poses").poses) == shoots.has_pose.sum()

    assert running.ask(0 * frame.rgb, frame.depth_m)
    assert not running.answer("detections").detections
    running.heard["diagnostics"].clear()
    assert running.hears_problem("image topics with a publisher: /camera/camera/color/image_raw")


def test_the_newest_frame_wins_when_frames_come_too_fast(running, frame):
    before = len(running.heard["detections"])
    for _ in range(40):
        running.send(frame.rgb, frame.depth_m)
    assert running.wait_for(lambda: running.answer("detections"))
    stamps = [message.header.stamp.sec for message in running.heard["detections"][before:]]
    assert stamps == sorted(set(stamps))
    assert len(stamps) < 40
    assert running.wait_for(lambda: running.diagnosed("dropped for newer frames, in all"))


def test_a_parameter_changes_live_and_a_bad_one_is_refused(running, frame, shoots):
    set_to = running.set_to
    assert "neither a file" in set_to("model", "missing.onnx").reason
    assert "deactivate first" in set_to("camera", "zed").reason
    assert set_to("max_shoots", 3).successful
    assert running.ask(frame.rgb, frame.depth_m)
    assert len(running.answer("detections").detections) == 3 < len(shoots)
    assert set_to("model", "yolov5_tea").successful
    assert running.ask(frame.rgb, frame.depth_m)
    scores = [
        found.results[0].hypothesis.score for found in running.answer("detections").detections
    ]
    assert scores == pytest.approx(Detector("yolov5_tea")(frame.rgb).scores[:3])


def test_it_activates_itself_and_follows_the_lifecycle(running, frame):
    def change(transition):
        return running.call(
            ChangeState, "change_state", transition=Transition(id=transition)
        ).success

    assert running.call(GetState, "get_state").current_state.id == State.PRIMARY_STATE_ACTIVE
    assert change(Transition.TRANSITION_DEACTIVATE)
    running.send(frame.rgb, frame.depth_m)
    assert not running.wait_for(lambda: running.answer("detections"), timeout=1)
    for step in ("CLEANUP", "CONFIGURE", "ACTIVATE"):
        assert change(getattr(Transition, f"TRANSITION_{step}"))
    running.warm_up(frame)
    assert running.answer("picking_poses").poses


def test_a_best_effort_camera_is_heard_and_ctrl_c_is_clean(make_rig, frame):
    rig = make_rig(qos=qos_profile_sensor_data)
    with Launch() as launch:
        small = frame.rgb[:96, :128].copy()  # best effort would lose a large image on the way
        assert any(rig.ask(small, timeout=1) for _ in range(60))
        rig.send(small)
        assert launch.press_ctrl_c() == 0
        assert "process has finished cleanly" in launch.output
        assert "Traceback" not in launch.output


@needs_real_data
def test_real_frames_give_boxes_and_poses(running):
    folder = REAL_DATA / "tea-rgbd"
    running.color_info.publish(info_message(Camera.from_yaml(folder / "camera.yaml")))
    for name in ("0045", "0600"):
        rgb, depth = (
            read_photo(folder / f"{name}_color.png"),
            read_depth(folder / f"{name}_depth.png"),
        )
        running.seconds += 10  # another bush
        assert running.ask_until(running.has_poses, rgb, depth)
        assert len(running.answer("detections").detections) >= 10
        assert len(running.answer("picking_poses").poses) >= 5


def test_the_workspace_and_range_keep_far_poses_off_the_topics(running, frame, shoots):
    cuts = shoots.pickable().pick_xyz
    reach = float(np.median(np.linalg.norm(cuts, axis=1))) + 1e-4
    assert "first below the second" in running.set_to("workspace_max", [0.0, 1.0]).reason
    assert running.set_to("workspace_max", [0.0, 1.0, 1.0]).successful
    assert running.set_to("max_range", reach).successful
    assert running.ask(frame.rgb, frame.depth_m)
    expected = cuts[(cuts[:, 0] <= 0) & (np.linalg.norm(cuts, axis=1) <= reach)]
    assert 0 < len(expected) < len(cuts) / 2 + 1
    assert pose_matrices(running.answer("picking_poses"))[:, :3, 3] == pytest.approx(expected)
    assert len(running.answer("detections").detections) == len(shoots)
    assert running.wait_for(lambda: running.diagnosed("withheld: outside_workspace"))


def test_an_image_that_was_held_up_gives_no_poses(running, frame):
    assert running.set_to("max_age", 10.0).successful
    running.seconds = time.time() - 20
    assert running.ask(frame.rgb, frame.depth_m)
    assert running.answer("detections").detections
    assert not running.has_poses()
    assert running.hears_problem("s old, and max_age is 10 s")
    running.seconds = time.time() - 1
    assert running.ask(frame.rgb, frame.depth_m)
    assert running.has_poses()


def test_diagnostics_give_rates_times_and_the_offset_and_warnings_are_throttled(make_rig, frame):
    with Launch() as launch:
        rig = make_rig()
        rig.warm_up(frame)
        for _ in range(20):
            rig.seconds += 0.1
            rig.color.publish(image_message(frame.rgb, "rgb8", rig.seconds))
            rig.depth.publish(image_message(frame.depth_m, "32FC1", rig.seconds + 0.03))
            rig.wait_for(lambda: False, timeout=0.1)
        assert rig.hears_problem("the nearest depth stamp is +30 ms")
        assert rig.wait_for(lambda: 30 in rig.reported("depth less colour stamp (ms)"))
    assert min(map(rig.diagnosed, ("colour rate (Hz)", "output rate (Hz)", "detect (ms)"))) > 0
    assert 1 <= launch.output_at_exit.count("the nearest depth stamp is") <= 3, "of 20 frames"


def test_two_cameras_run_as_two_namespaced_nodes(make_rig, frame, shoots):
    topics = ["color_topic:=color/image", "depth_topic:=depth/image"]
    with Launch("namespace:=left", *topics), Launch("namespace:=right", "max_shoots:=2", *topics):
        for side, count in (("/left", len(shoots)), ("/right", 2)):
            rig = make_rig(namespace=side, camera=(f"{side}/color/image", f"{side}/depth/image"))
            assert rig.ask_until(lambda: True, frame.rgb, frame.depth_m)
            assert len(rig.answer("detections").detections) == count
