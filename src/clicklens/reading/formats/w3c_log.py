"""Logs in the W3C's extended format, as IIS and CloudFront write them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from clicklens.reading.formats.text import TextFile, as_text
from clicklens.reading.formats.unpacking import save
from clicklens.reading.refusal import second_header_error

_START = re.compile(r"(#.*\n)*#Fields:")
_CELL = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+')


def without_directives(text: TextFile, scratch: Path) -> TextFile:
    """A W3C log as a table with tabs, each row on its own line. Any other file stays as it is."""
    if not _START.match(text.head):
        return text
    table = as_text(save(_lines(text), scratch / "w3c"), scratch, None)
    return replace(table, encoding=text.encoding, is_guessed=text.is_guessed)


def _lines(text: TextFile) -> Iterator[bytes]:
    header = None
    for number, line in enumerate(text.each_line(), 1):
        cells = []
        if line.startswith("#Fields:"):
            names = line.removeprefix("#Fields:").split()
            if header is None:  # the format has its times in UTC
                header, cells = names, ["time_utc" if name == "time" else name for name in names]
            elif names != header:
                raise second_header_error(number)
        elif not line.startswith("#"):
            cells = line.rstrip("\n").split("\t") if "\t" in line else _CELL.findall(line)
        yield "\t".join("" if cell == "-" else cell for cell in cells).encode() + b"\n"
