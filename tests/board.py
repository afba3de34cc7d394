"""A workspace that tests drop log files into."""

import json
from dataclasses import dataclass

from typer.testing import CliRunner

from clicklens.cli.app import app
from clicklens.context import Context
from clicklens.warehouse import Warehouse, ingest

HEADERS = {
    "views": "timestamp,job_id,view_id",
    "clicks": "timestamp,job_id,view_id",
    "counts": "date,job_id,views,clicks",
    "jobs": "job_id,title",
}


@dataclass
class Board:
    """A job board that drops files into a workspace, and looks at what came of them."""

    context: Context

    @property
    def workspace(self):
        return self.context.workspace

    @property
    def warehouse(self):
        return Warehouse.open(self.context)

    def drop(self, name, *rows, header=None):
        """Write a CSV file. Its name gives its usual header, and `@1T` stands for `2026-03-01T`."""
        header = header or next(line for kind, line in HEADERS.items() if kind in name)
        path = self.workspace.logs / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join([header, *rows, ""]).replace("@", "2026-03-0"), encoding="utf-8")
        return path

    def drop_records(self, name, *records):
        """Write a file of JSON lines."""
        self.drop(name, *map(json.dumps, records[1:]), header=json.dumps(records[0]))

    def ingest(self, path=None, **options):
        """What `ingest --json` would print."""
        return ingest(self.context, path, **options).to_json()

    def statuses(self, **options):
        files = self.ingest(**options)["files"]
        return {file["path"].removeprefix("logs/"): file["status"] for file in files}

    def sql(self, query):
        with self.warehouse.relations() as connection:
            return connection.execute(query).fetchall()

    def job_days(self):
        """(day of March, job, views, clicks), in order."""
        return self.sql("select day(day), job_id, views, clicks from job_days order by all")

    def command(self, *arguments, status=0):
        """Run a quick command in this process."""
        arguments = [*map(str, arguments), "--workspace", str(self.workspace.root)]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def document(self, *arguments, status=0):
        return json.loads(self.command(*arguments, "--json", status=status).stdout)
