"""What every format comes down to: a header, and rows of text cells that SQL can read."""

import glob
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from clicklens.reading.records import Record
from clicklens.reading.report import Layout

_BATCH_CELLS = 1_000_000


@dataclass(frozen=True)
class Projection:
    """Two select lists: `computed` over the cells `c0`, `c1`, ..., and `kept` over both.

    They may also use `fault`, which says why a row is malformed.
    """

    computed: str
    kept: str
    parameters: Mapping[str, Any]


class Source(ABC):
    header: list[str]
    layout: Layout
    has_header = True
    has_asides = True  # whether blank rows, totals and repeated headers may stand among the rows
    is_ascii = False

    @abstractmethod
    def stage(self, connection: DuckDBPyConnection, projection: Projection) -> None:
        """Read the file once, into `staged`: the projection, with `line`, `fault` and `text`.

        `text` is the row as written. It is null unless the row is malformed.
        """

    @property
    def cells(self) -> list[str]:
        return [f"c{place}" for place in range(len(self.header))]


def stage_query(
    connection: DuckDBPyConnection,
    projection: Projection,
    cells: str,
    parameters: Mapping[str, Any],
    *,
    carried: str = "line, fault, text",
    view: str = "from scanned",
    into: str = "create or replace temp table scanned as",
) -> None:
    """Keep the projection of the query `cells` in `scanned`, and define `staged` over it."""
    computed = f"select *, {projection.computed} from ({cells})"
    connection.execute(
        f"{into} select {carried}, {projection.kept} from ({computed})",
        {**parameters, **projection.parameters},
    )
    connection.execute(f"create or replace temp view staged as {view}")


def stage_in_order(
    connection: DuckDBPyConnection,
    projection: Projection,
    cells: str,
    parameters: Mapping[str, Any],
    *,
    first_line: int = 1,
    carried: str = "",
) -> None:
    """Stage well-formed rows that take a line each.

    Numbering rows as they are read would leave the scan one thread, so their order is used.
    """
    [(keeps_order,)] = connection.execute(
        "select current_setting('preserve_insertion_order')"
    ).fetchall()
    ordinal = "rowid" if keeps_order else "ordinal"
    stored = "null::boolean" if keeps_order else "row_number() over () - 1"
    stage_query(
        connection,
        projection,
        f"select *, null::varchar as fault, {stored} as ordinal from ({cells})",
        parameters,
        carried=", ".join(filter(None, ["ordinal", carried])),
        view=f"""select {first_line} + {ordinal} as line,
            null::varchar as fault, null::varchar as text, * exclude (ordinal) from scanned""",
    )


def stage_records(
    connection: DuckDBPyConnection, projection: Projection, records: Iterable[Record], width: int
) -> None:
    """Stage rows that were split in Python, a batch at a time."""
    import pyarrow as pa

    types = [pa.int64(), pa.large_list(pa.large_string()), pa.string(), pa.large_string()]
    cells = ", ".join(f"parts[{place + 1}] as c{place}" for place in range(width))
    query = f"select line, fault, text, {cells} from batch"
    into = "create or replace temp table scanned as"
    remaining, size = iter(records), max(1, _BATCH_CELLS // (width + 10))
    while True:
        batch = list(islice(remaining, size))
        arrays = [pa.array([row[at] for row in batch], type_) for at, type_ in enumerate(types)]
        connection.register("batch", pa.table(arrays, names=["line", "parts", "fault", "text"]))
        stage_query(connection, projection, query, {}, into=into)
        connection.unregister("batch")
        if len(batch) < size:
            return
        into = "insert into scanned"


def literal_path(path: Path) -> str:
    """DuckDB takes every path as a pattern."""
    return glob.escape(str(path.absolute()))
