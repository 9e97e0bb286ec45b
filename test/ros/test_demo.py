import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from recording import DEMO_BAG, ROOT, demo_frames
from tea_shoot_detector.camera.photos import read_photo, write_image

DEMO = [sys.executable, str(ROOT / "scripts" / "demo.py")]


def test_the_demo_and_the_command_line_send_nothing_off_the_machine(tmp_path, frame):
    if subprocess.run(["unshare", "-rn", "true"]).returncode and not os.environ.get("CI"):
        pytest.skip("this user may not make a network namespace")
    write_image(tmp_path / "a.png", frame.rgb)
    cli = [sys.executable, "-c", "from tea_shoot_detector.cli.main import main; main()"]
    commands = json.dumps([DEMO, [*cli, "detect", "a.png"]])
    # OpenVINO keeps quiet by itself under CI, or once a file in the home folder tells it to.
    env = {key: value for key, value in os.environ.items() if key != "CI"} | {"HOME": str(tmp_path)}
    sealed = ["unshare", "-rn", sys.executable, Path(__file__).with_name("sealed_network.py")]
    done = subprocess.run(
        [*sealed, commands], cwd=tmp_path, env=env, capture_output=True, text=True, timeout=180
    )
    print(done.stderr)
    assert json.loads(done.stdout) == {
        "statuses": [0, 0],
        "packets": 0,
        "look_ups": 0,
        "control_was_seen": True,
    }
    assert not (tmp_path / "intel").exists()

    assert re.search(r"poses in base_link; shoot \d+ .* cut at", done.stderr)
    assert int(re.search(r"answered (\d+) frames", done.stderr)[1]) > len(demo_frames()) / 4
    assert read_photo(tmp_path / "demo_output" / "annotated.jpg").shape == frame.rgb.shape
    assert "Traceback" not in done.stderr


def test_the_demo_plays_a_users_ros1_bag(tmp_path):
    bag = tmp_path / "row 1.bag"
    subprocess.run(
        [sys.executable, "-m", "rosbags.convert", "--src", DEMO_BAG, "--dst", bag], check=True
    )
    output = subprocess.check_output([*DEMO, bag], cwd=tmp_path, text=True, timeout=180)
    assert "poses in camera_color_optical_frame" in output
