import csv
import json
import re

import cv2
import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from PIL import Image

from recording import demo_frames
from tea_shoot_detector.camera.depth import to_millimetres
from tea_shoot_detector.camera.photos import read_photo, write_image
from tea_shoot_detector.camera.videos import VideoWriter, read_video
from tea_shoot_detector.cli.main import main
from tea_shoot_detector.detection.boxes import box_ious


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


def tea_shoot(*words):
    return CliRunner().invoke(main, words, catch_exceptions=False)


def detect(*words):
    return tea_shoot("detect", *words)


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


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["a.jpg", "--draw=."], "is not an earlier drawing"),
        (["card/a.jpg", "--draw=."], "is not an earlier drawing"),
        (["--json", "a.jpg", "card/a.jpg"], "the name of a text file"),
        (["--csv", "a.jpg", "card/a.jpg"], "the name of a text file"),
        (["a.jpg", "--depth=depth.png", "--camera=camera.yaml", "--json=camera.yaml"], "an input"),
    ],
)
def test_photos_and_inputs_are_never_overwritten(folder, frame, words, cause):
    for name in ("a.jpg", "card/a.jpg"):
        write_image(folder / name, frame.rgb)
    before = [(folder / name).read_bytes() for name in ("a.jpg", "camera.yaml")]
    assert cause in detect(*words).output
    assert [(folder / name).read_bytes() for name in ("a.jpg", "camera.yaml")] == before


def test_an_earlier_drawing_is_replaced(folder, frame):
    assert detect("photos", "--draw=out").exit_code == 0
    assert detect("photos", "--draw=out", "--confidence=0.999").exit_code == 0
    assert np.abs(read_photo(folder / "out" / "茶 1.jpg").astype(int) - frame.rgb).max() < 100


def test_what_a_folder_holds_is_never_passed_over_in_silence(folder):
    (folder / "photos" / "row 2").mkdir()
    (folder / "photos" / "phone.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    result = detect("photos")
    assert result.exit_code == 1
    assert "phone.HEIC is not in a known image format" in result.output
    assert "the folders inside photos are not searched" in result.output


def test_a_frame_with_depth_but_no_pose_says_why(folder):
    result = detect("photos", "--depth=depth.png", "--camera=camera.yaml", "--max-range=0.06")
    assert "0 with a pose (mostly out_of_range)" in result.output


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


def test_a_twelve_megapixel_photo_is_searched_in_tiles(folder, frame, shoots):
    write_image(folder / "large.jpg", np.tile(frame.rgb, (7, 6, 1)))
    counts = []
    for limit in (6, 64):
        assert detect("large.jpg", "--json=a.jsonl", f"--tile-above={limit}").exit_code == 0
        counts.append(len(lines(folder / "a.jsonl")[0]["shoots"]))
    assert counts[0] > max(2 * counts[1], 8 * len(shoots))


def test_a_large_shoot_in_a_large_photo_keeps_one_whole_box(pipeline, frame, shoots):
    found = pipeline.detector(cv2.resize(frame.rgb, None, fx=6, fy=6))
    sure = shoots.boxes[shoots.scores > 0.6]
    assert np.mean(box_ious(6 * sure, found.boxes).max(axis=1) > 0.5) > 0.9


def test_a_video_is_tracked_drawn_and_counted(folder, frame):
    video = VideoWriter(folder / "=row.mp4", 15, frame.rgb.shape[1::-1])
    for recorded in demo_frames()[:5]:
        video.add(recorded.rgb)
    video.close()
    (folder / "bad.mp4").write_bytes(b"no video")
    result = detect("bad.mp4", "=row.mp4", "--json=a.jsonl", "--csv=a.csv", "--draw=out")
    assert (result.exit_code, "bad.mp4 is damaged" in result.output) == (1, True)
    records = lines(folder / "a.jsonl")
    assert [record["time"] for record in records] == pytest.approx(np.arange(5) / 15, abs=1e-5)
    first, last = ({s["id"]: s["box"] for s in records[i]["shoots"]} for i in (0, -1))
    moves = [np.abs(np.subtract(box, last[key])).max() for key, box in first.items() if key in last]
    assert len(moves) > len(first) / 2
    assert np.median(moves) < 30
    rows = list(csv.DictReader((folder / "a.csv").read_text("utf-8-sig").splitlines()))
    assert [int(row["shoots"]) for row in rows] == [len(record["shoots"]) for record in records]
    assert rows[0]["image"] == "./=row.mp4", "a spreadsheet must not take it for a formula"
    assert len(list(read_video(folder / "out" / "=row.mp4"))) == 5
    assert detect("=row.mp4", "--draw=out", "--model=edge").exit_code == 0, "it may be redrawn"


@pytest.mark.parametrize("form", ["--yolo", "--voc"])
def test_written_labels_score_perfectly_and_are_never_overwritten(folder, form):
    assert detect("photos", form, "photos").exit_code == 0
    assert "labels are never overwritten" in detect("photos", form, "photos").output
    assert tea_shoot("evaluate", "photos", "--out=scores").exit_code == 0
    figures = json.loads((folder / "scores" / "metrics.json").read_text())
    assert min(figures["precision"], figures["recall"], figures["ap50"]) > 0.99
    for name in ("precision_recall.png", "confusion.png", "worst/1_茶 1.jpg"):
        assert read_photo(folder / "scores" / name).std() > 0


def test_evaluate_replaces_its_own_worst_pictures_and_no_others(folder, frame):
    detect("photos", "--yolo=photos")
    write_image(folder / "scores/worst/mine.jpg", frame.rgb)
    tea_shoot("evaluate", "photos", "--out=scores")
    for path in list(folder.glob("photos/茶 1.*")):
        path.rename(path.with_stem("b"))
    tea_shoot("evaluate", "photos", "--out=scores")
    assert sorted(path.name for path in folder.glob("scores/worst/*")) == ["1_b.jpg", "mine.jpg"]


def test_info_gives_a_models_costs():
    output = tea_shoot("info", "yolov5_tea").output
    assert "7,245,137" in output
    assert float(re.search(r"(\S+) at 640x640", output)[1]) == pytest.approx(16.39, abs=0.011)


def test_bench_times_each_size_on_a_frame_with_shoots(tmp_path):
    result = tea_shoot("bench", "--model=edge", "--repeats=1", "--json", tmp_path / "bench.json")
    figures = json.loads((tmp_path / "bench.json").read_text())
    assert [row["image"] for row in figures["frames"]] == ["640x480", "1280x720", "1920x1080"]
    assert min(row["shoots"] for row in figures["frames"]) > 10
    assert list(figures["picking_ms"]) == ["0", "50", "300", "500"]
    assert "1280x720" in result.output
