"""Opens a file as a `RawTable`. The content decides the format, and the name plays no part."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from duckdb import DuckDBPyConnection

from clicklens.reading.formats.columnar import Parquet
from clicklens.reading.formats.delimited import Delimited
from clicklens.reading.formats.header import HeaderScorer
from clicklens.reading.formats.job_feed import JobFeed, is_xml
from clicklens.reading.formats.json_records import JsonRecords, is_json
from clicklens.reading.formats.raw_table import RawTable
from clicklens.reading.formats.text import as_text
from clicklens.reading.formats.unpacking import blocks, first_bytes, member_blocks, open_zip, save
from clicklens.reading.formats.w3c_log import without_directives
from clicklens.reading.refusal import UnreadableFile, guarded_read
from clicklens.reading.schema.names import is_table

_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
# What `check` and the messages call a file that starts with these bytes.
_COMPRESSED = {b"\x1f\x8b": "gz", b"\x28\xb5\x2f\xfd": "zst", b"BZh": "bz2", b"\xfd7zXZ": "xz"}
_UNSUPPORTED = {
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!\x1a": "a rar archive",
    b"%PDF": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"SQLite format": "an SQLite database",
    b"ARROW1": "an Arrow file",
    b"\x93NUMPY": "a NumPy array",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
}


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="clicklens-") as folder:
        yield Path(folder)


@contextmanager
def open_table(
    connection: DuckDBPyConnection,
    path: Path,
    score_header: HeaderScorer,
    encoding: str | None,
    member: str | None = None,
) -> Iterator[RawTable]:
    """The table in `path`, or in that `member` of a zip. A refusal in the block names the file."""
    with guarded_read(path), scratch_folder() as scratch:
        plain, compression = unpack(path, scratch, member)
        try:
            raw = _table_in(connection, plain, scratch, score_header, encoding)
            raw.facts.compression = compression
            yield raw
            connection.execute("drop table if exists json_records")
        except UnicodeError as error:
            raise UnreadableFile(
                f"some of its bytes are not {getattr(error, 'encoding', encoding)} text. It is "
                "damaged or cut off, or in another `encoding`. Save it again, as UTF-8."
            ) from None


def unpack(path: Path, scratch: Path, member: str | None = None) -> tuple[Path, str | None]:
    """A plain file with the content of `path`, and what it was packed in."""
    if not path.is_file():
        what = "a folder" if path.is_dir() else "a pipe or a device"
        raise UnreadableFile(f"it is {what}. Name a file.")
    packing = None
    if member := member or _only_table(path):
        path, packing = save(member_blocks(path, member), scratch / "member"), "zip"
    compression = _name_by_signature(path, _COMPRESSED)
    if compression or "\\" in path.absolute().as_posix():  # DuckDB reads a backslash as a slash
        path = save(blocks(path), scratch / "plain")
    return path, packing or compression


def tables_in(path: Path) -> list[str] | None:
    """The tables in a zip. None for any other file, and for a workbook, which is a zip too."""
    with guarded_read(path):
        if not (path.is_file() and first_bytes(path).startswith(_ZIP)):
            return None
        with open_zip(path) as archive:
            names = [member.filename for member in archive.infolist() if not member.is_dir()]
    if {"[Content_Types].xml", "mimetype"} & set(names):
        return None
    return [name for name in names if is_table(Path(PurePosixPath(name).name))]


def _only_table(path: Path) -> str | None:
    tables = tables_in(path)
    if tables is not None and len(tables) != 1:
        raise UnreadableFile(f"the zip holds {len(tables)} tables, not one. Unpack it first.")
    return tables[0] if tables else None


def _table_in(
    connection: DuckDBPyConnection,
    path: Path,
    scratch: Path,
    score_header: HeaderScorer,
    encoding: str | None,
) -> RawTable:
    start = first_bytes(path)
    if not start:
        raise UnreadableFile(
            "it is empty. Export it again; a file without rows still needs its header."
        )
    if start.startswith(b"PAR1"):
        return Parquet(path, connection)
    if start.startswith((_ZIP, _OLD_EXCEL)):
        from clicklens.reading.formats.workbook import Workbook

        return Workbook(path, score_header)
    if is_xml(path):
        return JobFeed(path, scratch, connection)
    if what := _name_by_signature(path, _UNSUPPORTED):
        raise UnreadableFile(f"it is {what}. Save the table as CSV, JSON, Parquet or xlsx.")
    text = without_directives(as_text(path, scratch, encoding), scratch)
    raw = (
        JsonRecords(text, connection, score_header)
        if is_json(text)
        else Delimited(text, score_header)
    )
    raw.facts.encoding = text.encoding
    if text.is_guessed:
        raw.facts.notes.append(
            f"The file is not valid UTF-8 and was read as {text.encoding}. "
            "If its letters look wrong, set `encoding`."
        )
    return raw


def _name_by_signature(path: Path, signatures: dict[bytes, str]) -> str | None:
    start = first_bytes(path)
    return next((name for mark, name in signatures.items() if start.startswith(mark)), None)
