"""Compiled models on disk. Loading one takes a quarter of the time, and less memory."""

import contextlib
import hashlib
from pathlib import Path

from tea_shoot_detector.files import write_atomically
from tea_shoot_detector.resources import cache_directory

KEPT_FILES = 32
_DIGEST_BYTES = hashlib.sha256().digest_size


def _path(key: object) -> Path:
    return cache_directory() / "compiled" / f"{hashlib.sha256(repr(key).encode()).hexdigest()}.blob"


def recall(key: object) -> bytes | None:
    """OpenVINO's own cache would run a file that a power loss had damaged."""
    with contextlib.suppress(OSError):
        content = _path(key).read_bytes()
        digest, blob = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
        if hashlib.sha256(blob).digest() == digest:
            _path(key).touch()
            return blob
    return None


def keep(key: object, blob: bytes) -> None:
    """A home that is read-only or full costs only time."""
    with contextlib.suppress(OSError):
        write_atomically(path := _path(key), hashlib.sha256(blob).digest() + blob)
        by_use = sorted(path.parent.glob("*.blob"), key=lambda file: file.stat().st_mtime)
        for file in by_use[:-KEPT_FILES]:
            file.unlink()
