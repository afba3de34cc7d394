"""The bytes inside a compressed file or a zip, up to a limit on how far they may grow."""

import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from xopen import xopen

from clicklens.reading.refusal import (
    ALWAYS_UNPACKED_BYTES,
    MAX_EXPANSION,
    UnreadableFile,
    guarded_read,
)

BLOCK_BYTES = 1 << 20


def decompressed(path: Path) -> Iterator[bytes]:
    """The file's content in blocks, the same whether it is plain, gz, zst, bz2 or xz."""
    with guarded_read(path):
        yield from blocks(path)


def blocks(path: Path) -> Iterator[bytes]:
    # Opened by its descriptor, the file has no name, so xopen goes by its content.
    with path.open("rb") as named, open(named.fileno(), "rb", closefd=False) as file:
        yield from _limited(xopen(file, "rb", threads=0), path)


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(32)


def member_blocks(path: Path, name: str) -> Iterator[bytes]:
    with open_zip(path) as archive:
        yield from _limited(archive.open(name), path)


def save(content: Iterable[bytes], target: Path) -> Path:
    with target.open("wb") as file:
        file.writelines(content)
    return target


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_growth(sum(member.file_size for member in archive.infolist()), path)
            yield archive
    except zipfile.BadZipFile:
        raise _damaged() from None
    except RuntimeError:
        raise UnreadableFile(
            "the zip needs a password or another program. Unpack it first."
        ) from None


def _limited(stream: IO[bytes], path: Path) -> Iterator[bytes]:
    size = 0
    while True:
        try:
            block = stream.read(BLOCK_BYTES)
        except Exception as error:  # each decompressor has errors of its own
            raise error if getattr(error, "errno", None) else _damaged() from None
        if not block:
            return
        _check_growth(size := size + len(block), path)
        yield block


def _check_growth(size: int, path: Path) -> None:
    if size > ALWAYS_UNPACKED_BYTES and size > MAX_EXPANSION * path.stat().st_size:
        raise UnreadableFile(
            f"it unpacks to more than the limit of {MAX_EXPANSION} times its size. "
            "If it really is a table, unpack it first."
        )


def _damaged() -> UnreadableFile:
    return UnreadableFile(
        "the compressed data is truncated or damaged. Copy it again; it loads once it is whole."
    )
