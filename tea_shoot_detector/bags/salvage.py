"""Reads a bag's files from front to back, without the index that an unclosed one lacks."""

import bz2
import contextlib
import io
import re
import sqlite3
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import lz4.frame
import zstandard
from mcap import records
from mcap.stream_reader import StreamReader

# Topic, type, time in nanoseconds, and the serialised message.
Record = tuple[str, str, int, bytes]

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_STORAGE = re.compile(r"[^.].*\.(mcap|db3)(\.zstd)?|.*\.bag(\.active)?")
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CONNECTION = b"\x02", b"\x05", b"\x07"
_ROS1_UNPACKERS = {b"bz2": bz2.decompress, b"lz4": lz4.frame.decompress, b"none": bytes}


def has_unmerged_journal(path: Path) -> bool:
    journals = path.glob("*.db3-wal") if path.is_dir() else [path.with_name(f"{path.name}-wal")]
    return any(journal.exists() and journal.stat().st_size for journal in journals)


def unpacked(content: bytes) -> bytes:
    """Only metadata.yaml, which may be absent, says that each message is compressed."""
    if content[:4] != ZSTD_MAGIC:
        return content
    return zstandard.ZstdDecompressor().decompressobj().decompress(content)


def storage_files(path: Path, scratch: Path) -> list[Path]:
    """In the order of recording. Compressed files are unpacked into `scratch`."""
    listed = (
        [file for file in path.iterdir() if ".bag" not in file.suffixes]
        if path.is_dir()
        else [path]
    )
    found = [file for file in listed if _STORAGE.fullmatch(file.name)]
    found.sort(key=lambda file: [int(number) for number in re.findall(r"\d+", file.name)])
    files = []
    for file in found:
        if file.suffix != ".zstd":
            files.append(file)
        elif file.with_suffix("") not in found:
            files.append(scratch / file.stem)
            with (
                file.open("rb") as packed,
                files[-1].open("wb") as plain,
                contextlib.suppress(zstandard.ZstdError),
            ):
                zstandard.ZstdDecompressor().copy_stream(packed, plain)
    return files


def scan(file: Path) -> Iterator[Record]:
    """Raises whatever its library does at the first torn record."""
    if file.suffix == ".db3":
        yield from _scan_sqlite(file)
        return
    with file.open("rb") as stream:
        if file.suffix == ".mcap":
            yield from _scan_mcap(stream)
        elif stream.readline(20) == b"#ROSBAG V2.0\n":
            yield from _scan_ros1(stream, {})
            raise EOFError("there is no index")


def _scan_mcap(stream: BinaryIO) -> Iterator[Record]:
    kinds: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    for record in StreamReader(stream, validate_crcs=True).records:
        if isinstance(record, records.Schema):
            kinds[record.id] = record.name
        elif isinstance(record, records.Channel):
            channels[record.id] = (record.topic, kinds.get(record.schema_id, ""))
        elif isinstance(record, records.Message):
            yield (*channels[record.channel_id], record.log_time, unpacked(record.data))


def _scan_sqlite(file: Path) -> Iterator[Record]:
    mode = "mode=ro" if has_unmerged_journal(file) else "immutable=1"
    with contextlib.closing(sqlite3.connect(f"{file.absolute().as_uri()}?{mode}", uri=True)) as db:
        db.execute("PRAGMA writable_schema=ON")  # accepts a file shorter than its header says
        topics = {
            row[0]: (row[1], row[2]) for row in db.execute("SELECT id, name, type FROM topics")
        }
        for number, time_ns, content in db.execute(
            "SELECT topic_id, timestamp, data FROM messages"
        ):
            yield (*topics[number], time_ns, unpacked(content))


def _scan_ros1(stream: BinaryIO, connections: dict[bytes, tuple[str, str]]) -> Iterator[Record]:
    while (header := _sized(stream)) is not None:
        fields, content = _ros1_fields(header), _sized(stream) or b""
        if fields[b"op"] == _ROS1_CONNECTION:
            kind = _ros1_fields(content)[b"type"].decode().replace("/", "/msg/")
            connections[fields[b"conn"]] = (fields[b"topic"].decode(), kind)
        elif fields[b"op"] == _ROS1_MESSAGE and content:
            seconds, nanoseconds = struct.unpack("<II", fields[b"time"])
            yield (*connections[fields[b"conn"]], seconds * 10**9 + nanoseconds, content)
        elif fields[b"op"] == _ROS1_CHUNK and content:  # an unfinished one's records just follow
            chunk = _ROS1_UNPACKERS[fields[b"compression"]](content)
            yield from _scan_ros1(io.BytesIO(chunk), connections)


def _ros1_fields(header: bytes) -> dict[bytes, bytes]:
    stream = io.BytesIO(header)
    return dict(field.partition(b"=")[::2] for field in iter(lambda: _sized(stream), None))


def _sized(stream: BinaryIO) -> bytes | None:
    """The bytes after a four-byte length, or None at the end."""
    if not (prefix := stream.read(4)):
        return None
    (length,) = struct.unpack("<I", prefix)
    if len(content := stream.read(length)) < length:
        raise EOFError("a record is torn")
    return content
