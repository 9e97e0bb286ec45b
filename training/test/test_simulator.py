import json

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from tea_shoot_detector import Camera, TeaShootError
from tea_shoot_detector.camera.depth import read_depth
from tea_shoot_detector.camera.photos import open_upright
from tea_shoot_detector.geometry import rigid_transform, transform_points, unit
from tea_shoot_training.simulator.dataset import Request, write_dataset
from tea_shoot_training.simulator.plants import Habit, grow_bush
from tea_shoot_training.simulator.recording import Take, write_bag


def pictures(root):
    for path in sorted(root.glob("*/truth/*.json")):
        folder, name = path.parents[1], f"{path.stem}.png"
        depths = [read_depth(folder / kind / name) for kind in ("true_depth", "depth")]
        yield (
            json.loads(path.read_text()),
            np.asarray(open_upright(folder / "masks" / name)),
            *depths,
        )


def test_shoots_have_every_grade_and_are_cut_3_mm_below_the_node():
    rng = np.random.default_rng(0)
    bush = grow_bush(rng, Habit.random(rng), 0.3)
    cuts, nodes, tips = bush.landmarks.transpose(1, 0, 2)
    assert set(bush.grades) == {0, 1, 2}
    assert np.linalg.norm(nodes - cuts, axis=1) == pytest.approx(0.003, rel=0.06)
    assert np.quantile(np.degrees(np.arccos(unit(tips - cuts)[:, 2])), 0.9) < 50


def test_boxes_masks_landmarks_and_depth_agree(simulated):
    gaps = []
    for truth, mask, true_depth, _ in pictures(simulated):
        camera = Camera(**truth["camera"])
        for shoot in truth["shoots"]:
            rows, columns = np.nonzero(mask == shoot["id"] + 1)
            assert shoot["box"] == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            assert camera.project(np.array(shoot["pick_xyz"])) == pytest.approx(
                shoot["pick_uv"], abs=0.3
            )
            if shoot["visible"] > 0.95:
                seen = (
                    camera.rays(np.column_stack([columns, rows])) * true_depth[rows, columns, None]
                )
                gaps.append(np.linalg.norm(seen - shoot["node_xyz"], axis=1).min())
    assert len(gaps) > 20
    assert np.median(gaps) < 0.002


def test_stereo_depth_is_mostly_right_but_has_holes_and_errors(simulated):
    baselines, medians = set(), []
    for truth, _, true_depth, depth in pictures(simulated):
        baselines.add(truth["baseline"])
        both = (depth > 0) & (true_depth > 0) & (true_depth < 0.5)
        errors = np.abs(depth - true_depth)[both] / true_depth[both]
        assert 0.1 < np.mean(depth > 0) < 0.97
        medians.append(np.median(errors))
        assert errors.max() > 0.1
    assert np.median(medians) < 0.015
    assert max(medians) < 0.1  # a level view can have leaves nearer than the matcher looks
    assert baselines == {0.018, 0.05}


def test_a_seed_fixes_each_picture_whatever_the_count(simulated, tmp_path):
    write_dataset(tmp_path, 1, Request(7, (480, 320), 0.2, 0.25, depth=True), workers=1)
    for name in ("train/images/000000.jpg", "train/depth/000000.png"):
        assert (tmp_path / name).read_bytes() == (simulated / name).read_bytes()


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "data.yaml").write_text("mine")
    with pytest.raises(TeaShootError, match="already holds other files"):
        write_dataset(tmp_path, 1, Request(7, (64, 64), 0.2, 0.25, depth=False), workers=1)
    assert (tmp_path / "data.yaml").read_text() == "mine"


def test_a_bags_transforms_hold_its_shoots_still_while_the_camera_moves(tmp_path):
    write_bag(tmp_path / "bag", Take(0, 2, (320, 240), 0.25, rate=1, wind=0), true_depth=True)
    links, in_base = {}, []
    with AnyReader([tmp_path / "bag"]) as reader:
        for connection, _, raw in reader.messages():
            message = reader.deserialize(raw, connection.msgtype)
            if connection.topic.startswith("/tf"):
                t, q = (
                    message.transforms[0].transform.translation,
                    message.transforms[0].transform.rotation,
                )
                links[connection.topic] = rigid_transform([t.x, t.y, t.z], [q.x, q.y, q.z, q.w])
            elif connection.topic == "/ground_truth/shoots":
                pose, shoots = (
                    links["/tf"] @ links["/tf_static"],
                    json.loads(message.data)["shoots"],
                )
                in_base.append(
                    (
                        pose,
                        {s["id"]: transform_points(pose, np.array(s["pick_xyz"])) for s in shoots},
                    )
                )
    (first_pose, first), (second_pose, second) = in_base
    assert np.linalg.norm(second_pose[:3, 3] - first_pose[:3, 3]) > 0.005
    assert (
        max(np.abs(first[key] - second[key]).max() for key in first.keys() & second.keys()) < 1e-4
    )
