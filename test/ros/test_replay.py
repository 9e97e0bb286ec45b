import json
from html.parser import HTMLParser

import numpy as np
import pytest
from click.testing import CliRunner
from geometry_msgs.msg import PoseArray
from mcap.reader import make_reader
from rclpy.serialization import deserialize_message
from rosbags.highlevel import AnyReader

from bag_making import COLOR, DEPTH, demo_messages, write_ros2
from recording import DEMO_BAG, ROOT
from ros.rig import Launch
from tea_shoot_detector.cli.main import main
from tea_shoot_detector.ros.assembler import stamp_ns

ON_THE_ARM = ["--target-frame=base_link", "--fixed-frame=base_link"]


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return write_ros2(tmp_path_factory.mktemp("bags") / "short", demo_messages())


def replay(bag, out, *words):
    words = ["replay", str(bag), f"--out={out}", *map(str, words)]
    return CliRunner().invoke(main, words, catch_exceptions=False)


def frames(out):
    return [json.loads(line) for line in (out / "shoots.jsonl").read_text().splitlines()]


def cuts(frame):
    return sorted(shoot["pick_xyz"] for shoot in frame["shoots"] if shoot["pick_xyz"])


def positions(poses):
    return sorted([pose.position.x, pose.position.y, pose.position.z] for pose in poses.poses)


def figures(out):
    return list(json.loads((out / "metrics.json").read_text())["models"].values())


def test_the_live_node_and_the_replay_give_the_same_poses(bag, make_rig, tmp_path):
    (tmp_path / "robot.yaml").write_text(
        "/**: {ros__parameters: {target_frame: base_link, fixed_frame: base_link, "
        "cut_offset: 0.005, depth_wait: 2.0, tf_wait: 0.5, max_age: 60.0, use_sim_time: true}}"
    )
    assert replay(bag, tmp_path, "--params-file", tmp_path / "robot.yaml").exit_code == 0
    rig, words = make_rig(camera=None), [f"bag:={bag}", f"params_file:={tmp_path}/robot.yaml"]
    with Launch(*words, "rate:=0.08", file="replay.launch.py") as launch:
        assert rig.wait_for(lambda: launch.process.poll() is not None)
    live = rig.heard["picking_poses"]
    assert [str(stamp_ns(poses)) for poses in live] == [line["image"] for line in frames(tmp_path)]
    for poses, replayed in zip(live, frames(tmp_path), strict=True):
        assert len(poses.poses) > 5
        assert positions(poses) == pytest.approx(np.array(cuts(replayed)), abs=1e-5)
    report = rig.heard["diagnostics"][-1]
    assert abs(stamp_ns(report) - stamp_ns(live[-1])) < 10**9, "it follows /clock"


def test_every_frame_is_replayed_alike_each_time_and_scored_against_the_truth(tmp_path):
    for name in "ab":
        assert replay(DEMO_BAG, tmp_path / name, *ON_THE_ARM).exit_code == 0
    assert len(frames(tmp_path / "a")) == 30
    assert frames(tmp_path / "a") == frames(tmp_path / "b")
    (scored,) = figures(tmp_path / "a")
    assert scored["detection"]["ap50"] > 0.4
    assert 1 < scored["picking"]["median_error_mm"] < 5
    assert 0 < scored["median_jitter_mm"] < 2


def test_static_transforms_from_before_the_start_still_count(tmp_path):
    assert replay(DEMO_BAG, tmp_path, "--start=0.99", "--end=1.15", *ON_THE_ARM).exit_code == 0
    assert [bool(cuts(frame)) for frame in frames(tmp_path)] == [True] * 3


def test_late_transforms_are_awaited_and_bad_messages_cost_only_their_frame(tmp_path):
    messages = [
        (topic, kind, time_ns + 80_000_000 * (topic == "/tf"), cdr)
        for topic, kind, time_ns, cdr in demo_messages()
    ]
    colours, depths = ([m for m in messages if m[0] == topic] for topic in (COLOR, DEPTH))
    messages[messages.index(colours[1])] = (*colours[1][:3], colours[1][3][:99])
    messages.remove(depths[3])
    bag = write_ros2(tmp_path / "bag", sorted(messages, key=lambda message: message[2]))
    result = replay(bag, tmp_path, *ON_THE_ARM)
    assert [bool(cuts(frame)) for frame in frames(tmp_path)] == [True, True, False, True, True]
    assert "1 messages are damaged" in result.output


