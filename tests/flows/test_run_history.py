import sqlite3
from contextlib import closing

import pytest


@pytest.mark.slow
def test_a_run_prunes_old_artifacts_and_its_own_servers_old_runs(board, clicklens, monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL")
    monkeypatch.delenv("PREFECT_HOME")
    short = "--set", "upkeep.report_days=1", "--set", "retention_days=1"
    for day in (1, 2, 3):
        board.deliver(day)
        clicklens("run", "--day", board.day(day), "--set", "cv.repeats=1", *short)

    with closing(sqlite3.connect(board.workspace.prefect_home / "prefect.db")) as history:
        names = history.execute("select name from flow_run order by name").fetchall()
        for table in ("task_run", "artifact", "log"):
            orphans = (
                f"select count(*) from {table} where flow_run_id not in (select id from flow_run)"
            )
            assert history.execute(orphans).fetchall() == [(0,)], table
    assert names == [("daily 2026-03-02",), ("daily 2026-03-03",)]
    reports = [board.night(day).artifact(board.context(), "report") for day in (2, 3)]
    assert [report.is_whole() for report in reports] == [False, True]
