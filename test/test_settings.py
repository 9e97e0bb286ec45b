import subprocess
import sys

import numpy as np
import pytest

from recording import ROOT
from tea_shoot_detector import TeaShootError
from tea_shoot_detector.files import read_yaml
from tea_shoot_detector.ros.node_settings import NodeSettings
from tea_shoot_detector.ros.params_file import parameters_for


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"confidense": 0.3}, "unknown setting 'confidense': did you mean 'confidence'"),
        ({"confidence": 30}, "confidence is 30, but must be from 0.0 to 0.999"),
        ({"cut_offset": float("nan")}, "cut_offset is nan"),
        ({"threads": 1.5}, "must be a whole number"),
        ({"confidence": True}, "must be a number"),
        ({"device": "tpu"}, "must be one of auto, cpu, cuda"),
        ({"grades": ["leaf"]}, "grades is 'leaf'"),
        ({"camera": "kinect"}, "must be one of realsense"),
        ({"color_topic": "/my camera"}, "not a valid topic name"),
        ({"target_frame": "/base"}, "no leading /"),
        ({"min_length": 0.05, "max_length": 0.02}, "over max_length"),
    ],
)
def test_a_bad_setting_names_its_fault(values, cause):
    with pytest.raises(TeaShootError, match=cause):
        NodeSettings.from_values(values)


def test_numbers_are_read_as_ros_reads_them(tmp_path):
    file = tmp_path / "params.yaml"
    file.write_text("/**: {ros__parameters: {depth_scale: 1e-4, workspace_max: [inf, 0.5, 2e-1]}}")
    settings = NodeSettings.from_values(parameters_for("/tea_shoot_detector", file))
    assert (settings.depth_scale, settings.workspace_max) == (0.0001, (np.inf, 0.5, 0.2))


def test_numpy_numbers_are_numbers():
    settings = NodeSettings.from_values({"confidence": np.float32(0.5), "threads": np.int64(2)})
    assert (settings.confidence, type(settings.threads)) == (0.5, int)


def test_camera_info_lies_beside_the_image_under_any_transport():
    topics = NodeSettings(camera="oak", color_topic="/left/image_raw/compressed").topics()
    assert topics.camera_info_topic == "/left/camera_info"
    assert topics.depth_info_topic == "/oak/stereo/camera_info"


def test_the_example_parameter_file_is_valid():
    (section,) = read_yaml(ROOT / "config" / "params.yaml").values()
    assert NodeSettings.from_values(section["ros__parameters"]).target_frame == "base_link"


def test_the_settings_page_is_up_to_date():
    table = subprocess.check_output(
        [sys.executable, ROOT / "scripts" / "settings_page.py"], text=True
    )
    assert (ROOT / "docs" / "settings.md").read_text() == table


@pytest.mark.parametrize(
    ("section", "applies"),
    [
        ("/**", True),
        ("/*/tea_shoot_detector", True),
        ("left/tea_shoot_detector", True),
        ("/*", False),
        ("tea_shoot_detector", False),
    ],
)
def test_a_params_file_for_another_namespace_is_not_ignored(tmp_path, section, applies):
    file = tmp_path / "params.yaml"
    shared = "/**/*: {ros__parameters: {use_sim_time: true}}"
    file.write_text(f"{shared}\n{section}: {{ros__parameters: {{camera: zed}}}}")
    if applies:
        assert parameters_for("/left/tea_shoot_detector", file)["camera"] == "zed"
    else:
        with pytest.raises(TeaShootError, match="no section for /left/tea_shoot_detector"):
            parameters_for("/left/tea_shoot_detector", file)
