import json

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from PIL import Image

from tea_shoot_detector.camera.depth import to_millimetres
from tea_shoot_detector.camera.photos import read_photo, write_image
from tea_shoot_detector.cli.main import main


@pytest.fixture
def folder(tmp_path, frame, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_image(tmp_path / "photos" / "茶 1.png", frame.rgb)
    write_image(tmp_path / "depth.png", to_millimetres(frame.depth_m))
    calibration = {
        "image_width": frame.camera.width,
        "image_height": frame.camera.height,
        "camera_matrix": {"data": frame.camera.matrix.ravel().tolist()},
    }
    (tmp_path / "camera.yaml").write_text(yaml.safe_dump(calibration))
    return tmp_path


def detect(*words):
    return CliRunner().invoke(main, ["detect", *words], catch_exceptions=False)


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_detect_writes_the_pipelines_poses_and_a_drawing(folder, frame, shoots):
    result = detect(
        "photos", "--depth=depth.png", "--camera=camera.yaml", "--json=out/a.jsonl", "--draw=out"
    )
    assert result.exit_code == 0
    (line,) = lines(folder / "out" / "a.jsonl")
    assert line["image"] == "photos/茶 1.png"
    points = [shoot["pick_xyz"] or [np.nan] * 3 for shoot in line["shoots"]]
    assert np.array(points) == pytest.approx(shoots.pick_xyz, abs=1e-4, nan_ok=True)
    assert all(bool(shoot["withheld"]) == (shoot["axis"] is None) for shoot in line["shoots"])
    assert np.abs(read_photo(folder / "out" / "茶 1.jpg").astype(int) - frame.rgb).max() > 150


def test_given_boxes_get_cut_points_in_their_own_order(folder, frame):
    truth = [shoot for shoot in frame.truth if shoot["visible"] > 0.9]
    boxes = np.array([shoot["box"] for shoot in truth]) / (frame.camera.size_wh * 2)
    rows = np.column_stack(
        [0 * boxes[:, 0], (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]]
    )
    np.savetxt(folder / "茶 1.txt", rows)
    detect("photos", "--boxes=.", "--json=a.jsonl")
    found = [shoot["pick_uv"] for shoot in lines(folder / "a.jsonl")[0]["shoots"]]
    errors = np.linalg.norm(np.array(found) - [shoot["pick_uv"] for shoot in truth], axis=1)
    assert np.median(errors) < 2.5


def test_a_photo_is_turned_as_its_exif_tag_says(folder, frame):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(frame.rgb)).save(folder / "turned.png", exif=exif)
    assert np.array_equal(read_photo(folder / "turned.png"), frame.rgb)


def test_one_bad_photo_is_reported_and_the_rest_are_done(folder, frame):
    write_image(folder / "whole.jpg", frame.rgb)
    (folder / "photos" / "cut.jpg").write_bytes((folder / "whole.jpg").read_bytes()[:9000])
    result = detect("photos", "--json=a.jsonl")
    assert result.exit_code == 1
    assert "cut.jpg" in result.output
    assert len(lines(folder / "a.jsonl")) == 1


@pytest.mark.parametrize("output", ["--draw=.", "--json=a.jpg"])
def test_inputs_are_never_overwritten(folder, frame, output):
    write_image(folder / "a.jpg", frame.rgb)
    before = (folder / "a.jpg").read_bytes()
    assert "would overwrite an input" in detect("a.jpg", output).output
    assert (folder / "a.jpg").read_bytes() == before


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.jpg"], "missing.jpg: No such file"),
        (["photos", "--model=nope"], "neither a file nor a shipped model"),
        (["photos", "--confidence=2"], "confidence is 2.0"),
        (["photos", "--depth=depth.png"], "go together"),
        (["photos", "--depth=photos/茶 1.png", "--camera=camera.yaml"], "16 or 32 bits"),
        (["photos", "--depth=depth.png", "--camera=depth.png"], "not UTF-8"),
    ],
)
def test_bad_input_gets_a_plain_error(folder, words, cause):
    result = detect(*words)
    assert result.exit_code != 0
    assert cause in result.output
