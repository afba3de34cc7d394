"""Workers parse files and build days. Here a worker is a call that has been pickled."""

import pickle
from datetime import date

import pytest

from clicklens.errors import ClicklensError
from clicklens.warehouse import days, dispatch, forget, handover

RELATIONS = ("jobs", "job_days", "views", "clicks", "rejects", "stored.texts")


def sent(value):
    return pickle.loads(pickle.dumps(value))


def on_workers(text, calls):
    return [sent(sent(call)()) for call in calls]


def contents(board):
    """All that the warehouse says, but for where its parts lie."""
    warehouse = board.warehouse
    return (
        [board.sql(f"from {name} order by all") for name in RELATIONS],
        warehouse.files(date.min, date.max),
        {
            day: built.model_dump(exclude={"exposures"})
            for day, built in warehouse.catalog.days.items()
        },
    )


def strays(board):
    """The files in commits' folders that the catalog does not name."""
    folder = board.workspace.warehouse
    named = {folder / part.file for part in board.warehouse.catalog.parts()}
    return {path for path in folder.glob("[0-9]*/**/*") if path.is_file()} - named


def test_workers_give_the_same_warehouse_though_each_call_runs_twice(make_board, monkeypatch):
    monkeypatch.setattr(dispatch, "CALL_GROUPS", 1)
    monkeypatch.setattr(days, "BATCH_ROWS", 1)
    here, there, asked = make_board(name="here"), make_board(name="there"), []
    for board in (here, there):
        board.drop("jobs_2026-03-01.csv", "a,Cook", "b,Nurse")
        board.drop("jobs_2026-03-02.csv", "a,Cook", "b,Nurse", "c,Driver")
        board.drop("jobs_2026-03-03.csv", "c,Driver")
        board.drop("views.csv", "@1T23:59:00,a,v1", "@2T10:00:00,b,v2", "soon,b,v3")
        board.drop("clicks.csv", "@2T00:00:05,a,v1")
        board.drop("clicks_broken.csv", "1,2", header="x,y")

    def twice(text, calls):
        asked.append((text, len(calls)))
        on_workers(text, calls)
        return on_workers(text, calls)

    summary = there.ingest(on_workers=twice)

    assert asked == [("Parsing", 6), ("Building days", 2)]
    assert str(summary).replace("/there/", "/here/") == str(here.ingest())
    assert contents(there) == contents(here)
    assert strays(there) == set()
    there.command("artifacts", "verify")


def test_workers_leave_out_forgotten_users(board):
    forget(board.context, "ann")
    board.drop(
        "views.csv", "@1T10:00:00,a,ann", "@1T10:00:00,b,bo", header="timestamp,job_id,user_id"
    )

    board.ingest(on_workers=on_workers)

    assert board.sql("select user_id from views order by job_id") == [(None,), ("bo",)]


def test_a_file_that_workers_do_not_see_is_parsed_here(board, tmp_path):
    logs = board.drop("views.csv", "@1T10:00:00,a,v1").parent

    def without_the_logs(text, calls):
        hidden = logs.rename(tmp_path / "hidden")
        results = on_workers(text, calls)
        hidden.rename(logs)
        return results

    assert board.statuses(on_workers=without_the_logs) == {"views.csv": "loaded"}
    assert board.job_days() == [(1, "a", 1, 0)]


def test_a_file_that_changes_meanwhile_waits_for_the_next_ingest(board):
    board.drop("views.csv", "@1T10:00:00,a,v1")

    def as_it_grows(text, calls):
        results = on_workers(text, calls)
        board.drop("views.csv", "@1T10:00:00,a,v1", "@1T10:00:00,a,v2")
        return results

    assert board.statuses(on_workers=as_it_grows) == {"views.csv": "growing"}
    assert board.job_days() == []


def test_a_call_that_outlives_its_ingest_writes_nothing(board):
    board.drop("views.csv", "@1T10:00:00,a,v1")
    late = []

    def failing(text, calls):
        late.extend(calls)
        raise ClicklensError("No worker.")

    with pytest.raises(ClicklensError, match="No worker"):
        board.ingest(on_workers=failing)
    board.ingest()
    with pytest.raises(ClicklensError, match="Mount the workspace at that path"):
        on_workers("Parsing", late)

    assert (board.job_days(), strays(board)) == ([(1, "a", 1, 0)], set())


def test_a_worker_of_another_release_is_refused(board, monkeypatch):
    board.drop("views.csv", "@1T10:00:00,a,v1")

    def outdated(text, calls):
        monkeypatch.setattr(handover, "__version__", "0.0.1")
        return on_workers(text, calls)

    with pytest.raises(ClicklensError, match=r"A worker has clicklens 0\.0\.1"):
        board.ingest(on_workers=outdated)
    assert not board.workspace.catalog.exists()
