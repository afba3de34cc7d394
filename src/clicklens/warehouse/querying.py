"""Answer a user's SQL without letting it write.

An in-memory database cannot be opened read-only, and a file that DuckDB may read it may also
overwrite. So there are three guards: only a SELECT is run; it may call only table functions that
are known just to read; and the database can reach no file but the warehouse's own, no network and
no extension, under settings that are locked.
"""

import glob
import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from clicklens.errors import ClicklensError
from clicklens.store.database import confine
from clicklens.warehouse.relations import RELATIONS
from clicklens.warehouse.storage.parts import verify
from clicklens.warehouse.warehouse import Warehouse

TABLE_FUNCTIONS = frozenset(
    {
        "duckdb_columns",
        "duckdb_functions",
        "duckdb_settings",
        "duckdb_tables",
        "duckdb_views",
        "generate_series",
        "json_each",
        "json_tree",
        "pragma_table_info",
        "range",
        "unnest",
    }
)


@dataclass(frozen=True)
class Answer:
    columns: list[str]
    rows: list[tuple[Any, ...]]


def answer(warehouse: Warehouse, sql: str, limit: int | None = None) -> Answer:
    """The result of one SELECT, or its first `limit` rows."""
    workspace = warehouse.context.workspace
    with tempfile.TemporaryDirectory() as spill, warehouse.relations() as connection:
        confine(
            connection,
            temp_directory=spill,
            allowed_directories=_spellings(workspace.warehouse),
            allowed_paths=_spellings(workspace.monitoring),
        )
        try:
            result = connection.execute(_reading_statement(connection, sql))
            columns = [column[0] for column in result.description]
            return Answer(columns, result.fetchall() if limit is None else result.fetchmany(limit))
        except duckdb.PermissionException as error:
            raise _refusal("read other files") from error
        except duckdb.CatalogException as error:
            raise ClicklensError(f"{error}\nThe relations are {', '.join(RELATIONS)}.") from error
        except duckdb.OutOfMemoryException:
            raise
        except duckdb.Error as error:
            if not isinstance(
                error, duckdb.ProgrammingError | duckdb.DataError
            ) or ".parquet" in str(error):
                verify(workspace, warehouse.catalog.parts())
            raise ClicklensError(str(error)) from error


def _spellings(path: Path) -> list[str]:
    """DuckDB checks the pattern that names a file as well as the file."""
    return [str(path), glob.escape(str(path))]


def _reading_statement(connection: DuckDBPyConnection, sql: str) -> str:
    statements = connection.extract_statements(sql)
    if any(statement.type != duckdb.StatementType.SELECT for statement in statements):
        raise _refusal("run anything but SELECT, DESCRIBE, SHOW or SUMMARIZE")
    if len(statements) != 1:
        raise ClicklensError(f"`sql` takes one query, and was given {len(statements)}.")
    select: str = statements[0].query
    [(tree,)] = connection.execute("select json_serialize_sql($sql)", {"sql": select}).fetchall()
    parsed = json.loads(tree)
    if parsed["error"]:
        raise _refusal("run this kind of statement")
    if others := set(_table_functions(parsed)) - TABLE_FUNCTIONS:
        raise _refusal(f"call {min(others)}()")
    return select


def _table_functions(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        if node.get("type") == "TABLE_FUNCTION":
            yield str(node["function"].get("function_name")).lower()
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _table_functions(child)


def _refusal(action: str) -> ClicklensError:
    return ClicklensError(
        f"`sql` is read-only, and cannot {action}. To export rows, use --json. For all of DuckDB, "
        "open the workspace's warehouse.duckdb."
    )
