"""Seeded random cases of what must always hold."""

import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from recording import demo_frames
from tea_shoot_detector import Camera, TeaShootError
from tea_shoot_detector.camera.depth import to_millimetres
from tea_shoot_detector.camera.encodings import COLOR_ENCODINGS, decode_color, decode_depth
from tea_shoot_detector.camera.registration import register_depth
from tea_shoot_detector.detection.boxes import VOTER_IOU, VOTER_SHARE, box_ious, vote_on_boxes
from tea_shoot_detector.detection.letterbox import letterbox
from tea_shoot_detector.detection.tiles import OVERLAP, tile_windows
from tea_shoot_detector.geometry import rigid_transform, transform_points
from test_encodings import compressed, image


def seeds(count):
    return pytest.mark.parametrize("rng", range(count), indirect=True)


@pytest.fixture
def rng(request):
    return np.random.default_rng(request.param)


def any_lossless_colour(rgb, rng):
    alpha, padding = rng.integers(0, 256, rgb.shape[:2], np.uint8), int(rng.integers(9))
    choices = [
        image(rgb, "rgb8", padding),
        image(rgb[..., ::-1], "bgr8", padding),
        image(np.dstack([rgb, alpha]), "rgba8", padding),
        image(np.dstack([rgb[..., ::-1], alpha]), "bgra8", padding),
        image((rgb.astype(np.uint16) * 257).astype(rng.choice(["<u2", ">u2"])), "rgb16", padding),
        compressed("rgb8; png compressed bgr8", rgb[..., ::-1]),
    ]
    return choices[rng.integers(len(choices))]


def any_depth(depth_m, rng):
    """A message, and the depth_scale that it needs."""
    order, padding, millimetres = (
        rng.choice(["<", ">"]),
        int(rng.integers(9)),
        to_millimetres(depth_m),
    )
    holed = np.where(depth_m > 0, depth_m, rng.choice([np.nan, np.inf, -np.inf], depth_m.shape))
    inverse = np.where(depth_m > 0, 4000 / depth_m.clip(0.01) - 100, 0).clip(0).round().astype("u2")
    choices = [
        (image(millimetres.astype(f"{order}u2"), rng.choice(["16UC1", "mono16"]), padding), 1e-3),
        (image(millimetres.clip(0, 6000) * np.uint16(10), "16UC1"), 1e-4),
        (image(holed.astype(f"{order}f4"), "32FC1", padding), 1e-3),
        (compressed("16UC1; compressedDepth", millimetres, bytes(12)), 1e-3),
        (compressed("32FC1; compressedDepth", inverse, struct.pack("<iff", 0, 4000, -100)), 1e-3),
    ]
    return choices[rng.integers(len(choices))]


def gaps_mm(first, second):
    """From each pose of `first` to the nearest of `second`."""
    offsets = first.pickable().pick_xyz[:, None] - second.pickable().pick_xyz
    return 1000 * np.linalg.norm(offsets, axis=2).min(axis=1)


@seeds(16)
def test_any_lossless_encoding_gives_the_same_poses_within_a_millimetre(pipeline, rng):
    frame = demo_frames()[rng.integers(len(demo_frames()))]
    rgb = decode_color(any_lossless_colour(frame.rgb, rng))
    shoots = pipeline(rgb, decode_depth(*any_depth(frame.depth_m, rng)), frame.camera)
    clean = pipeline(frame.rgb, frame.depth_m, frame.camera)
    assert np.array_equal(shoots.boxes, clean.boxes)
    both = shoots.has_pose & clean.has_pose
    assert both.sum() >= max(clean.has_pose.sum() - 1, 5), "one may lie at a threshold"
    assert np.linalg.norm(shoots.pick_xyz - clean.pick_xyz, axis=1)[both].max() < 0.001