def test_exported_frames_come_back_as_labels_and_corrections_are_kept(bag, tmp_path):
    assert replay(bag, tmp_path, "--export-every=0.13", "--model=yolov5_tea").exit_code == 0
    labels = sorted((tmp_path / "frames").glob("1*.txt"))
    assert len(labels) == 3
    labels[0].write_text(corrected := labels[0].read_text() + "0 0.01 0.99 0.01 0.01\n")
    words = ["--labels", tmp_path / "frames", "--export-every=0.13"]
    assert replay(bag, tmp_path, *words, "--model=yolov5_tea", "--model=hlts").exit_code == 0
    assert labels[0].read_text() == corrected
    own, other = (model["detection"] for model in figures(tmp_path))
    assert (own["labelled_frames"], own["precision"]) == (3, 1)
    assert other["recall"] < own["recall"] < 1


def test_the_output_bag_opens_with_and_without_ros(bag, tmp_path):
    assert replay(bag, tmp_path, "--write-bag", *ON_THE_ARM).exit_code == 0
    with (tmp_path / "outputs" / "outputs.mcap").open("rb") as file:
        recorded = make_reader(file).iter_messages(["/tea_shoot_detector/picking_poses"])
        poses = [deserialize_message(message.data, PoseArray) for _, _, message in recorded]
    assert positions(poses[-1]) == pytest.approx(np.array(cuts(frames(tmp_path)[-1])), abs=1e-5)
    with AnyReader([tmp_path / "outputs"]) as reader:  # by the definitions in the file alone
        last = {c.topic: reader.deserialize(raw, c.msgtype) for c, _, raw in reader.messages()}
    assert len(last["/tea_shoot_detector/detections_3d"].detections) == len(poses[-1].poses)
    assert last["/tea_shoot_detector/markers"].markers[-1].ns == "cut"
    assert {"/tf", "/tf_static", "/tea_shoot_detector/debug_image/compressed"} < set(last)
    assert "already exists" in replay(bag, tmp_path, "--write-bag").output


def test_names_stay_text_in_a_report_that_needs_no_other_file(tmp_path):
    name = '<img src=x onerror="alert(1)">$\\bad$'
    bag, model = write_ros2(tmp_path / name, demo_messages(3)), tmp_path / f"{name}.onnx"
    model.symlink_to(ROOT / "models" / "yolov5_tea.onnx")
    assert replay(bag, tmp_path, "--model", model, f"--fixed-frame={name}").exit_code == 0
    parser, tags, texts = HTMLParser(), [], []
    parser.handle_starttag, parser.handle_data = lambda *tag: tags.append(tag), texts.append
    parser.feed((tmp_path / "report.html").read_text())
    links = [value for _, pairs in tags for key, value in pairs if key in ("src", "href")]
    assert len(links) > 5
    assert all(link.startswith("data:image/") for link in links)
    assert f"Replay of {name}" in texts


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("--color-topic=/left", "the bag has no topic /left"),
        ("--model=nope", "neither a file nor a shipped model"),
        ("--start=99", "there is none between --start and --end"),
        ("--params-file=nope.yaml", "cannot read nope.yaml"),
        ("--workspace-min=1,2", "must each be [x, y, z]"),
        (f"--labels={ROOT / 'config'}", "holds no labelled shoots"),
    ],
)
def test_bad_input_gets_one_line_and_spoils_no_earlier_result(bag, tmp_path, word, cause):
    (tmp_path / "shoots.jsonl").write_text("earlier")
    result = replay(bag, tmp_path, word)
    assert (result.exit_code, len(result.output.splitlines())) == (1, 1)
    assert cause in result.output
    assert (tmp_path / "shoots.jsonl").read_text() == "earlier"
