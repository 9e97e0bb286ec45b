"""Where the shipped models and configuration lie, and where results are cached."""

import os
from pathlib import Path

from tea_shoot_detector.errors import TeaShootError


def cache_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tea_shoot_detector"


def shipped_directory(name: str) -> Path:
    """Such as `models`, in a checkout or under the prefix that pip or colcon installed to."""
    package = Path(__file__).resolve().parent
    roots = [package.parent, *(prefix / "share" / package.name for prefix in package.parents)]
    for root in roots:
        if (root / "package.xml").is_file():
            return root / name
    raise TeaShootError(f"the installation at {package} has no '{name}' folder: reinstall it")
