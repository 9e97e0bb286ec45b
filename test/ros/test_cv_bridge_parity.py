import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from std_msgs.msg import Header

from ros.rig import image_message
from tea_shoot_detector.camera.encodings import decode_color, decode_depth
from tea_shoot_detector.ros.messages import rgb_image

RNG = np.random.default_rng(0)
CHANNELS = {"rgb8": 3, "bgr8": 3, "rgba8": 4, "bgra8": 4, "mono8": 1, "yuv422": 2}
CHANNELS |= {f"bayer_{order}8": 1 for order in ("rggb", "bggr", "gbrg", "grbg")}


def cv_bridge_decodes(messages, wanted):
    names = ("height", "width", "encoding", "step", "is_bigendian")
    jobs = [(wanted, {"data": list(m.data)} | {n: getattr(m, n) for n in names}) for m in messages]
    command = ["/usr/bin/python3", Path(__file__).with_name("cv_bridge_reference.py")]
    # A sourced ROS 2 has its own cv_bridge; the embedded one would only hide the system's.
    env = None if "/.environment/embedded/" not in sys.executable else {}
    done = subprocess.run(command, input=json.dumps(jobs), text=True, capture_output=True, env=env)
    if "No module named" in done.stderr and not os.environ.get("CI"):
        pytest.skip("the system's Python has no cv_bridge")
    assert done.returncode == 0, done.stderr
    return [np.array(pixels) for pixels in json.loads(done.stdout)]


def test_colour_decodes_to_the_same_pixels():
    messages = [
        image_message(RNG.integers(0, 256, (12, 16, channels), np.uint8), encoding)
        for encoding, channels in CHANNELS.items()
    ]
    for message, expected in zip(messages, cv_bridge_decodes(messages, "rgb8"), strict=True):
        assert np.array_equal(decode_color(message), expected), message.encoding


def test_depth_decodes_to_the_same_values():
    levels = RNG.integers(0, 5000, (12, 16)) / 100
    kinds = {"<u2": "16UC1", ">u2": "16UC1", "<f4": "32FC1"}
    messages = [image_message(levels.astype(kind), encoding) for kind, encoding in kinds.items()]
    for message, expected in zip(messages, cv_bridge_decodes(messages, "passthrough"), strict=True):
        assert np.array_equal(decode_depth(message, 1.0), expected)


def test_cv_bridge_reads_the_debug_image():
    rgb = RNG.integers(0, 256, (11, 15, 3), np.uint8)
    (bgr,) = cv_bridge_decodes([rgb_image(Header(), rgb)], "bgr8")
    assert np.array_equal(bgr[..., ::-1], rgb)
