"""JSON Lines, a JSON array, or one object that wraps the array.

Keys are the header. The key `id` of a nested object `job` is the column `job.id`.
"""

import json
import re
from collections.abc import Iterator
from itertools import accumulate

import duckdb
from duckdb import DuckDBPyConnection

from clicklens.reading.formats.header import COMPLETE, HeaderScorer
from clicklens.reading.formats.raw_table import (
    Projection,
    RawTable,
    literal_path,
    pointer_to,
    scan_query,
)
from clicklens.reading.formats.text import TextFile
from clicklens.reading.refusal import MAX_JSON_DEPTH, MAX_ROW_BYTES, UnreadableFile, check_columns
from clicklens.reading.report import FileFacts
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

    def __init__(
        self, text: TextFile, connection: DuckDBPyConnection, score_header: HeaderScorer
    ) -> None:
        is_lines = _has_record_lines(text)
        self.facts = FileFacts("jsonl" if is_lines else "json")
        self._load(text, connection, may_wrap=True)
        if not is_lines and _is_one_page(text, self.header, score_header):
            self._load(text, connection, may_wrap=False)
        if not self.header:
            raise UnreadableFile("it holds no JSON object with keys. Export one object a row.")

    def _load(self, text: TextFile, connection: DuckDBPyConnection, *, may_wrap: bool) -> None:
        _store_records(text, connection, self.facts.format == "jsonl", may_wrap)
        _check_depth(connection)
        self._paths = _paths(connection)
        self.header = [".".join(path) for path in self._paths]
        self.lists = [".".join(path) for path, types in self._paths.items() if types == {list}]

    def _scan(self, connection: DuckDBPyConnection, projection: Projection) -> str:
        pointers = [pointer_to(*path) for path in self._paths]
        cells = ", ".join(
            f"json_cell(parts[{at}], record, $pointers[{at}]) as {cell}"
            for at, cell in enumerate(self.cells, 1)
        )
        select = f"select line, fault, text, {cells} from ({query('reading/json_cells')})"
        scan_query(connection, projection, select, {"pointers": pointers})
        return "from scanned"


def _has_record_lines(text: TextFile) -> bool:
    """Whether records stand one to a line, with no array or indented object around them."""
    start = _START.match(text.head)
    if start is None or start["opening"].startswith("[") or "\n" in start["opening"]:
        return False
    first = text.head[start.start("opening") :].partition("\n")[0].rstrip()
    return not first.endswith(("[", "{")) and (text.lines > 1 or not re.search(r"\[\s*\{", first))


def _is_one_page(text: TextFile, inner: list[str], score_header: HeaderScorer) -> bool:
    """Whether an object around a list is a search with its results, and not a wrapper."""
    keys = set(re.findall(r'"(\w+)"\s*:', text.head))
    outer = list(keys.difference(*(name.split(".") for name in inner)))
    is_search = not {"search_id", "query_id"}.isdisjoint(outer)
    return score_header(outer) > 0 and (is_search or score_header(inner) < COMPLETE)


def _store_records(
    text: TextFile, connection: DuckDBPyConnection, is_lines: bool, may_wrap: bool
) -> None:
    parameters: dict[str, object] = {"path": literal_path(text.path), "limit": MAX_ROW_BYTES}
    if not is_lines:
        is_array = text.head.lstrip().startswith("[")
        parameters |= {
            "format": "array" if is_array else "unstructured",
            "may_wrap": may_wrap and not is_array,
        }
        if not is_array:
            parameters["limit"] = min(_WRAPPER_BYTES, text.path.stat().st_size + 99)
    try:
        connection.execute(query(f"reading/json_{'lines' if is_lines else 'document'}"), parameters)
    except duckdb.InvalidInputException:
        raise _broken(text) from None


def _broken(text: TextFile) -> UnreadableFile:
    """DuckDB's own message would quote the data, and names no line."""
    try:
        if not _has_record_lines(text) and text.path.stat().st_size <= _WRAPPER_BYTES:
            json.loads(text.path.read_bytes())
    except json.JSONDecodeError as error:
        return UnreadableFile(
            f"the JSON is broken or cut off at line {error.lineno}, column {error.colno} "
            f"({error.msg}). Fix it there, or export it again."
        )
    except RecursionError:
        pass
    return UnreadableFile(
        f"the JSON is broken, or a record passes the limit of {MAX_ROW_BYTES // 10**6} MB. "
        "Export it again, with one short record to a line."
    )


def _paths(connection: DuckDBPyConnection) -> dict[tuple[str, ...], set[type]]:
    """The keys that lead to each value, in order of first use, and whether it is text or a list."""
    types: dict[tuple[str, ...], set[type]] = {}
    for (structure,) in connection.execute(query("reading/json_structures")).fetchall():
        for path, leaf in _leaves((), json.loads(structure)):
            types.setdefault(path, set()).update([] if leaf in ("NULL", "JSON") else [type(leaf)])
        check_columns(len(types))
    objects = {path[:end] for path in types for end in range(len(path))}
    return {path: own for path, own in types.items() if own or path not in objects}


def _leaves(path: tuple[str, ...], structure: object) -> Iterator[tuple[tuple[str, ...], object]]:
    if isinstance(structure, dict):
        for key, inner in structure.items():
            yield from _leaves((*path, key), inner)
    else:
        yield path, structure


def _check_depth(connection: DuckDBPyConnection) -> None:
    connection.execute(query("reading/json_brackets"), {"limit": MAX_JSON_DEPTH})
    for (brackets,) in connection.fetchall():
        depths = accumulate(1 if mark in "[{" else -1 for mark in brackets)
        if any(depth > MAX_JSON_DEPTH for depth in depths):
            raise UnreadableFile(
                f"the JSON is nested past the limit of {MAX_JSON_DEPTH} levels. Flatten it."
            )
