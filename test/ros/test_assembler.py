import numpy as np
import pytest
from sensor_msgs.msg import RegionOfInterest

from ros.rig import header, image_message, info_message, tf_message
from tea_shoot_detector import Camera, TeaShootError
from tea_shoot_detector.ros.alignment import aligned_depth
from tea_shoot_detector.ros.assembler import FrameAssembler, stamp_ns
from tea_shoot_detector.ros.camera_info import camera_from_info
from tea_shoot_detector.ros.node_settings import NodeSettings

CAMERA = Camera(640, 480, 600, 600, 319.5, 239.5)


class Feed:
    def __init__(self):
        self.frames = []
        self.assembler = FrameAssembler(NodeSettings(), self.frames.append)

    def color(self, stamp, now=None):
        message = image_message(np.zeros((2, 2, 3), "u1"), "rgb8", stamp)
        self.assembler.add_color(message, stamp if now is None else now)

    def depth(self, stamp, now=None):
        message = image_message(np.zeros((2, 2), "u2"), "16UC1", stamp)
        self.assembler.add_depth(message, stamp if now is None else now)

    def pairs(self):
        return [(stamp_ns(f.color) / 1e9, f.depth and stamp_ns(f.depth) / 1e9) for f in self.frames]


@pytest.fixture
def feed():
    return Feed()


def test_depth_that_arrives_two_frames_late_finds_its_own_colour(feed):
    for stamp in (1.0, 1.04, 1.08):
        feed.color(stamp)
    feed.depth(1.0, now=1.09)
    feed.depth(1.04, now=1.12)
    assert feed.pairs() == [(1.0, 1.0), (1.04, 1.04)]


def test_without_depth_colour_flows_at_once_and_pairs_resume_with_it(feed):
    stamps = [1 + index / 32 for index in range(20)]
    for stamp in stamps:
        feed.color(stamp)
    assert feed.pairs() == [(stamp, None) for stamp in stamps]
    assert "no depth arrives" in feed.frames[-1].no_depth_because
    feed.depth(stamps[-1])
    feed.color(2.0)
    feed.depth(2.0)
    assert feed.pairs()[20:] == [(2.0, 2.0)]


def test_stamps_too_far_apart_are_measured_and_never_paired(feed):
    for stamp in (1.0, 1.2, 1.4, 1.6):
        feed.color(stamp)
        feed.depth(stamp + 0.04)
    assert feed.pairs() == [(1.0, None), (1.2, None)]
    assert "+40 ms" in feed.frames[-1].no_depth_because


def test_colour_that_a_slower_depth_passes_by_is_handed_over_as_overtaken(feed):
    for stamp in (1.0, 1.04, 1.08):
        feed.color(stamp)
    feed.depth(1.08)
    assert feed.pairs() == [(1.0, None), (1.04, None), (1.08, 1.08)]
    assert [frame.is_overtaken for frame in feed.frames] == [True, True, False]


def test_a_camera_stuck_on_one_stamp_is_still_answered(feed):
    for now in (0.0, 0.1):
        feed.color(1.0, now)
        feed.depth(1.0, now)
    assert feed.pairs() == [(1.0, 1.0)] * 2


def test_zero_stamps_are_never_paired(feed):
    feed.depth(0.0)
    feed.color(0.0)
    assert feed.pairs() == [(0.0, None)]
    assert "zero stamps" in feed.frames[0].no_depth_because


def test_a_time_jump_clears_moving_transforms_and_keeps_static_ones(feed):
    transforms = before = feed.assembler.transforms
    transforms.add(tf_message("wrist", "camera", np.eye(4)), static=True)
    transforms.add(tf_message("base", "wrist", np.eye(4), 100.0))
    for stamp in (100.0, 1.0):
        feed.color(stamp, now=0)
        feed.depth(stamp, now=0)
    assert feed.pairs() == [(100.0, 100.0), (1.0, 1.0)]
    transforms = feed.frames[-1].transforms
    assert feed.frames[0].transforms is before is not transforms
    assert transforms.between("wrist", "camera", 10**9, deadline=0) == pytest.approx(np.eye(4))
    with pytest.raises(TeaShootError, match="no transform from 'camera' to 'base'"):
        transforms.between("base", "camera", 100 * 10**9, deadline=0)


def test_the_latest_transform_never_stands_in_for_a_late_one(feed):
    for seconds in (1.0, 2.0):
        feed.assembler.transforms.add(tf_message("base", "camera", np.eye(4), seconds))
    with pytest.raises(TeaShootError, match="extrapolation"):
        feed.assembler.transforms.between("base", "camera", 3 * 10**9, deadline=0)


def test_a_raw_image_uses_k_and_d_and_a_rectified_one_p():
    p = (Camera(640, 480, 550, 550, 300, 250).matrix @ np.eye(3, 4)).ravel()
    info = info_message(CAMERA, d=[0.1, 0.0, 0.0, 0.0, 0.0], distortion_model="plumb_bob", p=p)
    raw, rectified = (camera_from_info(info, flag, (640, 480)) for flag in (False, True))
    assert (raw.fx, raw.is_pinhole, rectified.fx, rectified.is_pinhole) == (600, False, 550, True)


def test_roi_and_binning_shift_and_scale_the_intrinsics():
    roi = RegionOfInterest(x_offset=120, y_offset=40, width=400, height=400)
    camera = camera_from_info(
        info_message(CAMERA, roi=roi, binning_x=2, binning_y=2), False, (200, 200)
    )
    assert (camera.fx, camera.cx, camera.cy) == (300, 99.5, 99.5)


@pytest.mark.parametrize(("focal_length", "is_aligned"), [(302, True), (270, False)])
def test_depth_in_the_colour_frame_must_not_claim_another_view(feed, focal_length, is_aligned):
    assembler, rgb = feed.assembler, np.zeros((480, 640, 3), "u1")
    own = Camera(320, 240, focal_length, focal_length, 159.5, 119.5)
    assembler.infos[assembler.topics.camera_info_topic] = info_message(CAMERA)
    assembler.infos[assembler.topics.depth_info_topic] = info_message(own, header=header(1))
    assembler.add_depth(image_message(np.full((240, 320), 250, "u2"), "16UC1"), 0)
    assembler.add_color(image_message(rgb, "rgb8"), 0)
    if is_aligned:
        assert aligned_depth(assembler, feed.frames[0], rgb, 0)[0] == pytest.approx(0.25)
    else:
        with pytest.raises(TeaShootError, match="540, 540, 320, 240, against 600, 600"):
            aligned_depth(assembler, feed.frames[0], rgb, 0)


def test_camera_info_for_another_size_quotes_both():
    with pytest.raises(TeaShootError, match="640x480 image, but the image is 1280x720"):
        camera_from_info(info_message(CAMERA), False, (1280, 720))
