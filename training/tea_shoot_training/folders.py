"""Output folders that can be resumed, but never taken over by other work."""

from pathlib import Path
from typing import Any

import yaml

from tea_shoot_detector.errors import SettingsError
from tea_shoot_detector.files import read_yaml, write_atomically

SETTINGS_FILE = "settings.yaml"
LABELS_KEY = "labels_digest"


def claim_folder(out: Path, settings: dict[str, Any]) -> None:
    """Save the resolved settings in `out`, unless it holds files made with others."""
    path, text = out / SETTINGS_FILE, yaml.safe_dump(settings, sort_keys=False)
    if out.is_dir() and any(other != path for other in out.iterdir()):
        if not path.exists():
            raise SettingsError(f"{out} already holds other files: choose an empty folder")
        saved = read_yaml(path)
        for name, value in yaml.safe_load(text).items():
            if saved.get(name, value) != value:
                other = f"{name} {saved[name]}, not {value}"
                other = "labels that have since changed" if name == LABELS_KEY else other
                raise SettingsError(f"{out} holds work with {other}: choose another --out")
    write_atomically(path, text.encode())