@pytest.mark.parametrize("encoding", ["yuv422", "yuv422_yuy2", "bayer_rggb8", "bayer_gbrg8"])
def test_encodings_that_lose_colour_detail_keep_the_median_pose(pipeline, frame, shoots, encoding):
    rgb = frame.rgb.astype(float)
    if encoding.startswith("yuv"):
        bt601 = [[65.5, 128.6, 25.0], [-37.8, -74.2, 112.0], [112.0, -93.8, -18.2]]
        y, u, v = (rgb / 255 @ np.transpose(bt601) + (16, 128, 128)).transpose(2, 0, 1)
        chroma = np.dstack([(x[:, ::2] + x[:, 1::2]) / 2 for x in (u, v)]).reshape(y.shape)
        pixels = np.dstack([chroma, y] if encoding == "yuv422" else [y, chroma]).round()
    else:
        pixels = np.empty(rgb.shape[:2])
        for place, letter in enumerate(encoding[6:10]):
            cells = np.s_[place // 2 :: 2, place % 2 :: 2]
            pixels[cells] = rgb[(*cells, "rgb".index(letter))]
    decoded = decode_color(image(pixels.astype(np.uint8), encoding))
    limit = 1 if encoding.startswith("yuv") else 1.5  # a mosaic keeps a third of the values
    assert np.median(gaps_mm(pipeline(decoded, frame.depth_m, frame.camera), shoots)) < limit


@seeds(4)
def test_a_message_of_random_fields_is_decoded_or_refused_by_name(rng):
    encodings = [name + bits for name in COLOR_ENCODINGS for bits in ("", "8", "16")]
    decoded = 0
    for _ in range(500):
        width, height, step = rng.integers(0, (7, 7, 40)).tolist()
        message = SimpleNamespace(width=width, height=height, step=step, is_bigendian=width % 2)
        message.encoding = rng.choice([*encodings, "16UC1", "32FC1", ""])
        message.data = rng.bytes(rng.integers(300))
        for decode in (decode_color, lambda message: decode_depth(message, 0.001)):
            try:
                assert decode(message).shape[:2] == (height, width)
                decoded += 1
            except TeaShootError:
                pass
    assert decoded > 50


@seeds(12)
def test_a_letterboxed_spot_maps_back_to_its_place(rng):
    width, height = rng.integers(200, 2500, 2).tolist()
    centre, radius = rng.uniform(0.3, 0.7, 2) * (width, height), min(width, height) // 6
    rgb = np.zeros((height, width, 3), np.uint8)
    cv2.circle(rgb, centre.astype(int).tolist(), radius, (255, 0, 0), cv2.FILLED)
    padded, to_original = letterbox(rgb, 640)
    moments = cv2.moments((padded[..., 0] - padded[..., 1]).astype(np.float32))
    found = (np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5) * to_original
    assert found == pytest.approx(
        centre.astype(int) + 0.5, abs=0.1 * max(float(to_original.max()), 1)
    )
    assert (max(padded.shape), min(padded.shape[:2]) % 32) == (640, 0)


def any_camera(rng):
    model, count = [("plumb_bob", 5), ("rational_polynomial", 8), ("equidistant", 4)][
        rng.integers(3)
    ]
    lens = rng.normal(0, 0.03, count) * [1, 0.3, 0.03, 0.03, 0.1, 0.3, 0.1, 0.1][:count]
    focal, shift = rng.uniform(450, 700) * rng.uniform(0.98, 1.02, 2), rng.uniform(-15, 15, 2)
    return Camera(640, 480, *focal, *(shift + np.array([320, 240])), tuple(lens), model)


@seeds(20)
def test_a_pixel_leads_to_its_point_and_back_at_any_size(rng):
    camera, uv = any_camera(rng), rng.uniform(0, (639, 479), (50, 2))
    points = camera.rays(uv) * rng.uniform(0.07, 2, (50, 1))
    assert camera.project(points) == pytest.approx(uv, abs=0.01)
    assert camera.resized((320, 240)).project(points) == pytest.approx(uv / 2 - 0.25, abs=0.01)


@seeds(6)
def test_a_registered_plane_stays_that_plane(rng):
    depth_camera, color_camera = any_camera(rng), any_camera(rng)
    to_color = rigid_transform(rng.uniform(-0.02, 0.02, 3), [*rng.normal(0, 0.01, 3), 1])
    normal = np.array([*rng.uniform(-0.3, 0.3, 2), 1])
    depth_m = (0.3 / (depth_camera.pixel_rays() @ normal)).astype(np.float32)
    registered = register_depth(depth_m, depth_camera, color_camera, to_color)
    points = color_camera.resized(registered.shape[::-1]).pixel_rays() * registered[..., None]
    back = transform_points(np.linalg.inv(to_color), points[registered > 0])
    assert np.mean(registered > 0) > 0.4
    assert np.abs(back @ normal - 0.3).max() < 0.001


@seeds(8)
def test_every_small_shoot_lies_whole_in_some_tile(rng):
    size_wh = tuple(rng.integers(300, 8000, 2).tolist())
    windows, side = np.array(tile_windows(size_wh, 1280)), OVERLAP * 1280 - 2
    corners = rng.uniform(0, np.subtract(size_wh, side), (200, 1, 2))
    holds = ((corners >= windows[:, :2]) & (corners + side <= windows[:, 2:])).all(axis=2)
    assert holds.any(axis=1).all()
    assert (windows[:, 2:] <= size_wh).all()


@seeds(4)
def test_voting_equals_comparing_every_box_with_every_other(rng):
    corners = rng.uniform(0, 60, (400, 2))
    boxes, scores = np.hstack([corners, corners + rng.uniform(10, 40, (400, 2))]), rng.random(400)
    kept = rng.permutation(400)[:30]
    weights = (box_ious(boxes[kept], boxes) > VOTER_IOU) * scores
    weights *= scores >= VOTER_SHARE * scores[kept, None]
    expected = weights @ boxes / weights.sum(axis=1, keepdims=True)
    assert vote_on_boxes(boxes, scores, kept) == pytest.approx(expected)
