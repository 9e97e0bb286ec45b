import json

import numpy as np
import pytest
from PIL import Image

from recording import REAL_DATA, needs_real_data
from tea_shoot_detector import TeaShootError
from tea_shoot_detector.camera.photos import ORIENTATION_TAG
from tea_shoot_detector.evaluation.datasets import read_dataset, read_sound_dataset, read_split
from tea_shoot_detector.evaluation.formats import coco, voc, yolo
from tea_shoot_detector.evaluation.labels import label_boxes

SIZE_WH, BOX = (200, 100), [80, 30, 120, 70]
VOC = """<annotation><filename>old name.jpg</filename><path>C:\\茶\\old name.jpg</path>
<size><width>{width}</width><height>{height}</height></size>
<object><name>芽</name><difficult>{difficult}</difficult>
<bndbox><xmin>80</xmin><ymin>30.0</ymin><xmax>{right}</xmax><ymax>70</ymax></bndbox></object>
</annotation>"""


def voc_text(width=200, height=100, difficult=0, right=120):
    return VOC.format(**locals())


def labelme_text(*shapes):
    box = {"label": "芽", "shape_type": "rectangle", "points": [[120, 70], [80, 30]]}
    size = {"imageWidth": 200, "imageHeight": 100}
    return json.dumps({"imagePath": "..\\x\\a 1.JPG", "shapes": [box, *shapes], **size})


def coco_text(**annotation):
    return json.dumps(
        {
            "images": [{"id": 5, "file_name": "D:\\a 1.JPG", "width": 200, "height": 100}],
            "categories": [
                {"id": 0, "name": "tea"},
                {"id": 7, "name": "芽", "supercategory": "tea"},
            ],
            "annotations": [
                {"id": 9, "image_id": 5, "category_id": 7, "bbox": [80, 30, 40, 40]} | annotation
            ],
        }
    )


@pytest.fixture
def make(tmp_path):
    def write(files, turned=False):
        root = tmp_path / "茶 园"
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                exif = Image.Exif()
                exif[ORIENTATION_TAG] = 6 if turned else 1
                Image.new("RGB", SIZE_WH[:: -1 if turned else 1]).save(root / name, exif=exif)
            else:
                (root / name).write_bytes(text.encode())
        return root

    return write


LAYOUTS = {
    "voc": {"JPEGImages/a 1.JPG": None, "annotations/a 1.xml": voc_text()},
    "voc of size 0": {"a 1.JPG": None, "a 1.xml": "\ufeff" + voc_text(0, 0)},
    "voc with masks": {"IMAGES/a.jpg": None, "masks/a.png": None, "Xml/a.XML": voc_text()},
    "coco": {"images/a 1.JPG": None, "annotations/all.json": "\ufeff" + coco_text()},
    "labelme": {"a 1.JPG": None, "a 1.json": labelme_text(), "._a 1.json": "\0"},
    "bare yolo": {"a 1.JPG": None, "a 1.txt": "0 .5 .5 .2 .4", "classes.txt": "芽\r\n"},
    "roboflow": {
        "valid/images/a.JPG": None,
        "valid/labels/a.txt": "0 0.4 0.3 0.6 0.3 0.5 0.7\r\n",
        "data.yaml": "val: ../valid/images\ntest: ../test/images\nnames: [芽]",
    },
    "ultralytics": {
        "images/val/day 1/a.JPG": None,
        "labels/val/day 1/a.txt": "0 .5 .5 .2 .4",
        "tea.yaml": "path: C:\\datasets\\tea\nval: images/val\nnames: {0: 芽}",
    },
}


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_format_gives_the_same_box(make, layout, turned):
    dataset = read_sound_dataset(make(LAYOUTS[layout], turned))
    (photo,) = dataset.photos
    assert (dataset.classes, photo.path.suffix.lower()) == (["芽"], ".jpg")
    assert label_boxes(photo.labels, SIZE_WH) == pytest.approx(np.array([BOX]))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff0 0.5 0.5 0.2 0.4\r\n\r\n",
        "0\t0.5\t0.5\t0.2\t0.4\t0.93",
        "0 0.5 0.5 0.2 0.4 0.5 0.72 2 0.5 0.3 2",
    ],
)
def test_yolo_lines_as_people_save_them(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    boxes = label_boxes(yolo.read_labels(tmp_path / "a.txt"), SIZE_WH)
    assert boxes == pytest.approx(np.array([BOX]))


@pytest.mark.parametrize(
    "line",
    ["0 320 200 40 60", "0 0.5 0.5", "tea .5 .5 .1 .1", "0 nan .5 .1 .1", "0 .5 .5 -0.1 .1"],
)
def test_a_bad_yolo_label_names_its_file_and_line(tmp_path, line):
    (tmp_path / "a.txt").write_text(f"0 0.5 0.5 0.2 0.4\n{line}\n")
    with pytest.raises(TeaShootError, match=r"a\.txt, line 2"):
        yolo.read_labels(tmp_path / "a.txt")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a 1.xml", voc_text(right=80), "a 1.xml, line 3: the box has no area"),
        ("a 1.xml", voc_text(right=900), "line 3: coordinates must lie within 0 to 200"),
        ("a 1.xml", voc_text(right=""), "line 3: 'bndbox/xmax' is missing"),
        ("a 1.xml", voc_text()[:150], "not valid XML"),
        ("a 1.xml", voc_text(100, 200), "EXIF rotation disagree"),
        ("b.xml", voc_text(), "there is no photo 'old name'"),
        ("all.json", coco_text(category_id=3), "annotation 9: category 3 is not listed"),
        ("all.json", coco_text(image_id=6), "annotates image 6, but does not list it"),
        ("all.json", coco_text()[:-9], "line 1 column"),
        ("a 1.json", labelme_text({"label": "x", "shape_type": "line", "points": []}), "shape 2"),
    ],
)
def test_a_fault_names_its_place(make, name, text, cause):
    with pytest.raises(TeaShootError, match=cause):
        read_sound_dataset(make({"a 1.JPG": None, name: text}))


