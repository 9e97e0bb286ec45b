"""The peer, Ultralytics' YOLOv8n. `speed.py` runs this file in a throwaway environment.

    peer.py export DATA        make both forms in the working directory
    peer.py detect FORM PATH   find the boxes in a photo or a folder
    peer.py serve              for each line `FORM FILE.npy`, print the seconds for each frame

Its weights are untrained. That costs the same to run, and spares it any boxes to sort out.
"""

import os
import sys
import time
from pathlib import Path

# Both libraries report usage by default.
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=os.getcwd())
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import numpy as np  # noqa: E402
from ultralytics import YOLO, settings  # noqa: E402
from ultralytics.nn.tasks import DetectionModel  # noqa: E402

# An export has one fixed shape, so each of the frames' proportions gets the tightest.
SHAPES = {"wide": (384, 640), "vga": (480, 640)}


def export(data: str) -> None:
    settings.update(sync=False)
    model = YOLO("yolov8n.yaml")
    model.model = DetectionModel("yolov8n.yaml", nc=1, verbose=False)
    for name, shape in SHAPES.items():
        model.save(f"{name}.pt")
        YOLO(f"{name}.pt").export(format="openvino", int8=True, data=data, imgsz=shape)


def load(form: str, shape: str) -> YOLO:
    return YOLO(f"{shape}.pt" if form == "torch" else f"{shape}_int8_openvino_model", "detect")


def detect(form: str, source: str) -> None:
    for _ in load(form, "wide").predict(source, imgsz=SHAPES["wide"], verbose=False, stream=True):
        pass


def serve() -> None:
    models = {(form, shape): load(form, shape) for form in ("torch", "int8") for shape in SHAPES}
    for line in sys.stdin:
        form, file = line.strip().split(" ", 1)
        frames, times = np.load(Path(file)), []
        shape = "vga" if frames.shape[1:3] == SHAPES["vga"] else "wide"
        for frame in frames:
            started = time.perf_counter()
            models[form, shape].predict(frame, imgsz=SHAPES[shape], verbose=False, device="cpu")
            times.append(time.perf_counter() - started)
        print("seconds", *times, flush=True)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
