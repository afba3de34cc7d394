"""`clicklens sql`, and the analysts' database."""

import subprocess
import sys

import duckdb
import pytest

from clicklens.errors import ClicklensError
from clicklens.warehouse.querying import answer


def test_the_relations_exist_before_anything_is_loaded(board):
    tables = board.document("sql", "show tables")
    assert {row["name"] for row in tables} == {
        "jobs",
        "job_days",
        "views",
        "clicks",
        "applications",
        "rejects",
    }
    assert board.document("sql", "from job_days") == []
    assert not board.workspace.root.exists()


def test_rows_as_json_and_as_a_table(board):
    board.drop("views.csv", "@1T10:00:00,007,v1")
    board.drop("jobs.csv", "007,[red]Cook\x1b[2J")
    board.ingest()
    query = (
        "select day, timestamp, job_id, job_id, 1.5 as a, 'nan'::double as b, [day] as c from views"
    )
    assert board.document("sql", query) == [
        {
            "day": "2026-03-01",
            "timestamp": "2026-03-01T10:00:00+00:00",
            "job_id": "007",
            "job_id_1": "007",
            "a": 1.5,
            "b": None,
            "c": ["2026-03-01"],
        }
    ]
    table = board.command("sql", "select title from jobs;").stdout
    assert "[red]Cook" in table
    assert "\x1b" not in table
    assert "first 1,000 rows" in board.command("sql", "from range(2000)").stderr
    assert "job_days" in board.command("sql", "from job_dais", status=1).stderr
    assert "syntax error" in board.command("sql", "selekt 1", status=1).stderr


def test_no_statement_writes_anywhere(board, tmp_path):
    board.drop("counts.csv", "@1,a,5,1")
    board.ingest()
    part = board.workspace.warehouse / board.warehouse.catalog.parts()[0].file
    inside, outside = board.workspace.warehouse / "new", tmp_path / "new"
    statements = [
        f"copy job_days to '{outside}'",
        f"copy (select 1) to '{part}'",
        f"select 1; copy job_days to '{inside}'",
        f"explain analyze copy job_days to '{inside}'",
        f"export database '{inside}'",
        f"attach '{inside}'",
        f"from enable_logging(storage = 'file', storage_path = '{inside}')",
        f"select (from enable_profiling(save_location = '{inside}.json'))",
        f"from query('from enable_logging(storage_path = ''{inside}'')')",
        f"pragma profiling_output = '{inside}'",
        f"from '{board.workspace.logs / 'counts.csv'}'",
        "set enable_external_access = true",
        "drop view jobs",
        "delete from job_days",
    ]

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    before = files()
    for statement in statements:
        with pytest.raises(ClicklensError, match="read-only"):
            answer(board.warehouse, statement)
    assert files() == before


def test_a_notebook_holding_the_analysts_database_does_not_stop_an_ingest(board):
    total = "select sum(views) from job_days"
    board.drop("counts_1.csv", "@1,a,5,1")
    board.ingest()
    script = (
        "import sys, duckdb; c = duckdb.connect(sys.argv[1]); print('open', flush=True); input();"
        "print(c.execute(sys.argv[2]).fetchall())"
    )
    command = [sys.executable, "-c", script, board.workspace.analyst_database, total]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as notebook:
        assert notebook.stdout.readline() == "open\n"
        board.drop("counts_2.csv", "@1,b,2,1")
        board.ingest()
        assert notebook.communicate("\n")[0] == "[(5,)]\n"
    with duckdb.connect(board.workspace.analyst_database, read_only=True) as analyst:
        assert analyst.execute(total).fetchall() == [(7,)]


def test_the_analysts_database_follows_a_move_a_deletion_and_monitoring(make_board):
    board, moved = make_board(), make_board(name="moved")
    board.drop("counts.csv", "@1,a,5,1")
    board.ingest()
    board.workspace.root.rename(moved.workspace.root)

    def ask(query):
        moved.ingest()
        with duckdb.connect(moved.workspace.analyst_database, read_only=True) as analyst:
            return analyst.execute(query).fetchall()

    assert ask("select views from job_days") == [(5,)]
    moved.workspace.analyst_database.unlink()
    assert ask("select views from job_days") == [(5,)]
    duckdb.execute(f"copy (select 3 as alerts) to '{moved.workspace.monitoring}'")
    assert ask("from monitoring") == [(3,)]
    assert moved.document("sql", "from monitoring") == [{"alerts": 3}]
