"""Tables made from the rows of another, with the lists and objects in their cells opened.

A cell is text in every format, so a list of results reads alike in JSON, Parquet and CSV.
"""

from collections.abc import Mapping

from duckdb import DuckDBPyConnection

from clicklens.reading.formats.raw_table import (
    Projection,
    RawTable,
    literal,
    pointer_to,
    scan_query,
)
from clicklens.reading.refusal import check_columns
from clicklens.reading.report import FileFacts
from clicklens.reading.schema.headers import ENVELOPES, inner_name
from clicklens.sql import query


class Selection(RawTable):
    """`columns` has each header's SQL over `rows`, a relation with `line`, `fault` and `text`."""

    has_skippable_rows = False

    def __init__(
        self,
        columns: Mapping[str, str],
        rows: str,
        facts: FileFacts,
        origins: Mapping[str, list[str]],
    ) -> None:
        self.header, self.facts, self.origins = list(columns), facts, origins
        cells = (f"{sql} as c{place}" for place, sql in enumerate(columns.values()))
        self._select = f"select line, fault, text, {', '.join(cells)} from {rows}"

    def _scan(self, connection: DuckDBPyConnection, projection: Projection) -> str:
        scan_query(connection, projection, self._select, {})
        return "from scanned"


def stage_cells(connection: DuckDBPyConnection, raw: RawTable) -> dict[str, str]:
    """Read every cell into `staged`, and return each header's SQL over it.

    An envelope such as `fields: [{"name": "query", "value": "cook"}]` becomes `fields.query`.
    """
    connection.execute(query("reading/nested_macros"))
    raw.stage(connection, Projection(", ".join(raw.cells)))
    columns: dict[str, str] = {}
    cells = [*raw.cells, *map(literal, raw.constants.values())]
    for header, cell in zip(raw.names, cells, strict=True):
        if inner_name(header) in ENVELOPES and (
            members := members_of(connection, "staged", f"as_object({cell})")
        ):
            columns |= {f"{header}.{name}": sql for name, sql in members.items()}
        else:
            columns[f"{header} " if header in columns else header] = cell
    return columns


def members_of(connection: DuckDBPyConnection, rows: str, value: str) -> dict[str, str]:
    """The SQL for each member that the JSON object `value` has in any of the `rows`."""
    connection.execute(
        f"select distinct unnest(json_keys({value})) as key from {rows} order by key"
    )
    keys = [key for (key,) in connection.fetchall()]
    check_columns(len(keys))
    return {key: f"json_member({value}, {literal(pointer_to(key))})" for key in keys}
