"""The error that refuses a whole file, and the limits on a file's size and shape."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clicklens.errors import ClicklensError

MAX_ROW_BYTES = 8_000_000
MAX_COLUMNS = 10_000
MAX_JSON_DEPTH = 64
MAX_SHEET_CELLS = 50_000_000
# A compressed file may grow this many times, or to this size, whichever is more.
MAX_EXPANSION = 500
ALWAYS_UNPACKED_BYTES = 100_000_000


class UnreadableFile(ClicklensError):
    """The message gives the cause and the remedy. `guarded_read` adds the file's name."""


@contextmanager
def guarded_read(path: Path) -> Iterator[None]:
    """Add `path` to any refusal raised in the block, and fail if the file changes meanwhile.

    A change is reported instead of a refusal, because a half-written file looks damaged.
    """
    before = _size_and_time(path)
    try:
        yield
    except UnreadableFile as refusal:
        raise ClicklensError(f"{path}: {refusal}") from None
    finally:
        if _size_and_time(path) != before:
            raise ClicklensError(
                f"{path}: it is still being written. Try again when it is complete."
            )


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise UnreadableFile(
            f"it has {count:,} columns, and the limit is {MAX_COLUMNS:,}. Export fewer columns."
        )


def second_header_error(line: int) -> UnreadableFile:
    return UnreadableFile(
        f"line {line} is a second header, with other columns or another order. Split it there."
    )


def _size_and_time(path: Path) -> tuple[int, int]:
    if not path.exists():
        raise ClicklensError(f"{path}: there is no such file. Check the path.")
    status = path.stat()
    return status.st_size, status.st_mtime_ns
