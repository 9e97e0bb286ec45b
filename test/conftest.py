import importlib.util

import pytest

from recording import demo_frames
from tea_shoot_detector import Pipeline

collect_ignore = [] if importlib.util.find_spec("rclpy") else ["ros"]


@pytest.fixture(scope="session")
def frame():
    return demo_frames()[0]


@pytest.fixture(scope="session")
def pipeline():
    return Pipeline()


@pytest.fixture(scope="session")
def shoots(pipeline, frame):
    return pipeline(frame.rgb, frame.depth_m, frame.camera)
