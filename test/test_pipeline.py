import cv2
import numpy as np
import pytest

from recording import REAL_DATA, needs_real_data
from tea_shoot_detector import Camera, Pipeline, Shoots, TeaShootError, Withheld
from tea_shoot_detector.camera.depth import read_depth
from tea_shoot_detector.camera.photos import read_photo
from tea_shoot_detector.picking.approach import face_free_space
from tea_shoot_detector.picking.crops import MAP_SIZE, Windows
from tea_shoot_detector.picking.poses import Reading, fit_poses


def test_poses_sit_on_the_true_cut_points(shoots, frame):
    posed = shoots.pickable()
    truth, errors = frame.nearest_truth(posed.pick_xyz)
    assert len(posed) >= 8
    assert np.median(errors) < 0.005
    assert np.mean(errors < 0.01) > 0.8
    alignment = (posed.axes * [shoot["axis"] for shoot in truth]).sum(axis=1)
    assert np.median(alignment) > np.cos(np.radians(15))
    assert np.median(np.abs(posed.lengths - [shoot["length"] for shoot in truth])) < 0.006


def test_rotations_are_proper_and_covariances_positive(shoots):
    posed = shoots.pickable()
    assert np.linalg.det(posed.rotations) == pytest.approx(1)
    assert posed.rotations @ posed.rotations.transpose(0, 2, 1) - np.eye(3) == pytest.approx(
        0, abs=1e-9
    )
    assert np.linalg.eigvalsh(posed.covariances).min() > 0
    assert np.all(np.diff(posed.uncertainties) >= 0)


def test_the_cut_point_in_the_image_needs_no_depth(pipeline, shoots, frame):
    flat = pipeline(frame.rgb)
    assert not flat.has_pose.any()
    assert flat.pick_uv == pytest.approx(shoots.pick_uv, abs=0.01)


@pytest.mark.parametrize("hole", [0.0, np.nan, np.inf, -np.inf])
def test_no_depth_on_a_shoot_means_no_pose(pipeline, shoots, frame, hole):
    blind = pipeline(frame.rgb, np.full_like(frame.depth_m, hole), frame.camera)
    assert np.array_equal(blind.boxes, shoots.boxes)
    assert set(blind.withheld) == {Withheld.NO_DEPTH}
    assert np.isnan(blind.pick_xyz).all()


def test_millimetres_and_finer_depth_give_the_same_poses(pipeline, shoots, frame):
    finer = cv2.resize(frame.depth_m, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    other = pipeline(frame.rgb, np.rint(finer * 1000).astype(np.uint16), frame.camera)
    assert other.pick_xyz == pytest.approx(shoots.pick_xyz, abs=1e-4, nan_ok=True)


def test_cut_offset_moves_the_pose_down_the_stem(shoots, frame):
    lower = Pipeline(cut_offset=0.008)(frame.rgb, frame.depth_m, frame.camera)
    both = lower.has_pose & shoots.has_pose
    assert both.sum() >= 5
    assert lower.pick_xyz[both] == pytest.approx((shoots.pick_xyz - 0.005 * shoots.axes)[both])


def test_a_shoot_cut_by_the_edge_keeps_its_box_and_loses_its_pose(pipeline, shoots, frame):
    box = shoots.pickable().boxes[:1].copy()
    box[0, 0] = 0
    found = pipeline.pick(
        Shoots.from_boxes(box, np.ones(1)), frame.rgb, frame.depth_m, frame.camera
    )
    assert list(found.withheld) == [Withheld.AT_IMAGE_EDGE]


def test_two_boxes_on_one_shoot_give_one_pose(pipeline, shoots, frame):
    boxes = shoots.pickable().boxes[0] + np.array([[0, 0, 0, 0], [-1, -2, 1, 0]])
    found = pipeline.pick(
        Shoots.from_boxes(boxes, np.ones(2)), frame.rgb, frame.depth_m, frame.camera
    )
    assert list(found.withheld) == [Withheld.NOTHING, Withheld.DUPLICATE]


@pytest.mark.parametrize(("shift", "is_doubted"), [((0, 30), True), ((30, 0), False)])
def test_of_two_cuts_on_one_stem_the_upper_is_doubted_along_it(shift, is_doubted):
    camera = Camera(640, 480, 600, 600, 320, 240)  # 30 pixels are 15 mm at 0.3 m
    boxes = np.array([300.0, 190, 340, 240]) + np.tile([(0, 0), shift], 2)
    windows = Windows.around(boxes)
    upright = Reading(
        landmarks=np.tile([(0, 0.35), (0, 0.3), (0, -0.35)], (2, 1, 1)),
        landmark_spreads=np.full((2, 3), -4.0),
        grades=np.tile([9.0, 0, 0, 0], (2, 1)),
        mask=np.ones((2, MAP_SIZE, MAP_SIZE)),
        depths=np.column_stack([np.log(0.3) * camera.fx / windows.sides, (0, 0)]),
        depth_spreads=np.full((2, 2), -4.0),
        length=np.full(2, 0.7),
    )
    found = fit_poses(Shoots.from_boxes(boxes, np.ones(2)), upright, windows, camera, 0)
    first, second = np.sqrt(found.covariances[:, [0, 1, 2], [0, 1, 2]])
    assert second.max() < 0.004
    assert list(first > 0.01) == [False, is_doubted, False]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"max_uncertainty": 0.0005}, Withheld.UNCERTAIN),
        ({"min_length": 0.09}, Withheld.UNWANTED_LENGTH),
        ({"max_range": 0.05}, Withheld.OUT_OF_RANGE),
    ],
)
def test_settings_withhold_poses_but_keep_boxes(shoots, frame, change, reason):
    strict = Pipeline(**change)(frame.rgb, frame.depth_m, frame.camera)
    assert set(strict.withheld[shoots.has_pose]) == {reason}


