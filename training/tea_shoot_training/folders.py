"""Output folders that can be resumed, but never taken over by other work."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from tea_shoot_detector.detection.model_files import find_model, shipped_models
from tea_shoot_detector.errors import SettingsError
from tea_shoot_detector.evaluation.labels import LabelledPhoto
from tea_shoot_detector.files import read_yaml, write_atomically

SETTINGS_FILE = "settings.yaml"


def command_of(folder: Path) -> str | None:
    """The command that claimed it, if any."""
    path = folder / SETTINGS_FILE
    return read_yaml(path).get("tea_train") if path.is_file() else None


def claim_folder(out: Path, command: str, settings: dict[str, Any]) -> None:
    """Save the resolved settings in `out`, unless it holds files made with others."""
    path = out / SETTINGS_FILE
    text = yaml.safe_dump({"tea_train": command, **settings}, sort_keys=False)
    if held := set(out.iterdir() if out.is_dir() else ()):
        if command_of(out) != command:
            raise SettingsError(f"{out} already holds other files: choose an empty folder")
        saved = read_yaml(path) if held != {path} else {}
        for name, value in yaml.safe_load(text).items():
            if saved.get(name, value) != value:
                other = f"{name} {saved[name]}, not {value}"
                if name.endswith("_digest"):
                    other = f"{name.removesuffix('_digest')} that have since changed"
                raise SettingsError(f"{out} holds work with {other}: choose another --out")
    write_atomically(path, text.encode())


def digest(parts: Iterable[bytes]) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(part)
    return total.hexdigest()[:16]


def input_digests(photos: Iterable[LabelledPhoto], models: Iterable[str | None]) -> dict[str, str]:
    """Settings that keep a finished run from passing for one on newer labels or weights."""
    labels = (b"".join(label.fingerprint for label in photo.labels) + b"\n" for photo in photos)
    # An upgrade may replace the shipped models, and must not stop a run from resuming.
    files = (find_model(m, ".safetensors") for m in models if m and m not in shipped_models())
    return {"labels_digest": digest(labels), "weights_digest": digest(map(Path.read_bytes, files))}
