import contextlib
import shutil
import sqlite3

import pytest
import yaml

from bag_making import COLOR, DEPTH, demo_messages, write_ros1, write_ros2
from tea_shoot_detector import TeaShootError
from tea_shoot_detector.bags.cameras import with_topics_of
from tea_shoot_detector.bags.reading import open_bag
from tea_shoot_detector.ros.node_settings import NodeSettings


@pytest.fixture(scope="module")
def messages():
    return demo_messages(20)


def read(path):
    with open_bag(path) as bag:
        images = [(m.time_ns, m.cdr) for m in bag.messages([COLOR])]
        assert bag.counts[COLOR] == len(images) or bag.notes
        return images, bag.notes


def colours(messages):
    return [(time_ns, cdr) for topic, _, time_ns, cdr in messages if topic == COLOR]


@pytest.mark.parametrize("entry", ["", "metadata.yaml", "*_0.*"])
@pytest.mark.parametrize(
    ("storage", "compression"),
    [("MCAP", mode) for mode in ("NONE", "STORAGE", "FILE")]
    + [("SQLITE3", mode) for mode in ("NONE", "MESSAGE", "FILE")],
)
def test_a_ros2_bag_as_a_folder_or_a_file(tmp_path, messages, storage, compression, entry):
    bag = write_ros2(tmp_path / "茶 row_0", messages, storage, compression)
    assert read(next(bag.glob(entry)) if entry else bag) == (colours(messages), [])


@pytest.mark.parametrize("compression", [None, "BZ2", "LZ4"])
def test_a_ros1_bag(tmp_path, messages, compression):
    few = messages[:30]
    assert read(write_ros1(tmp_path / "a.bag", few, compression)) == (colours(few), [])


def test_a_bag_without_message_definitions(tmp_path, messages):
    bag = write_ros2(tmp_path / "a", messages, "SQLITE3")
    with contextlib.closing(sqlite3.connect(bag / "a.db3")) as db:
        db.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3")
    assert read(bag) == (colours(messages), [])


@pytest.mark.parametrize("closed", [True, False])
def test_a_split_bag_is_read_in_order(tmp_path, messages, closed):
    bag, names = write_ros2(tmp_path / "row", messages), ["row_9.mcap", "row_10.mcap"]
    (bag / "row.mcap").unlink()
    for name, part in zip(names, (messages[:50], messages[50:]), strict=True):
        shutil.move(write_ros2(tmp_path / name[:-5], part) / name, bag)
    metadata = yaml.safe_load((bag / "metadata.yaml").read_text())
    metadata["rosbag2_bagfile_information"]["relative_file_paths"] = names
    (bag / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    if not closed:
        (bag / "metadata.yaml").unlink()
    images, notes = read(bag)
    assert (images, len(notes)) == (colours(messages), 0 if closed else 1)


@pytest.mark.parametrize("has_metadata", [True, False])
@pytest.mark.parametrize("kind", ["MCAP", "SQLITE3", "ros1"])
def test_a_recording_cut_short_gives_what_is_whole(tmp_path, messages, kind, has_metadata):
    if kind == "ros1":
        bag = file = write_ros1(tmp_path / "a.bag", messages)
    else:
        bag = write_ros2(tmp_path / "a", messages, kind)
        file = next(bag.glob("a.*"))
        if not has_metadata:
            (bag / "metadata.yaml").unlink()
    file.write_bytes(torn := file.read_bytes()[: file.stat().st_size * 4 // 5])
    images, notes = read(bag)
    assert 8 <= len(images) < 20
    assert images == colours(messages)[: len(images)]
    assert "cut short" in notes[0]
    assert file.read_bytes() == torn


def test_messages_still_in_sqlites_journal_are_read(tmp_path, messages):
    bag = write_ros2(tmp_path / "a", messages, "SQLITE3")
    with contextlib.closing(sqlite3.connect(bag / "a.db3", isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode=WAL")
        later = "SELECT topic_id, timestamp + 9000000000, data FROM messages"
        db.execute(f"INSERT INTO messages (topic_id, timestamp, data) {later}")
        shutil.copytree(bag, tmp_path / "crashed")
    assert len(read(tmp_path / "crashed")[0]) == 40


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag", "a.txt", ""])
def test_what_is_no_bag_is_refused(tmp_path, name):
    (tmp_path / (name or "notes.txt")).write_bytes(b"not a recording" * 9)
    with pytest.raises(TeaShootError, match="cannot read the bag"):
        read(tmp_path / name)


def test_two_cameras_are_listed_and_naming_one_colour_finds_the_rest(tmp_path, messages):
    both = [
        (topic.replace("/camera", side), *rest)
        for topic, *rest in messages[:14]
        for side in ("/left", "/right")
    ]
    with open_bag(write_ros2(tmp_path / "a", both)) as bag:
        with pytest.raises(TeaShootError, match=r"candidates: /left/color.*, /right/color"):
            with_topics_of(bag, NodeSettings())
        found = with_topics_of(bag, NodeSettings(color_topic=COLOR.replace("/camera", "/right")))
    assert found.depth_topic == DEPTH.replace("/camera", "/right")
    assert found.camera_info_topic == "/right/color/camera_info"
