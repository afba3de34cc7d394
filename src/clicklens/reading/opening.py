"""From a path to a `Source`. The content tells the format; the name plays no part."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from duckdb import DuckDBPyConnection

from clicklens.reading.columnar import Parquet
from clicklens.reading.delimited import Delimited
from clicklens.reading.header import Recogniser
from clicklens.reading.json_records import JsonRecords, is_json
from clicklens.reading.names import is_table
from clicklens.reading.refusal import Refusal
from clicklens.reading.source import Source
from clicklens.reading.text import as_text
from clicklens.reading.unpacking import (
    blocks,
    compression_of,
    first_bytes,
    member_blocks,
    open_zip,
    save,
    watching,
)

_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_FOREIGN = {
    b"BZh91AY": "a bz2 archive",
    b"\xfd7zXZ": "an xz archive",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!\x1a": "a rar archive",
    b"%PDF": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"SQLite format": "an SQLite database",
    b"ARROW1": "an Arrow file",
    b"\x93NUMPY": "a NumPy array",
    b"<?xml": "XML",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
}


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="clicklens-") as folder:
        yield Path(folder)


@contextmanager
def open_source(
    connection: DuckDBPyConnection,
    path: Path,
    recognise: Recogniser,
    encoding: str | None,
    member: str | None = None,
) -> Iterator[Source]:
    """The table in `path`, or in that `member` of a zip. A refusal in the block names the file."""
    with watching(path), scratch_folder() as scratch:
        plain, compression = unpack(path, scratch, member)
        source = _source(connection, plain, scratch, recognise, encoding)
        source.layout.compression = compression
        yield source


def unpack(path: Path, scratch: Path, member: str | None = None) -> tuple[Path, str | None]:
    """A plain file with the content of `path`, and what it was packed in."""
    if not path.is_file():
        what = "a folder" if path.is_dir() else "a pipe or a device"
        raise Refusal(f"it is {what}. Name a file.")
    packing = None
    if member := member or _only_table(path):
        with open_zip(path) as archive:
            path, packing = save(member_blocks(archive, member), scratch / "member"), "zip"
    if compression := compression_of(path):
        path = save(blocks(path), scratch / "plain")
    if "\\" in str(path.absolute().as_posix()):  # which DuckDB takes for a folder's end
        path = save(blocks(path), scratch / "copy")
    return path, packing or compression


def tables_in(path: Path) -> list[str] | None:
    """The tables in a zip. None for any other file, and for a workbook, which is a zip too."""
    with watching(path):
        return _tables_in(path)


def _tables_in(path: Path) -> list[str] | None:
    if not (path.is_file() and first_bytes(path).startswith(_ZIP)):
        return None
    with open_zip(path) as archive:
        names = [member.filename for member in archive.infolist() if not member.is_dir()]
    if {"[Content_Types].xml", "mimetype"} & set(names):
        return None
    return [name for name in names if is_table(Path(PurePosixPath(name).name))]


def _only_table(path: Path) -> str | None:
    tables = _tables_in(path)
    if tables is not None and len(tables) != 1:
        raise Refusal(f"the zip holds {len(tables)} tables, not one. Unpack it first.")
    return tables[0] if tables else None


def _source(
    connection: DuckDBPyConnection,
    path: Path,
    scratch: Path,
    recognise: Recogniser,
    encoding: str | None,
) -> Source:
    start = first_bytes(path)
    if not start:
        raise Refusal("it is empty. Export it again; a file without rows still needs its header.")
    if start.startswith(b"PAR1"):
        return Parquet(path, connection)
    if start.startswith((_ZIP, _OLD_EXCEL)):
        from clicklens.reading.workbook import Workbook

        return Workbook(path, recognise)
    for signature, what in _FOREIGN.items():
        if start.startswith(signature):
            raise Refusal(f"it is {what}. Save the table as CSV, JSON, Parquet or xlsx.")
    text = as_text(path, scratch, encoding)
    source = JsonRecords(text, connection) if is_json(text) else Delimited(text, recognise, scratch)
    source.layout.encoding = text.encoding
    if text.is_guessed:
        source.layout.notes.append(
            f"The file is not UTF-8 and was read as {text.encoding}. "
            "If its letters look wrong, set `encoding`."
        )
    return source
