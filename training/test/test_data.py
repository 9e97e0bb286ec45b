from pathlib import Path

import cv2
import numpy as np
import pytest
from commands import tea_train
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from tea_shoot_detector import Shoots
from tea_shoot_detector.camera.photos import read_photo, write_image
from tea_shoot_detector.detection.boxes import to_xywh
from tea_shoot_detector.evaluation.datasets import read_sound_dataset
from tea_shoot_detector.evaluation.formats import coco
from tea_shoot_detector.evaluation.labels import Label, LabelledPhoto, label_boxes
from tea_shoot_detector.evaluation.metrics import compare, score
from tea_shoot_training.data.sources import source_name


def add_photo(root, name, rgb):
    split, _, stem = name.partition("/")
    write_image(root / split / "images" / f"{stem}.jpg", rgb)
    (root / split / "labels").mkdir(exist_ok=True)
    (root / split / "labels" / f"{stem}.txt").write_text("0 .5 .5 .2 .2\n2 .2 .2 .1 .1\n")


def scene(seed):
    return cv2.resize(np.random.default_rng(seed).integers(0, 255, (12, 12, 3), "u1"), (96, 96))


@pytest.fixture
def leaky(tmp_path):
    """Each photo has two tiles in train and one in valid; `renamed` is a turned, darker tile."""
    root = tmp_path / "export"
    for photo in range(6):
        for tile, split in enumerate(("train", "train", "valid")):
            name = f"row{photo}_{100 * tile}_0_{100 * tile + 96}_96_jpg.rf.{photo}f{tile}"
            add_photo(root, f"{split}/{name}", scene([photo, tile]))
    add_photo(root, "valid/renamed", (np.rot90(scene([4, 0])) * 0.7).astype("u1"))
    (root / "data.yaml").write_text("train: train/images\nval: valid/images\nnames: [a, b, c]")
    return root


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("153_2024_06_24-16_08_49_1000_0_2280_1280_jpg.rf.af35.jpg", "153_2024_06_24-16_08_49"),
        ("IMG_0042_flip_rot90 - Copy.JPG", "img_0042"),
        ("tea (2).jpg", "tea (2)"),
        ("IMG_2024_06_24_16_08_49.jpg", "img_2024_06_24_16_08_49"),
        ("crop_12.jpg", "crop_12"),
    ],
)
def test_a_source_is_told_from_a_name(name, source):
    assert source_name(Path(name)) == source


def test_tiles_and_copies_of_one_photo_end_in_one_split(leaky, tmp_path):
    before = {path: path.read_bytes() for path in leaky.rglob("*.*")}
    assert "come from one photo" in tea_train("fit", leaky, "--out", tmp_path / "fit").output
    words = ["data", leaky, "--out", tmp_path / "out", "--merge", "tender=a,b"]
    assert "19 pictures of 6 photos" in tea_train(*words).output
    assert tea_train(*words).exit_code == 0, "the same command may run again"
    dataset = read_sound_dataset(tmp_path / "out")
    train, valid = (
        {photo.path.name.replace("renamed", "row4")[:4] for photo in dataset.splits[split]}
        for split in ("train", "valid")
    )
    assert (len(train), len(valid), len(dataset.photos)) == (4, 2, 19)
    assert [dataset.classes[x.class_id] for x in dataset.photos[0].labels] == ["tender", "c"]
    assert read_photo(tmp_path / "out" / "sheet.jpg").shape == (4 * 384, 5 * 384, 3)
    assert {path: path.read_bytes() for path in leaky.rglob("*.*")} == before


def test_a_second_run_keeps_corrections_and_notices_a_changed_photo(leaky, tmp_path):
    words, file = (
        ["data", leaky, "--out", tmp_path / "out"],
        tmp_path / "out/train/annotations.json",
    )
    tea_train(*words)
    file.write_text(corrected := file.read_text().replace('"a"', '"bud"'))
    assert (tea_train(*words).exit_code, file.read_text()) == (0, corrected)
    write_image(photo := leaky / "valid/images/renamed.jpg", read_photo(photo) + 9)
    assert "photos that have since changed" in tea_train(*words).output


def test_no_command_takes_over_other_files(leaky, tmp_path):
    prepared, own, photo = tmp_path / "prepared", tmp_path / "own", tmp_path / "a.jpg"
    tea_train("data", leaky, "--out", prepared)
    own.mkdir()
    (own / "settings.yaml").write_text("exposure: 3")
    write_image(photo, scene(0))
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*") if path.is_file()}
    for words in (
        ["simulate", prepared, "--count=1"],
        ["fit", prepared, "--from=edge", "--out", prepared],
        ["data", leaky, "--out", own],
    ):
        assert "already holds other files" in tea_train(*words).output
    assert "not an earlier drawing" in tea_train("data", leaky, "--sheet", photo).output
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*") if path.is_file()} == before


def test_faults_are_all_listed_and_nothing_is_written_until_they_are_accepted(leaky, tmp_path):
    (leaky / "valid" / "labels" / "renamed.txt").write_text("7 .5 .5 .1 .1")
    photo = next((leaky / "train" / "images").iterdir())
    photo.write_bytes(photo.read_bytes()[:900])
    result = tea_train("data", leaky, "--out", tmp_path / "out")
    assert (result.exit_code, result.output.count("Fault: ")) == (1, 2)
    assert not (tmp_path / "out").exists()
    assert tea_train("data", leaky, "--out", tmp_path / "out", "--skip-faulty").exit_code == 0
    assert len(read_sound_dataset(tmp_path / "out").photos) == 17


def test_ap_agrees_with_pycocotools(tmp_path):
    rng, classes, size_wh = np.random.default_rng(0), ("a", "b"), (96, 96)
    photos, comparisons, results = [], [], []
    for number in range(1, 9):
        write_image(path := tmp_path / f"{number}.png", scene(number))
        corners = rng.uniform(0, 0.7, (12, 1, 2)) + [[0], [1]] * rng.uniform(0.1, 0.3, (12, 1, 2))
        labels = [Label(int(rng.integers(2)), box, rng.random() < 0.15) for box in corners]
        photos.append(LabelledPhoto(path, labels))
        rows = rng.integers(12, size=20)
        boxes = label_boxes(labels, size_wh)[rows] + rng.normal(0, 1.5, (20, 4))
        kinds = np.array([labels[row].class_id for row in rows]) ^ (rng.random(20) < 0.2)
        found = Shoots.from_boxes(boxes, rng.random(20), classes, class_ids=kinds)
        comparisons.append(compare(labels, classes, found, size_wh))
        results += [
            {"image_id": number, "category_id": kind + 1, "bbox": list(box), "score": chance}
            for kind, box, chance in zip(kinds, to_xywh(boxes), found.scores, strict=True)
        ]
    (tmp_path / "truth.json").write_bytes(coco.write_file(photos, list(classes)))
    truth = COCO(tmp_path / "truth.json")
    reference = COCOeval(truth, truth.loadRes(results), "bbox")
    reference.evaluate()
    reference.accumulate()
    reference.summarize()
    ours = score(comparisons, 1e-9)
    assert (ours.ap50_95, ours.ap50) == pytest.approx(tuple(reference.stats[:2]), abs=1e-4)
    hits = sum(((x["dtMatches"][0] > 0) & ~x["dtIgnore"][0]).sum() for x in reference.evalImgs[:8])
    in_first_class = [c.found.class_ids[c.matches() >= 0] == 0 for c in comparisons]
    assert hits == np.concatenate(in_first_class).sum()
