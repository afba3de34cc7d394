"""A query on a database, through SQLAlchemy: once for each day if it holds `$day`, else once."""

import csv
import json
import re
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

import sqlalchemy as sa

from clicklens.sources.address import DAY, Address
from clicklens.sources.fetched import Delivery, Inbox, write_receipt

_BATCH_ROWS = 10_000
_SETTLING = timedelta(5)
"""A day that is this old at a fetch is final. GA4 changes one for 72 hours after it has ended."""
_SET_ZONE = sa.text("select set_config('TimeZone', :zone, true)")


def fetch_rows(inbox: Inbox, delivery: Delivery) -> None:
    source, address = inbox.source, Address(inbox.source)
    asked = list(_queries(inbox))
    with address.explaining_errors("postgres"):
        url = re.sub(r"^postgres\b", "postgresql", address.text)
        engine = sa.create_engine(url, poolclass=sa.NullPool)
        with engine.connect() as connection:  # it ends in a rollback
            if engine.dialect.name == "postgresql":  # it dates a time in the session's zone
                connection.execute(_SET_ZONE, {"zone": inbox.zone})
            for name, receipt, statement in asked:
                file = inbox.file(name, receipt)
                result = connection.execute(statement, execution_options={"stream_results": True})
                # An empty result is valid for jobs. Other kinds of row have not arrived yet.
                if _write(result, file.path) or source.kind == "jobs":
                    delivery.files.append(file)
                elif file.receipt.exists():  # the database has purged the day, whose rows stay here
                    write_receipt(file.receipt, receipt)


def _queries(inbox: Inbox) -> Iterator[tuple[str, str, sa.Executable]]:
    """Each file's name, its receipt, and the query for its rows."""
    name, select = inbox.source.name, inbox.source.select
    if select is None:
        yield f"{name}.csv", "", sa.select(sa.text("*")).select_from(sa.table(name))
        return
    statement = sa.text(DAY.sub("(:day)", select.replace(":", r"\:")))
    if not DAY.search(select):
        yield f"{name}.csv", "", statement
        return
    known = [date.fromisoformat(path.stem[-10:]) for path in inbox.receipts.glob("*-??-??.csv")]
    for day in sorted({*inbox.window(), *known}):
        if day in inbox.days or not inbox.has(f"{name}-{day}.csv", inbox.version):
            receipt = inbox.version if day <= inbox.today - _SETTLING else ""
            yield f"{name}-{day}.csv", receipt, statement.bindparams(day=day)


def _write(result: sa.Result[tuple[object, ...]], path: Path) -> int:
    """Write the rows as CSV, with lists and objects as JSON, and return their number."""
    count = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(result.keys())
        for rows in result.partitions(_BATCH_ROWS):
            writer.writerows(map(_cell, row) for row in rows)
            count += len(rows)
    return count


def _cell(value: object) -> object:
    if isinstance(value, list | dict):
        return json.dumps(value, default=str)
    return value.hex() if isinstance(value, bytes | memoryview) else value
