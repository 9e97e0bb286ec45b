import os
import signal
import time

import pytest

from recording import ROOT
from ros.rig import TIMEOUT, Launch


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("model:=missing.onnx", "model 'missing.onnx' is neither a file nor a shipped model"),
        ("model:=damaged.onnx", "model damaged.onnx is damaged"),
        ("camera:=kinect", "camera is 'kinect', but must be one of realsense"),
        ("confidence:=high", "confidence is 'high', but must be a number"),
        ("params_file:=missing.yaml", "cannot read missing.yaml"),
        ("params_file:=misspelt.yaml", "unknown setting 'confidense'"),
        ("params_file:=out_of_range.yaml", "cut_offset is 3, but must be from"),
        ("params_file:=other_node.yaml", "other_node.yaml has no section for /tea_shoot_detector"),
        ("params_file:=misindented.yaml", "value outside `ros__parameters`"),
        ("params_file:=qos.yaml", "reliability is 'sure', but must be one of"),
        ("params_file:=mixed.yaml", "ROS needs a decimal point in every number"),
        ("params_file:=unparsed.yaml", "Couldn't parse params file"),
        ("grades:=[]", "grades is empty"),
        ("target_fram:=base", "did you mean 'target_frame'"),
    ],
)
def test_a_fault_stops_the_launch_and_is_named(tmp_path, monkeypatch, argument, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "damaged.onnx").write_bytes((ROOT / "models/yolov5_tea.onnx").read_bytes()[:99999])
    (tmp_path / "misspelt.yaml").write_text("/**: {ros__parameters: {confidense: 0.3}}")
    (tmp_path / "out_of_range.yaml").write_text(
        "tea_shoot_detector: {ros__parameters: {cut_offset: 3}}"
    )
    (tmp_path / "other_node.yaml").write_text("tea_detector: {ros__parameters: {cut_offset: 0.01}}")
    (tmp_path / "misindented.yaml").write_text("/**: {ros__parameters: null, cut_offset: 0.01}")
    (tmp_path / "qos.yaml").write_text(
        "/**: {ros__parameters: {qos_overrides./tf.subscription.reliability: sure}}"
    )
    (tmp_path / "mixed.yaml").write_text("/**: {ros__parameters: {workspace_min: [0.1, 0, 0]}}")
    (tmp_path / "unparsed.yaml").write_text("/**: {ros__parameters: {grades: [bud, true]}}")
    with Launch(argument) as launch:
        assert launch.process.wait(TIMEOUT) != 0
        assert cause in launch.output
        assert "Traceback" not in launch.output


def test_a_missing_bag_stops_the_replay():
    with Launch("bag:=nowhere", file="replay.launch.py") as launch:
        assert launch.process.wait(TIMEOUT) != 0
        assert "the bag nowhere does not exist" in launch.output


def test_ctrl_c_ends_the_launch_whatever_it_is_busy_with(make_rig):
    with Launch() as launch:
        assert make_rig().wait_for(lambda: "running hlts" in launch.output)
        # Each one wakes launch's event loop, so that the next may land inside it.
        for _ in range(500):
            os.kill(launch.process.pid, signal.SIGINT)
            time.sleep(1e-5)
        assert launch.press_ctrl_c() == 0
        assert "Traceback" not in launch.output
