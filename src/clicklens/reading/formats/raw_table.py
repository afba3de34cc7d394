"""What every format is read as: a header, and rows of text cells that SQL can read."""

import glob
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from clicklens.reading.formats.splitting import RawRow
from clicklens.reading.report import FileFacts

_BATCH_CELLS = 1_000_000


@dataclass(frozen=True)
class Projection:
    """What to store of each row, as SQL over its cells `c0`, `c1`, ... and its `fault`.

    `fault` says why a row is malformed. `kept` may also use the columns of `computed`.
    """

    kept: str
    computed: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)


class RawTable(ABC):
    header: list[str]
    facts: FileFacts
    has_header = True
    constants: Mapping[str, str] = {}  # further columns, which have one value for the whole file
    lists: Collection[str] = ()  # the headers of columns whose type is a list
    origins: Mapping[str, list[str]] = {}  # the headers behind each column that a layout added
    has_skippable_rows = True  # whether it may have blank rows, totals and repeated headers

    def stage(self, connection: DuckDBPyConnection, projection: Projection) -> None:
        """Read the file once, into `staged`: the projection, with `line`, `fault` and `text`.

        `text` is the row as written. It is null unless the row is malformed.
        """
        rows = self._scan(connection, projection)
        connection.execute(f"create or replace temp view staged as {rows}")

    @abstractmethod
    def _scan(self, connection: DuckDBPyConnection, projection: Projection) -> str:
        """Store the rows in temporary tables, and return the query that gives them back."""

    @property
    def names(self) -> list[str]:
        return [*self.header, *self.constants]

    @property
    def cells(self) -> list[str]:
        return [f"c{place}" for place in range(len(self.header))]


def scan_query(
    connection: DuckDBPyConnection,
    projection: Projection,
    cells: str,
    parameters: Mapping[str, Any],
    *,
    carried: Sequence[str] = ("line", "fault", "text"),
    into: str = "create or replace temp table scanned as",
) -> None:
    """Store the projection of the query `cells`, with the `carried` columns of that query."""
    computed = f"select *, {projection.computed} from ({cells})"
    connection.execute(
        f"{into} select {', '.join([*carried, projection.kept])} from ({computed})",
        {**parameters, **projection.parameters},
    )


def scan_in_order(
    connection: DuckDBPyConnection,
    projection: Projection,
    cells: str,
    parameters: Mapping[str, Any],
    first_line: int = 1,
    carried: Sequence[str] = (),
) -> str:
    """Scan well-formed rows that take a line each.

    Numbering rows as they are read would limit the scan to one thread, so `rowid` gives the line
    wherever the database keeps rows in order.
    """
    setting = connection.execute("select current_setting('preserve_insertion_order')")
    if not setting.fetchall()[0][0]:
        cells = f"select *, row_number() over () - 1 as rowid from ({cells})"
        carried = [*carried, "rowid"]
    well_formed = f"select *, null::varchar as fault from ({cells})"
    scan_query(connection, projection, well_formed, parameters, carried=carried)
    return f"""select {first_line} + rowid as line, null::varchar as fault, null::varchar as text, *
        from scanned"""


def scan_rows(
    connection: DuckDBPyConnection, projection: Projection, rows: Iterable[RawRow], width: int
) -> str:
    """Scan rows that were split in Python, a batch at a time."""
    import pyarrow as pa

    types = [pa.int64(), pa.large_list(pa.large_string()), pa.string(), pa.large_string()]
    cells = ", ".join(f"parts[{place + 1}] as c{place}" for place in range(width))
    query = f"select line, fault, text, {cells} from batch"
    into = "create or replace temp table scanned as"
    remaining, size = iter(rows), max(1, _BATCH_CELLS // (width + 10))
    while True:
        batch = list(islice(remaining, size))
        arrays = [pa.array([row[at] for row in batch], type_) for at, type_ in enumerate(types)]
        connection.register("batch", pa.table(arrays, names=["line", "parts", "fault", "text"]))
        scan_query(connection, projection, query, {}, into=into)
        connection.unregister("batch")
        if len(batch) < size:
            return "from scanned"
        into = "insert into scanned"


def literal(text: str) -> str:
    """Text as a constant of SQL."""
    return "'" + text.replace("'", "''").replace("\0", "") + "'"


def pointer_to(*keys: str) -> str:
    """The JSON pointer to a member."""
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys)


def literal_path(path: Path) -> str:
    """DuckDB takes every path as a pattern."""
    return glob.escape(str(path.absolute()))