def test_only_the_wanted_grades_get_poses(shoots, frame):
    buds = Pipeline(grades=["bud"])(frame.rgb, frame.depth_m, frame.camera)
    others = shoots.has_pose & (np.array(shoots.grades) != "bud")
    assert set(buds.withheld[others]) == {Withheld.UNWANTED_GRADE}
    assert set(buds.pickable().grades) <= {"bud"}


def test_a_refused_change_leaves_the_pipeline_working(pipeline, shoots, frame):
    with pytest.raises(TeaShootError, match="neither a file"):
        pipeline.change(model="missing.onnx", confidence=0.9)
    assert len(pipeline(frame.rgb)) == len(shoots)


def test_a_calibration_for_another_size_is_refused(pipeline, frame):
    with pytest.raises(TeaShootError, match="calibrated for 1280x720"):
        pipeline(frame.rgb, frame.depth_m, frame.camera.resized((1280, 720)))


@pytest.mark.parametrize("open_side", [1, -1])
def test_x_points_away_from_a_wall_of_leaves(open_side):
    camera, depth = Camera(200, 200, 300, 300, 99.5, 99.5), np.full((200, 200), 0.22, np.float32)
    depth[:, 100:][:], depth[:, :100][:] = (0.6, 0.22)[::open_side]
    upright = np.array([[[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]])
    known = {"pick_xyz": np.array([[0, 0, 0.3]]), "rotations": upright, "withheld": np.zeros(1)}
    shoot = Shoots.from_boxes(np.zeros((1, 4)), np.ones(1), **known)
    turned = face_free_space(shoot, depth, camera, np.full((1, 3), np.nan))
    assert turned.rotations[0, 0, 0] * open_side > 0.45
    assert turned.axes == pytest.approx(shoot.axes)


@needs_real_data
@pytest.mark.parametrize("name", ["0045", "0600"])
def test_real_frames_from_a_robot_give_boxes_and_poses(pipeline, name):
    folder = REAL_DATA / "tea-rgbd"
    rgb, depth = read_photo(folder / f"{name}_color.png"), read_depth(folder / f"{name}_depth.png")
    found = pipeline(rgb, depth, Camera.from_yaml(folder / "camera.yaml"))
    assert len(found) >= 10
    assert found.has_pose.sum() >= 5


@pytest.mark.parametrize("stamp", ["3", np.nan])
def test_a_stamp_that_is_no_time_is_refused(pipeline, frame, stamp):
    with pytest.raises(TeaShootError, match="must be a number of seconds"):
        pipeline(frame.rgb, stamp=stamp)


def test_depth_may_have_a_channel_axis(pipeline, frame, shoots):
    found = pipeline(frame.rgb, frame.depth_m[..., None], frame.camera)
    np.testing.assert_array_equal(found.pick_xyz, shoots.pick_xyz)


def test_float_depth_in_millimetres_is_refused(pipeline, frame):
    with pytest.raises(TeaShootError, match="must be in metres"):
        pipeline(frame.rgb, frame.depth_m * 1000, frame.camera)


@pytest.mark.parametrize("pose", [np.eye(3, 4), np.zeros((4, 4)), np.full((4, 4), np.nan)])
def test_a_camera_pose_that_is_no_pose_is_refused(pipeline, frame, pose):
    with pytest.raises(TeaShootError, match="camera_pose"):
        pipeline(frame.rgb, frame.depth_m, frame.camera, stamp=0, camera_pose=pose)
