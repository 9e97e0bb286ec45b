"""Times us and the peer in one run: scripts/run python benchmarks/speed.py [PEER_ENVIRONMENT]

The pictures are simulated afresh. The peer is installed in a temporary folder, or in the given
one, which a later run can use again.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector import Detector
from tea_shoot_detector.camera.photos import read_photo, write_image
from tea_shoot_detector.cli.bench import DETECTORS
from tea_shoot_detector.evaluation.timing import SIZES_WH

HERE = Path(__file__).resolve().parent
PEER_PACKAGES = ("ultralytics==8.4.190", "openvino", "nncf")
PEER_FORMS = ("int8", "torch")
PICTURES, ROUNDS, TRAINING_STEPS = 40, 5, 40
# ROS's paths would put its own packages before the peer's.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def seconds_for(*command: object, is_ours: bool = True) -> float:
    started = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)),
        env=None if is_ours else ENVIRONMENT,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return time.perf_counter() - started


def install_peer(venv: Path) -> list[str]:
    if not venv.exists():
        seconds_for(sys.executable, "-m", "venv", venv, is_ours=False)
    seconds_for(venv / "bin/pip", "install", *PEER_PACKAGES, is_ours=False)
    peer = [str(venv / "bin/python"), str(HERE / "peer.py")]
    seconds_for(*peer, "export", Path("sim/data.yaml").resolve(), is_ours=False)
    return peer


def time_arrays(peer: list[str], pictures: list[NDArray]) -> None:
    """The two take turns, so that a change in the machine's speed touches both."""
    ours = {name: Detector(name, device="cpu") for name in DETECTORS}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([*peer, "serve"], env=ENVIRONMENT, **pipes) as server:  # type: ignore[call-overload]
        for size_wh in SIZES_WH:
            np.save("frames.npy", frames := np.stack([cv2.resize(x, size_wh) for x in pictures]))
            times: dict[str, list[float]] = defaultdict(list)
            for _ in range(ROUNDS):
                for form in PEER_FORMS:
                    print(form, "frames.npy", file=server.stdin)
                    reply = next(line for line in server.stdout if line.startswith("seconds"))
                    times[f"YOLOv8n {form}"] += map(float, reply.split()[1:])
                for name, detector in ours.items():
                    for frame in frames:
                        started = time.perf_counter()
                        detector(frame)
                        times[name].append(time.perf_counter() - started)
            medians = {name: 1000 * np.median(values) for name, values in times.items()}
            print(f"\nfrom a {size_wh[0]}x{size_wh[1]} array to boxes")
            for name, ms in medians.items():
                ratios = (f"{medians[f'YOLOv8n {form}'] / ms:.2f}x {form}" for form in PEER_FORMS)
                print(f"  {name:14} {ms:6.2f} ms  {', '.join(ratios)}")


def time_commands(peer: list[str], photos: list[Path]) -> None:
    """Whole commands, with start-up. The first run of each fills the caches."""
    tiles = [cv2.resize(read_photo(path), (1333, 750)) for path in photos[:12]]
    write_image(Path("large.jpg"), np.vstack([np.hstack(tiles[i::4]) for i in range(4)]))
    sources = {"one photo": photos[0], f"{len(photos)} photos": photos[0].parent}
    for job, source in (sources | {"12 megapixels": Path("large.jpg")}).items():
        print(f"\ndetect on {job}")
        for form in PEER_FORMS:
            runs = [seconds_for(*peer, "detect", form, source, is_ours=False) for _ in range(3)]
            print(f"  YOLOv8n {form:6} {min(runs):6.2f} s")
        for name in DETECTORS:
            runs = [seconds_for("tea-shoot", "detect", source, "--model", name) for _ in range(3)]
            print(f"  {name:14} {min(runs):6.2f} s")
    bag = HERE.parent / "examples" / "demo_bag"
    print(f"\nreplay of the demo bag: {seconds_for('tea-shoot', 'replay', bag, '--out=r'):.1f} s")
    for name in DETECTORS:
        fit = ("tea-train", "fit", "sim", "--from", name, "--set=frozen_stages=0")
        short, long = (
            seconds_for(*fit, f"--out={name}{steps}", f"--set=steps={steps}")
            for steps in (5, 5 + TRAINING_STEPS)
        )
        print(f"training {name}: {16 * TRAINING_STEPS / (long - short):.0f} crops a second")


def main(venv: Path | None) -> None:
    seconds_for("tea-train", "--help")  # which installs it
    simulate = ("tea-train", "simulate", "sim", "--seed=300", "--size", 1280, 720)
    spent = seconds_for(*simulate, "--distance", 0.1, 0.5, "--count", PICTURES)
    print(f"simulating {PICTURES} pictures of 720p with depth: {spent:.0f} s")
    photos = sorted(Path("sim/train/images").iterdir())
    peer = install_peer(venv or Path("peer").resolve())
    time_arrays(peer, [read_photo(path) for path in photos])
    time_commands(peer, photos)


if __name__ == "__main__":
    kept = Path(sys.argv[1]).resolve() if sys.argv[1:] else None
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(kept)
