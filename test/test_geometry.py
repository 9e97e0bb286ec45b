import cv2
import numpy as np
import pytest

from tea_shoot_detector import Camera, TeaShootError
from tea_shoot_detector.camera.registration import register_depth
from tea_shoot_detector.geometry import rigid_transform, to_quaternions

LENSES = {
    "plumb_bob": (-0.2, 0.08, 0.001, -0.002, 0.0),
    "rational_polynomial": (0.4, -0.1, 0.001, 0.0, 0.01, 0.6, -0.05, 0.0),
    "equidistant": (0.02, -0.01, 0.0, 0.0),
}


def test_quaternions_round_trip_even_at_half_turns():
    turns = [*np.random.default_rng(0).normal(0, 2, (50, 3)), *np.pi * np.eye(3), np.zeros(3)]
    rotations = np.array([cv2.Rodrigues(turn)[0] for turn in turns])
    for rotation, quaternion in zip(rotations, to_quaternions(rotations), strict=True):
        assert rigid_transform([0, 0, 0], quaternion)[:3, :3] == pytest.approx(rotation, abs=1e-9)


@pytest.mark.parametrize("model", LENSES)
def test_a_distorted_pixel_leads_back_to_its_point(model):
    camera = Camera(1280, 720, 900, 905, 640, 350, LENSES[model], model)
    points = np.random.default_rng(1).uniform([-0.15, -0.08, 0.25], [0.15, 0.08, 0.5], (200, 3))
    pixels = camera.project(points)
    assert camera.rays(pixels) * points[:, 2:] == pytest.approx(points, abs=1e-5)
    assert np.abs(pixels - Camera(1280, 720, 900, 905, 640, 350).project(points)).max() > 5


def test_an_uncalibrated_camera_is_refused():
    with pytest.raises(TeaShootError, match="not calibrated"):
        Camera(640, 480, 0, 0, 0, 0)


@pytest.mark.parametrize("distortion", [(), LENSES["plumb_bob"]])
@pytest.mark.parametrize("shift", [0.03, -0.03])
def test_registration_moves_a_near_object_over_its_background(shift, distortion):
    depth_camera = Camera(320, 240, 200, 200, 159.5, 119.5)
    color_camera = Camera(640, 360, 450, 450, 319.5, 179.5, distortion)
    depth = np.full((240, 320), 0.6, np.float32)
    depth[110:130, 150:170] = 0.2
    moved = register_depth(
        depth, depth_camera, color_camera, rigid_transform([shift, 0, 0], [0, 0, 0, 1])
    )
    rows, columns = np.nonzero(np.isclose(moved, 0.2))
    expected = color_camera.resized(moved.shape[::-1]).project(np.array([shift, 0, 0.2]))
    assert [columns.mean(), rows.mean()] == pytest.approx(expected, abs=0.6)
    assert np.allclose(moved[rows.min() + 1 : rows.max(), columns.min() + 1 : columns.max()], 0.2)
