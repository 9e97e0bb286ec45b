"""Output folders that can be resumed, but never taken over by other work."""

from pathlib import Path
from typing import Any

import yaml

from tea_shoot_detector.errors import SettingsError
from tea_shoot_detector.files import read_yaml, write_atomically

SETTINGS_FILE = "settings.yaml"


def claim_folder(out: Path, settings: dict[str, Any]) -> None:
    """Save the resolved settings in `out`, unless it holds files made with others."""
    path, text = out / SETTINGS_FILE, yaml.safe_dump(settings, sort_keys=False)
    if out.is_dir() and any(other != path for other in out.iterdir()):
        if not path.exists():
            raise SettingsError(f"{out} already holds other files: choose an empty folder")
        saved = read_yaml(path)
        for name, value in yaml.safe_load(text).items():
            if saved.get(name, value) != value:
                raise SettingsError(
                    f"{out} holds work with {name} {saved[name]}, not {value}: choose another"
                )
    write_atomically(path, text.encode())
