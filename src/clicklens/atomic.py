"""Writes that a kill or a full disk leaves either undone or complete."""

import functools
import hashlib
import json
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_SETTLED_NS = 2_000_000_000
"""File times are coarse: a file younger than this could change again and keep its time."""


def checksum(path: Path) -> str:
    """The file's SHA-256, remembered for as long as the file system says that it is unchanged."""
    status = path.stat()
    is_settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
    compute = _sha256 if is_settled else _sha256.__wrapped__
    return compute(path, (status.st_ino, status.st_size, status.st_ctime_ns))


def is_intact(path: Path, sha256: str | None) -> bool:
    return path.is_file() and checksum(path) == sha256


def link_or_copy(file: Path, new: Path) -> Path:
    """For a file that never changes. Not every file system has hard links."""
    try:
        new.hardlink_to(file)
    except OSError:
        shutil.copyfile(file, new)
    return new


def sync(path: Path) -> None:
    """Flush a file, or a folder's entries, to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name to write to, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        yield draft
        sync(draft)
        draft.replace(path)
        sync(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def to_json(document: Any, *, indent: int | None = 2) -> str:
    """Strict JSON. NumPy values become plain ones; dates and paths become text."""
    return json.dumps(document, indent=indent, default=_plain, allow_nan=False)


def write_json(path: Path, document: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(to_json(document) + "\n", encoding="utf-8")


@functools.lru_cache(maxsize=65_536)
def _sha256(path: Path, state: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
