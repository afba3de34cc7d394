"""JSON Lines, a JSON array, or one object that wraps the array.

Keys are the header. The key `id` of a nested object `job` is the column `job.id`.
"""

import json
import re
from collections.abc import Iterator
from itertools import accumulate

import duckdb
from duckdb import DuckDBPyConnection

from clicklens.reading.formats.raw_table import Projection, RawTable, literal_path, scan_query
from clicklens.reading.formats.text import TextFile
from clicklens.reading.refusal import (
    MAX_JSON_DEPTH,
    MAX_ROW_BYTES,
    UnreadableFile,
    check_columns,
    row_too_long,
)
from clicklens.reading.report import Layout
from clicklens.sql import query

# Comments may come first, or one line that lost its start when the log was rotated.
_START = re.compile(
    r'(?:(?:\s*(?://|#|```).*+)*|.*\n(?=\{"))\s*(?P<opening>\{\s*["}]|\[\s*[\[{\]])'
)
_WRAPPER_BYTES = 200_000_000


def is_json(text: TextFile) -> bool:
    return _START.match(text.head) is not None


class JsonRecords(RawTable):
    """In an array, `line` counts records."""

    def __init__(self, text: TextFile, connection: DuckDBPyConnection) -> None:
        is_lines = _has_record_lines(text)
        self.layout = Layout("jsonl" if is_lines else "json")
        (_load_lines if is_lines else _load_document)(text, connection)
        _check_depth(connection)
        self._paths = _paths(connection)
        self.header = [".".join(path) for path in self._paths]
        if not self.header:
            raise UnreadableFile(
                "it holds no JSON object with keys. Export it again, one object a row."
            )

    def _scan(self, connection: DuckDBPyConnection, projection: Projection) -> str:
        pointers = [
            "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)
            for path in self._paths
        ]
        cells = ", ".join(
            f"json_cell(parts[{at}], record, $pointers[{at}]) as {cell}"
            for at, cell in enumerate(self.cells, 1)
        )
        select = f"select line, fault, text, {cells} from ({query('reading/json_parts')})"
        scan_query(connection, projection, select, {"pointers": pointers})
        connection.execute("drop table json_records")
        return "from scanned"


def _has_record_lines(text: TextFile) -> bool:
    """Whether records stand one to a line, with no array or indented object around them."""
    start = _START.match(text.head)
    if start is None or start["opening"].startswith("[") or "\n" in start["opening"]:
        return False
    first = text.head[start.start("opening") :].partition("\n")[0].rstrip()
    return not first.endswith(("[", "{")) and (text.lines > 1 or not re.search(r"\[\s*\{", first))


def _load_lines(text: TextFile, connection: DuckDBPyConnection) -> None:
    parameters = {"path": literal_path(text.path), "limit": MAX_ROW_BYTES}
    try:
        connection.execute(query("reading/json_lines"), parameters)
    except duckdb.InvalidInputException:
        lengths = [len(line.encode()) for line in text.each_line()]
        raise row_too_long(lengths.index(max(lengths)) + 1) from None


def _load_document(text: TextFile, connection: DuckDBPyConnection) -> None:
    is_array = text.head.lstrip().startswith("[")
    parameters = {
        "path": literal_path(text.path),
        "format": "array" if is_array else "unstructured",
        "limit": MAX_ROW_BYTES if is_array else min(_WRAPPER_BYTES, text.path.stat().st_size + 99),
    }
    try:
        connection.execute(query("reading/json_document"), parameters)
    except duckdb.InvalidInputException:
        raise _malformed(text) from None
    if not is_array:
        connection.execute(query("reading/json_unwrapped"))


def _malformed(text: TextFile) -> UnreadableFile:
    """DuckDB's own message would quote the data."""
    try:
        if text.path.stat().st_size <= _WRAPPER_BYTES:
            json.loads(text.path.read_bytes())
    except json.JSONDecodeError as error:
        return UnreadableFile(
            f"the JSON is broken or cut off at line {error.lineno}, column {error.colno} "
            f"({error.msg}). Mend it there, or export it again."
        )
    except RecursionError:
        return _too_deep()
    return UnreadableFile(
        f"the JSON is broken, or a record passes the limit of {MAX_ROW_BYTES // 10**6} MB. "
        "Export it as JSON Lines, where a bad record costs only its own line."
    )


def _paths(connection: DuckDBPyConnection) -> list[tuple[str, ...]]:
    """The keys that lead to each value that any record has, in order of first use."""
    paths: dict[tuple[str, ...], None] = {}
    for (structure,) in connection.execute(query("reading/json_structures")).fetchall():
        paths |= dict.fromkeys(_leaves((), json.loads(structure)))
        check_columns(len(paths))
    objects = {path[:end] for path in paths for end in range(len(path))}
    return [path for path in paths if path and path not in objects]


def _leaves(path: tuple[str, ...], structure: object) -> Iterator[tuple[str, ...]]:
    if isinstance(structure, dict):
        for key, inner in structure.items():
            yield from _leaves((*path, key), inner)
    else:
        yield path


def _check_depth(connection: DuckDBPyConnection) -> None:
    connection.execute(query("reading/json_brackets"), {"limit": MAX_JSON_DEPTH})
    for (brackets,) in connection.fetchall():
        if (
            max(accumulate(1 if mark in "[{" else -1 for mark in brackets), default=0)
            > MAX_JSON_DEPTH
        ):
            raise _too_deep()


def _too_deep() -> UnreadableFile:
    return UnreadableFile(
        f"the JSON is nested deeper than the limit of {MAX_JSON_DEPTH} levels. Export flat records."
    )
