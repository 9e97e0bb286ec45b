import itertools

import numpy as np
import pytest

from recording import demo_frames
from tea_shoot_detector import Camera, Pipeline, Shoots, Withheld
from tea_shoot_detector.picking.tracking import Tracker

CORNERS = np.random.default_rng(0).uniform(0, 600, (40, 2))


def boxes_at(shift, rows=slice(None)):
    corners = CORNERS[rows] + shift
    return Shoots.from_boxes(np.hstack([corners, corners + 20]), np.ones(len(corners)))


def test_ids_survive_a_jolt_larger_than_a_box():
    tracker = Tracker()
    first = tracker.identify(boxes_at(0), 0.0, None, None)
    second = tracker.identify(boxes_at([45, -20], slice(None, None, -1)), 0.033, None, None)
    assert list(second.ids) == list(first.ids[::-1])


def test_a_missed_shoot_is_not_reported_but_keeps_its_id():
    tracker = Tracker()
    first = tracker.identify(boxes_at(0), 0.0, None, None)
    assert list(tracker.identify(boxes_at(5, slice(1, None)), 0.1, None, None).ids) == list(
        first.ids[1:]
    )
    assert list(tracker.identify(boxes_at(10), 0.2, None, None).ids) == list(first.ids)


def test_an_id_follows_the_stem_when_the_box_takes_in_more_leaves():
    tracker, camera = Tracker(), Camera(640, 480, 500, 500, 320, 240)
    cut = np.array([[0.0, 0.0, 0.25]])
    pose = {"pick_xyz": cut, "pick_uv": camera.project(cut), "withheld": np.zeros(1, int)}
    pose["covariances"] = 1e-6 * np.eye(6)[None]
    ids = []
    for index, box in enumerate([(310, 210, 330, 240), (270, 150, 330, 240)]):
        shoots = Shoots.from_boxes(np.array([box], float), np.ones(1), **pose)
        tracker.remember(shoots := tracker.identify(shoots, index / 30, camera, None))
        ids += list(shoots.ids)
    assert ids[0] == ids[1]


@pytest.mark.parametrize("stamp", [1.0, 60.0])
def test_a_jump_in_time_starts_new_ids(stamp):
    tracker = Tracker()
    first = tracker.identify(boxes_at(0), 5.0, None, None)
    assert not set(first.ids) & set(tracker.identify(boxes_at(0), stamp, None, None).ids)


def play(fused, **moment):
    pipeline = Pipeline()
    return [
        pipeline(
            f.rgb,
            f.depth_m,
            f.camera,
            stamp=f.stamp,
            camera_pose=f.camera_pose if fused else None,
            **moment,
        )
        for f in demo_frames()
    ]


@pytest.fixture(scope="module")
def runs():
    return {fused: play(fused) for fused in (False, True)}


def test_fusing_views_lowers_the_error(runs):
    errors = {False: [], True: []}
    for index, frame in enumerate(demo_frames()[10:], 10):
        both = runs[False][index].has_pose & runs[True][index].has_pose
        for fused, results in runs.items():
            errors[fused] += list(frame.nearest_truth(results[index].pick_xyz[both])[1])
    # A false box stays false however often it is seen, so the far tail is cut off.
    assert np.minimum(errors[True], 0.015).mean() < np.minimum(errors[False], 0.015).mean()


@pytest.mark.parametrize("fused", [False, True])
def test_ids_and_approach_sides_stay_steady_as_the_camera_moves(runs, fused):
    same_id, same_side = [], []
    seen = []
    for frame, result in zip(demo_frames(), runs[fused], strict=True):
        posed = result.pickable()
        truth, errors = frame.nearest_truth(posed.pick_xyz)
        rows = zip(truth, errors, posed.ids, posed.rotations[:, :, 0], strict=True)
        seen.append(
            {shoot["id"]: (number, side) for shoot, error, number, side in rows if error < 0.005}
        )
    for before, after in itertools.pairwise(seen):
        for shoot in before.keys() & after.keys():
            same_id.append(before[shoot][0] == after[shoot][0])
            same_side.append(before[shoot][1] @ after[shoot][1] > 0.9)
    assert len(same_id) > 150
    assert np.mean(same_id) > 0.98
    assert np.mean(same_side) > 0.93


def test_late_depth_gives_poses_only_while_the_camera_is_nearly_still(frame):
    pipeline = Pipeline()
    results = [
        pipeline(
            np.roll(frame.rgb, shift, 1),
            frame.depth_m,
            frame.camera,
            stamp=index / 30,
            depth_lag=0.013,
        )
        for index, shift in enumerate([0, 0, 48])
    ]
    assert [result.has_pose.any() for result in results] == [False, True, False]
    assert Withheld.DEPTH_OUT_OF_STEP in results[2].withheld


def test_a_fused_pose_follows_a_branch_that_springs_away(frame):
    pipeline = Pipeline()
    for index in range(10):
        pipeline(frame.rgb, frame.depth_m, frame.camera, stamp=index / 15, camera_pose=np.eye(4))
    moved = (frame.rgb, frame.depth_m + 0.012 * (frame.depth_m > 0), frame.camera)
    fused = pipeline(*moved, stamp=10 / 15, camera_pose=np.eye(4))
    lag = np.linalg.norm(fused.pick_xyz - pipeline(*moved).pick_xyz, axis=1)
    assert np.nanmedian(lag) < 0.001
