"""A user's SELECT over one file, in a database that can reach nothing else."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

import duckdb
import pyarrow.parquet as pq

from clicklens.errors import ClicklensError
from clicklens.reading import load_as_it_is
from clicklens.settings import Settings
from clicklens.sources.address import DAY
from clicklens.store.database import confine, connect
from clicklens.store.workspace import Workspace


def select_from_file(
    path: Path,
    select: str,
    targets: Mapping[Path, date | None],
    workspace: Workspace,
    settings: Settings,
) -> None:
    """Write the result to each target as Parquet, with the target's day as `$day`."""
    with connect(workspace, settings) as connection:
        load_as_it_is(connection, path, settings, "source")
        confine(connection)
        try:
            statements = connection.extract_statements(DAY.sub("$day", select))
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise ClicklensError("`select` must be one SELECT statement.")
            for target, day in targets.items():
                parameters = {"day": day} if statements[0].named_parameters else None
                result = connection.sql(statements[0].query, params=parameters)
                pq.write_table(result.project(_plain(result)).to_arrow_table(), target)
        except duckdb.PermissionException:
            raise ClicklensError("`select` can read the relation `source` and no other.") from None
        except duckdb.OutOfMemoryException:
            raise
        except duckdb.Error as error:
            raise ClicklensError(f"the source's `select` failed. {error}") from None


def _plain(result: duckdb.DuckDBPyRelation) -> str:
    """Each column as it is, except that types which Parquet would alter become text."""
    columns = []
    for place, (name, type_) in enumerate(zip(result.columns, result.types, strict=True), 1):
        cell = {"JSON": f"#{place} ->> '$'"}.get(str(type_), f"#{place}")
        cell += "::varchar" * (str(type_) in ("HUGEINT", "UHUGEINT", "UUID"))
        columns.append(f"""({cell}) as "{name.replace('"', '""')}" """)
    return ", ".join(columns)
