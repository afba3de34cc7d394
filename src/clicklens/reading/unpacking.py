"""The bytes inside a gz, zst or zip. The first bytes tell which it is, never the name."""

import gzip
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from clicklens.errors import ClicklensError
from clicklens.reading.refusal import ALWAYS_UNPACKED_BYTES, MAX_EXPANSION, Refusal, StillWritten

BLOCK_BYTES = 1 << 20

_SIGNATURES = {b"\x1f\x8b": "gz", b"\x28\xb5\x2f\xfd": "zst", b"\x50\x2a\x4d\x18": "zst"}


@contextmanager
def watching(path: Path) -> Iterator[None]:
    """Name `path` in any refusal of the block, and fail if the file changes meanwhile.

    The change comes first: what looks like damage is then only the writer's unfinished end.
    """
    before = _stamp(path)
    try:
        yield
    except Refusal as refusal:
        _check_unchanged(path, before)
        raise ClicklensError(f"{path}: {refusal}") from None
    _check_unchanged(path, before)


def decompressed(path: Path) -> Iterator[bytes]:
    """The file's content in blocks, the same whether it is plain, gz or zst."""
    with watching(path):
        yield from blocks(path)


def compression_of(path: Path) -> str | None:
    start = first_bytes(path)
    return next((name for mark, name in _SIGNATURES.items() if start.startswith(mark)), None)


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def blocks(path: Path) -> Iterator[bytes]:
    compression = compression_of(path)
    with _open(path, compression) as stream:
        if compression is None:
            yield from iter(lambda: stream.read(BLOCK_BYTES), b"")
        else:
            yield from _inflate(stream, compression, path.stat().st_size)


def save(content: Iterable[bytes], target: Path) -> Path:
    with target.open("wb") as file:
        file.writelines(content)
    return target


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_expansion(sum(m.file_size for m in archive.infolist()), path.stat().st_size)
            yield archive
    except zipfile.BadZipFile:
        raise _damaged("zip") from None


def member_blocks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    try:
        stream = archive.open(name)
    except (RuntimeError, NotImplementedError):
        raise Refusal("the zip needs a password or another program. Unpack it first.") from None
    with stream:
        yield from _inflate(stream, "zip", archive.getinfo(name).file_size)


def _open(path: Path, compression: str | None) -> IO[bytes]:
    if compression == "zst":
        import pyarrow as pa

        return cast(IO[bytes], pa.CompressedInputStream(path.open("rb"), "zstd"))
    return cast(IO[bytes], gzip.open(path)) if compression else path.open("rb")


def _inflate(stream: IO[bytes], compression: str, packed_size: int) -> Iterator[bytes]:
    size = 0
    try:
        while block := stream.read(BLOCK_BYTES):
            size += len(block)
            _check_expansion(size, packed_size)
            yield block
    except (EOFError, OSError, zlib.error):
        raise _damaged(compression) from None


def _check_expansion(size: int, packed_size: int) -> None:
    if size > max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * packed_size):
        raise Refusal(
            f"it unpacks to more than the limit of {MAX_EXPANSION} times its size. "
            "If it really is a table, unpack it first."
        )


def _damaged(compression: str) -> Refusal:
    return Refusal(
        f"the {compression} data is truncated or damaged. Copy it again; it loads once it is whole."
    )


def _stamp(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except FileNotFoundError:
        raise ClicklensError(f"{path}: there is no such file. Check the path.") from None
    return status.st_size, status.st_mtime_ns


def _check_unchanged(path: Path, before: tuple[int, int]) -> None:
    if _stamp(path) != before:
        raise StillWritten(f"{path}: it is still being written. Try again when it is complete.")
