from dataclasses import dataclass
from pathlib import Path

import duckdb
import pytest

from clicklens.errors import ClicklensError
from clicklens.reading import Report, read_log
from clicklens.reading.formats import delimited
from clicklens.settings.loading import load_settings


@dataclass
class Result:
    rows: list[dict]
    rejects: list[tuple]
    report: Report

    def __getitem__(self, column):
        return [row[column] for row in self.rows]

    @property
    def content(self):
        """The rows, wherever they stood in the file."""
        return [{name: row[name] for name in row if name != "line"} for row in self.rows]

    @property
    def days(self):
        return [str(day) for day in self["day"]]

    @property
    def rejected_lines(self):
        return [line for line, _, _ in self.rejects]


@pytest.fixture(scope="session")
def sample():
    return Path(__file__).parents[2] / "data" / "sample"


@pytest.fixture(scope="session")
def database():
    with duckdb.connect(config={"threads": 1}) as connection:
        yield connection


@pytest.fixture(scope="session")
def read_file(database):
    """Read a log, and check on the way that its rows are all accounted for."""

    def read(path, *assignments, connection=database):
        log = read_log(connection, path, load_settings(assignments=assignments))
        rows = connection.sql(f"from {log.rows} order by line").to_arrow_table().to_pylist()
        rejects = connection.execute(f"from {log.rejects} order by line").fetchall()
        report = log.report
        assert report.read == len(rows) + report.filtered + len(rejects)
        assert (report.loaded, report.rejected) == (len(rows), len(rejects))
        return Result(rows, rejects, report)

    return read


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(read_file, write):
    """`read("views.csv", text, "timezone=Asia/Tokyo")`"""
    return lambda name, content, *assignments: read_file(write(name, content), *assignments)


@pytest.fixture
def refusal(read):
    """Like `read`, for a file that must be refused: the message, which must name the file."""

    def refusal(name, content, *assignments):
        with pytest.raises(ClicklensError) as caught:
            read(name, content, *assignments)
        assert name in str(caught.value)
        return str(caught.value)

    return refusal


@pytest.fixture
def duckdb_only(monkeypatch):
    """Fail the test if a file leaves the fast path."""
    monkeypatch.setattr(delimited, "scan_rows", lambda *_: pytest.fail("split in Python"))
