"""Converts any text file to UTF-8 with LF line ends, so that the parsers need know no other."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import chardet
import numpy as np

from clicklens.reading.formats.unpacking import BLOCK_BYTES, blocks, first_bytes, save
from clicklens.reading.refusal import MAX_ROW_BYTES, UnreadableFile

HEAD_LETTERS = 1 << 17  # how much of a file's start is used to detect its format

_CERTAIN = ("utf-8", "utf-8-sig", "utf-16", "utf-32")
# What spreadsheets save. A rarer code page needs the `encoding` setting.
_GUESSED = ("cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "big5")
_WIDE = ("utf-16-le", "utf-16-be")


@dataclass(frozen=True)
class TextFile:
    path: Path
    lines: int  # up to the last one that is not empty
    marks: frozenset[str]  # which of quote, carriage return and NUL it holds
    non_ascii: bytes  # its first lines that are not plain ASCII
    encoding: str = "utf-8"  # of the original file
    is_guessed: bool = False

    @cached_property
    def head(self) -> str:
        with self.path.open(encoding="utf-8") as file:
            return file.read(HEAD_LETTERS)

    def each_line(self) -> Iterator[str]:
        with self.path.open(encoding="utf-8") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_BYTES), ""), 1):
                if len(line) == MAX_ROW_BYTES:
                    raise UnreadableFile(
                        f"line {number:,} is longer than the limit of {MAX_ROW_BYTES // 10**6} MB "
                        "a row. Shorten it, or check that the file has line ends."
                    )
                yield line


def as_text(path: Path, scratch: Path, encoding: str | None) -> TextFile:
    """The file itself if it needs no conversion, else a copy. `encoding` overrides a guess."""
    text = _inspect(path)
    # UTF-16 shows in the first word, and a code page only in the lines that are not ASCII.
    start = first_bytes(path)
    sample = start if b"\0" in start else text.non_ascii.replace(b"\x1b", b"")
    found = chardet.detect(
        sample, include_encodings=_CERTAIN + _GUESSED + _WIDE, compat_names=False
    )
    chosen = found["encoding"] or "utf-8"
    if chosen == "utf-8" and not text.marks & {"\r", "\0"}:
        return text
    is_guessed = chosen not in _CERTAIN
    if encoding and is_guessed:
        chosen, is_guessed = encoding, False
    copy = _inspect(save(_as_utf8(path, chosen), scratch / "text"))
    return replace(copy, encoding=chosen, is_guessed=is_guessed)


def _inspect(path: Path) -> TextFile:
    line_ends, lines, marks, non_ascii = 0, 0, set[str](), b""
    for block in blocks(path):
        # Several times as fast as `block.count`.
        line_ends += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        if content := len(block.rstrip(b"\n")):
            lines = line_ends - (len(block) - content) + 1
        marks.update(mark for mark in '"\r\0' if mark.encode() in block)
        if len(non_ascii) < HEAD_LETTERS and not block.isascii():
            non_ascii += b"".join(row for row in block.splitlines(True) if not row.isascii())
    return TextFile(path, lines, frozenset(marks), non_ascii)


def _as_utf8(path: Path, encoding: str) -> Iterator[bytes]:
    with path.open(encoding=encoding) as file:
        while block := file.read(BLOCK_BYTES):
            # NULs only pad a file. Files that were joined end to end have a byte-order mark each.
            yield block.replace("\0", "").replace("\ufeff", "").encode()
