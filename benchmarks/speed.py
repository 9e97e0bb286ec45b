"""Times the Python API on a frame of the demo bag, scaled: python benchmarks/speed.py"""

import itertools
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from scenes import demo_frame

from tea_shoot_detector import Pipeline
from tea_shoot_detector.camera.registration import register_depth


def report(name: str, work: Callable[[], object], repeats: int = 60) -> None:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    print(f"{name}: {1000 * np.median(times):.1f} ms")


def main() -> None:
    pipeline, stamps = Pipeline(), itertools.count(0, 1 / 30)
    for size_wh in ((640, 360), (1280, 720), (1920, 1080)):
        frame = demo_frame(size_wh)
        report(f"{size_wh[1]}p to boxes", partial(pipeline.detector, frame[0]))
        report(f"{size_wh[1]}p to poses", partial(pipeline, *frame))
    rgb, depth_m, camera = demo_frame((1280, 720))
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
    _, coarse, coarse_camera = demo_frame((848, 480))
    report(
        "registering 848x480 depth",
        partial(register_depth, coarse, coarse_camera, camera, np.eye(4)),
    )


if __name__ == "__main__":
    main()