def test_one_fault_hides_neither_other_faults_nor_sound_photos(make):
    files = {f"{name}.jpg": None for name in "abcd"}
    files |= {"a.xml": voc_text(right=80), "b.xml": "", "c.xml": voc_text(difficult=1)}
    dataset = read_dataset(make(files))
    assert (len(dataset.faults), [p.path.name for p in dataset.photos]) == (2, ["c.jpg"])
    assert dataset.photos[0].labels[0].difficult


def test_class_names_follow_their_numbers_and_a_missing_file_means_no_shoots(make):
    files = {"images/val/a.jpg": None, "images/val/b.jpg": None}
    files["labels/val/b.txt"] = "1 .5 .5 .2 .4"
    files["data.yaml"] = "val: images/val\nnames: {1: leaf, 0: bud}"
    photos, classes = read_split(make(files), "valid")
    assert [[classes[label.class_id] for label in p.labels] for p in photos] == [[], ["leaf"]]


@pytest.mark.parametrize("described", [False, True])
def test_a_misnamed_label_file_does_not_make_its_photo_empty(make, described):
    files = {"images/a.jpg": None, "labels/a.txt": "0 .5 .5 .2 .4", "labels/notes.txt": "Row 3"}
    files |= {"labels/b_1.txt": "0 .5 .5 .2 .4"}
    files |= {"data.yaml": "val: images\nnames: [a]"} if described else {}
    (note,) = read_sound_dataset(make(files)).notes
    assert "b_1.txt matches no photo, and is left out" in note
    with pytest.raises(TeaShootError, match=r"b_1\.txt matches no photo, while the photo b 1 has"):
        read_sound_dataset(make({"images/b 1.jpg": None}))


def test_the_labels_of_a_missing_photo_never_fall_to_its_namesake(make):
    files = {"mon/a.jpg": None, "mon/a.xml": voc_text(), "mon/copy/a.xml": voc_text()}
    assert len(read_sound_dataset(make(files)).photos) == 1
    dataset = read_dataset(make({"tue/a.xml": voc_text(right=150)}))
    assert not dataset.photos
    assert "mon/a.jpg is labelled in 2 ways" in dataset.faults[0]


def test_splits_come_from_lists_folders_or_file_names(make):
    files = {"a.jpg": None, "b.jpg": None, "a.xml": voc_text(), "b.xml": voc_text()}
    files |= {"ImageSets/Main/val.txt": "a\r\n", "ImageSets/Main/train.txt": "b\r\n"}
    root = make({f"voc/{name}": text for name, text in files.items()})
    assert read_split(root / "voc", "valid")[0][0].path.name == "a.jpg"
    files = {f"coco/{split}2017/a 1.JPG": None for split in ("train", "val")}
    make(files | {"coco/annotations/instances_val2017.json": coco_text()})
    assert read_split(root / "coco", "valid")[0][0].path.parent.name == "val2017"


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": labelme_text({"label": "Cut", "shape_type": "point", "points": [[100, 75]]})},
        {
            "all.json": coco_text(keypoints=[0, 0, 0, 9, 9, 2, 100, 75, 2])
            .replace("a 1.JPG", "a.jpg")
            .replace('"supercategory"', '"keypoints": ["tip", "leaf", "Cut"], "supercategory"')
        },
        {
            "a.txt": "0 .5 .5 .2 .4 .5 .75 0 0",
            "data.yaml": "train: .\nnames: [a]\nkpt_shape: [2, 2]",
        },
    ],
)
def test_keypoints_are_read_and_survive_a_round_trip_through_coco(make, files):
    root = make({"a.jpg": None, **files})
    dataset = read_sound_dataset(root)
    (root / "copy.json").write_bytes(coco.write_file(dataset.photos, dataset.classes))
    for read in (dataset, read_sound_dataset(root / "copy.json")):
        expected = [[0.5, 0.75], [np.nan] * 2, [np.nan] * 2]
        np.testing.assert_allclose(read.photos[0].labels[0].keypoints, expected)


@pytest.mark.parametrize("suffix", ["txt", "xml"])
def test_written_labels_read_back(make, suffix):
    root, boxes = make({"a.jpg": None}), np.array([BOX], float)
    written = {
        "txt": yolo.write_labels(np.array([0]), boxes, SIZE_WH),
        "xml": voc.write_labels("a.jpg", ["<b> & 芽"], boxes, SIZE_WH),
    }
    (root / f"a.{suffix}").write_bytes(written[suffix])
    dataset = read_sound_dataset(root)
    assert label_boxes(dataset.photos[0].labels, SIZE_WH) == pytest.approx(boxes)
    assert dataset.classes == [{"txt": "0", "xml": "<b> & 芽"}[suffix]]


@needs_real_data
def test_voc_as_people_saved_it():
    dataset = read_sound_dataset(REAL_DATA / "tomato-voc")
    assert (dataset.classes, sum(len(p.labels) for p in dataset.photos)) == (["red", "green"], 32)
