"""Times the Python API on a frame of the demo bag, scaled: python benchmarks/speed.py"""

import itertools
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector import Camera, Pipeline
from tea_shoot_detector.camera.encodings import decode_color, decode_depth
from tea_shoot_detector.camera.registration import register_depth
from tea_shoot_detector.ros.bags import open_bag

DEMO_BAG = Path(__file__).resolve().parents[1] / "examples" / "demo_bag"


def report(name: str, work: Callable[[], object], repeats: int = 60) -> None:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    print(f"{name}: {1000 * np.median(times):.1f} ms")


def last_frame(size_wh: tuple[int, int]) -> tuple[NDArray, NDArray, Camera]:
    with open_bag(DEMO_BAG) as reader:
        messages = {
            c.topic.split("/")[-1]: reader.deserialize(raw, c.msgtype)
            for c, _, raw in reader.messages()
        }
    info, depth_m = messages["camera_info"], decode_depth(messages["compressedDepth"], 0.001)
    return (
        cv2.resize(decode_color(messages["compressed"]), size_wh),
        cv2.resize(depth_m, size_wh, interpolation=cv2.INTER_NEAREST),
        Camera.from_matrix((info.width, info.height), info.k).resized(size_wh),  # type: ignore[attr-defined]
    )


def main() -> None:
    pipeline, stamps = Pipeline(), itertools.count(0, 1 / 30)
    for size_wh in ((640, 360), (1280, 720), (1920, 1080)):
        frame = last_frame(size_wh)
        report(f"{size_wh[1]}p to boxes", partial(pipeline.detector, frame[0]))
        report(f"{size_wh[1]}p to poses", partial(pipeline, *frame))
    rgb, depth_m, camera = last_frame((1280, 720))
    found = pipeline.detector(rgb)
    for count in (0, 50, 500):
        shoots = found[np.arange(count) % len(found)]
        shifts = (
            np.random.default_rng(0).uniform(-60, 60, (count, 2))
            * (np.arange(count) >= len(found))[:, None]
        )
        pick = partial(
            pipeline.pick,
            shoots.replace(boxes=shoots.boxes + np.tile(shifts, 2)),
            rgb,
            depth_m,
            camera,
        )
        report(f"picking and tracking {count} shoots", lambda pick=pick: pick(stamp=next(stamps)))  # type: ignore[misc]
    _, coarse, coarse_camera = last_frame((848, 480))
    report(
        "registering 848x480 depth",
        partial(register_depth, coarse, coarse_camera, camera, np.eye(4)),
    )


if __name__ == "__main__":
    main()
