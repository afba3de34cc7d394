"""Sources in a real PostgreSQL."""

from datetime import UTC, date, datetime, timedelta

import pytest

from clicklens.errors import UsageError
from clicklens.lifecycle.days.trials import RunOptions
from clicklens.sources import SourceUnavailableError
from clicklens.tasks.ctr.load import await_day
from clicklens.tasks.step import TransientError

pytestmark = pytest.mark.system

BY_DAY = "select day as date, ad as job_id, views, clicks from stats where day = $day::date"


@pytest.fixture
def stats(postgres):
    postgres.execute("create table stats (day date, ad text, views int, clicks int)")
    postgres.execute(
        "insert into stats select date '2026-02-28' + n, 'A', 10*n, n from generate_series(1, 4) n"
    )
    return {"name": "stats", "kind": "counts", "database": postgres.url, "select": BY_DAY}


def everything_in(board):
    files = (path for path in board.workspace.root.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files}


def test_jobs_come_from_a_table_and_follow_its_changes(postgres, with_sources):
    postgres.execute("create table jobs (id text, title text, bid numeric, posted_at timestamptz)")
    row = ("007", 'Pfleger, "Nacht"\nMünchen', "0.50", "2026-03-01 23:30-05")
    postgres.execute("insert into jobs values (%s, %s, %s, %s)", row)
    board = with_sources({"name": "jobs", "kind": "jobs", "database": postgres.url})
    board.command("ingest")
    [(job, title, bid, posted)] = board.sql("select job_id, title, bid, posted_at from jobs")
    assert (job, title.split(), bid, posted) == ("007", row[1].split(), 0.5, date(2026, 3, 2))

    postgres.execute("update jobs set title = 'Nurse'")
    board.command("ingest")
    assert board.sql("select title from jobs") == [("Nurse",)]
    assert not any(b"s3cr" in content for content in everything_in(board).values())


def test_each_day_of_the_window_is_asked_for_once(postgres, stats, with_sources):
    board = with_sources(stats, window_days=2)
    board.ingest(days=[date(2026, 3, 3)])
    assert board.job_days() == [(2, "A", 20, 2), (3, "A", 30, 3)]
    assert board.statuses(days=[date(2026, 3, 4)]) == {
        "sources/stats/stats-2026-03-04.csv": "loaded"
    }

    postgres.execute("update stats set views = views + 1")
    board.ingest(days=[date(2026, 3, 4)])
    assert [views for _, _, views, _ in board.job_days()] == [20, 30, 41]
    board.ingest(reload=True)
    assert [views for _, _, views, _ in board.job_days()] == [21, 31, 41]


@pytest.mark.parametrize(
    ("column", "settings"),
    [
        ("timestamptz", {"timezone": "America/Los_Angeles"}),
        ("timestamp", {"timezone": "America/Los_Angeles", "log_timezone": "UTC"}),
        ("timestamp", {"timezone": "Asia/Tokyo", "log_timezone": "UTC"}),
    ],
)
def test_a_day_has_all_its_hours_in_the_boards_zone(postgres, with_sources, column, settings):
    postgres.execute("alter role board set timezone = 'UTC'; set timezone = 'UTC'")
    hours = "generate_series(timestamptz '2026-03-01', '2026-03-06', '1 hour')"
    postgres.execute(f"create table seen as select at::{column} from {hours} at")
    select = "select at as timestamp, 'A' as job_id, 0 as clicked from seen where at::date = $day"
    url = postgres.url.replace("postgresql:", "postgres:")
    source = {"name": "seen", "kind": "views", "database": url, "select": select}
    board = with_sources(source, window_days=1, **settings)
    board.ingest(days=[date(2026, 3, 3)])
    assert (3, "A", 24, 0) in board.job_days()


def test_a_day_that_changes_three_days_later_is_fetched_again(postgres, stats, with_sources):
    day = datetime.now(UTC).date() - timedelta(3)
    postgres.execute("insert into stats values (%s, 'A', 10, 1)", [day])
    board = with_sources(stats, window_days=1)
    board.ingest(days=[day])
    postgres.execute("update stats set views = 14")
    board.ingest()
    assert board.sql("select views from job_days") == [(14,)]


def test_a_query_that_is_cut_short_changes_nothing(stats, with_sources):
    board = with_sources(stats)
    board.ingest(days=[date(2026, 3, 1)])
    failing = "select '2026-03-02' as date, n as job_id, 9 as views, 1 / (25000 - n) as clicks"
    select = f"{failing} from generate_series(1, 30000) n"
    with_sources(stats, {**stats, "name": "failing", "select": select})
    before = everything_in(board)
    with pytest.raises(SourceUnavailableError, match="division by zero"):
        board.ingest(days=[date(2026, 3, 4)])
    assert everything_in(board) == before


def test_a_select_cannot_change_the_database(postgres, stats, with_sources):
    select = "with gone as (delete from stats returning *) select * from gone"
    with pytest.raises(SourceUnavailableError):
        with_sources({**stats, "select": select}).ingest()
    assert postgres.execute("select count(*) from stats").fetchall() == [(4,)]


def test_the_schedule_waits_for_a_source(postgres, stats, with_sources, closed_port):
    def wait(source):
        await_day(with_sources(source).context, RunOptions(), date(2026, 3, 5), None, print)

    down = f"postgresql://board:${{BOARD_DB}}@127.0.0.1:{closed_port}/postgres"
    with pytest.raises(TransientError, match="stats could not be read") as error:
        wait({**stats, "database": down})
    assert "s3cr" not in str(error.value)
    with pytest.raises(TransientError, match="its counts have not arrived"):
        wait(stats)
    postgres.execute("insert into stats values ('2026-03-05', 'A', 50, 5)")
    wait(stats)


def test_a_message_names_a_missing_variable_but_no_password(stats, with_sources, monkeypatch):
    monkeypatch.setenv("BOARD_DB", "wrong-secret")
    said = with_sources(stats).command("ingest", status=1).output
    assert "password authentication failed" in said
    assert "wrong-secret" not in said
    monkeypatch.delenv("BOARD_DB")
    with pytest.raises(UsageError, match="needs the variable BOARD_DB"):
        with_sources(stats).ingest()
