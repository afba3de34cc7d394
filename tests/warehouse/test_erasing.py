"""`forget`, and events that expire."""

from datetime import date

import pyarrow.parquet as pq

from clicklens.store.artifacts import Recipe
from clicklens.warehouse import ingest

HEADER = "timestamp,job_id,view_id,user_id"
USER = "ann.lee+42"


def holders(board, text):
    """The files outside logs/ that hold the text, be it compressed or not."""
    root = board.workspace.root
    files = [p for p in root.rglob("*") if p.is_file() and not p.is_relative_to(root / "logs")]
    return [
        path.relative_to(root).as_posix()
        for path in files
        if text.encode() in path.read_bytes()
        or (path.suffix == ".parquet" and text in str(pq.read_table(path).to_pylist()))
    ]


def test_no_file_holds_a_forgotten_id_even_after_later_loads(board):
    others = ["@1T10:00:01,a,v2,bob", "never,a,v3,bob"]
    for job in "xya":  # two replaced copies: one is kept for `unload`, and one awaits `prune`
        board.drop(
            "views.csv", f"@1T10:00:00,{job},v1,{USER}", f"soon,a,v,{USER}", *others, header=HEADER
        )
        board.drop("clicks.csv", f"@1T10:00:05,a,v1,{USER}", header=HEADER)
        board.ingest()
    store, write = board.context.artifacts, lambda folder: (folder / "ids").write_text(USER)
    clicked = store.produce(Recipe("clicked-jobs", 1), write)
    store.produce(Recipe("recommender", 1, {"ratings": clicked}), write)
    other = store.produce(Recipe("recommender", 1), lambda folder: (folder / "ids").touch())
    (board.workspace.cache / "kept").write_text(USER)
    before = board.job_days(), board.warehouse.snapshot(date(2026, 3, 1), 28)

    erased = board.document("forget", "--user", USER)
    assert erased == {"views": 2, "clicks": 1, "applications": 0, "rejects": 3, "artifacts": 2}
    assert holders(board, USER) == []
    assert (board.job_days(), board.warehouse.snapshot(date(2026, 3, 1), 28)) == before
    assert board.sql("select user_id from views order by 1") == [("bob",), (None,)]
    assert other.is_whole()

    board.drop("views-2.csv", f"@2T10:00:00,a,v1,{USER}", f'bad,"by {USER}!",v', header=HEADER)
    board.ingest(reload=True)
    assert holders(board, USER) == []
    assert board.sql("select count(*), count(*) filter ('bob' in text) from rejects") == [(3, 1)]
    board.command("artifacts", "verify")


def test_a_short_id_takes_no_longer_one_with_it(board):
    rows = ["@1T10:00:00,a,x,7", "@1T10:00:00,a,y,77", "soon,a,z,77", "soon,a,z,7"]
    board.drop("views.csv", *rows, header=HEADER)
    board.ingest()
    board.command("forget", "--user", "7")
    assert board.sql("select user_id from views order by 1") == [("77",), (None,)]
    assert board.sql("select text from rejects") == [("soon,a,z,77",), ("soon,a,z,(forgotten)",)]


def test_old_events_expire_while_daily_counts_stay(make_board):
    board = make_board("event_retention_days=2")
    for day in (1, 2, 3):
        user = f"visitor-of-day-{day}"
        rows = [f"@{day}T23:00:00,a,v{day},{user}", f"soon,a,v,{user}"]
        board.drop(f"views-{day}.csv", *rows, header=HEADER)
        board.drop(f"clicks-{day}.csv", f"@{day + 1}T00:00:05,a,v{day}")
    board.drop("counts.csv", "@1,b,9,1")
    make_board().ingest()
    before = board.job_days(), board.warehouse.snapshot(date(2026, 3, 3), 28)

    for reload in (False, True):
        board.ingest(reload=reload)
        assert holders(board, "visitor-of-day-1") == []
        assert board.sql("select min(day(day)), count(*) from views") == [(2, 2)]
        assert (board.job_days(), board.warehouse.snapshot(date(2026, 3, 3), 28)) == before

    board.drop("views-late.csv", "@1T10:00:00,a,v9,late-visitor", header=HEADER)
    summary = ingest(board.context)
    assert (summary.loaded[0].filtered, "expired" in summary.warnings[0]) == (1, True)
    assert (holders(board, "late-visitor"), board.job_days()) == ([], before[0])
    assert "stay in the daily counts" in board.command("unload", "views-1.csv").stderr
