import cv2
import numpy as np
import pytest

from tea_shoot_detector.camera.photos import write_image
from tea_shoot_training.simulator.dataset import Request, write_dataset


@pytest.fixture(scope="session")
def blobs(tmp_path_factory):
    """A data set that a tiny network can learn in a minute: bright ellipses on dark noise."""
    root, rng = tmp_path_factory.mktemp("blobs"), np.random.default_rng(0)
    (root / "data.yaml").write_text("train: train/images\nval: valid/images\nnames: [blob]")
    for split, count in (("train", 40), ("valid", 10)):
        (root / split / "labels").mkdir(parents=True)
        for number in range(count):
            rgb, rows = rng.integers(0, 70, (128, 128, 3), np.uint8), []
            for corner in ((0, 0), (64, 64)):
                centre, half = corner + rng.integers(20, 44, 2), rng.integers(7, 18, 2)
                cv2.ellipse(rgb, centre.tolist(), half.tolist(), 0, 0, 360, (170, 230, 80), -1)
                rows.append([0, *(centre + 0.5) / 128, *(2 * half + 1) / 128])
            write_image(root / split / "images" / f"{number}.png", rgb)
            np.savetxt(root / split / "labels" / f"{number}.txt", rows)
    return root


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    root = tmp_path_factory.mktemp("simulated")
    write_dataset(root, 8, Request(7, (480, 320), 0.2, 0.25, depth=True), workers=2)
    return root
