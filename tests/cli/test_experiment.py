"""From log files to the measured lift."""

import hashlib
import json
import shutil
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from clicklens.lifecycle.days.exclusions import suspect_days

HEADER = "timestamp,search_id,job_id,user_id,variant"
CLICKS = "timestamp,search_id,job_id"


def deliver(board, arms=("control", "model"), day=1, header=HEADER):
    """60 pages an arm, two for each user. The arms click 20, 30 and 40 times."""
    views, clicks = [], []
    for number, arm in enumerate(arms):
        for page in range(60):
            search, user = f"s{day}-{number}-{page}", f"u{number}-{page % 30}"
            views += [f"@{day}T10:00:00,{search},{job},{user},{arm}" for job in ("paid", "free")]
            if page < 20 + 10 * number:
                clicks.append(f"@{day}T10:00:09,{search},{'paid' if page < 15 else 'free'}")
    board.drop(f"views-{day}.csv", *views, header=header)
    board.drop(f"clicks-{day}.csv", *clicks, header=CLICKS)


def lifts(board, *options):
    board.ingest()
    found = board.document("experiment", *options)["variants"]
    return {one["variant"]: pytest.approx(one["clicks"]["lift"]) for one in found}


def test_clicks_and_revenue_per_page_without_any_model(board):
    deliver(board)
    board.drop("jobs.csv", "paid,Cook,2", "free,Chef,", header="job_id,title,bid")
    board.ingest()
    found = board.document("experiment", "--set", "experiment.control_share=0.5")
    [arm] = found["variants"]
    assert (found["control"], found["reason"]) == ("control", None)
    assert (arm["variant"], arm["pages"], arm["users"]) == ("model", 60, 30)
    assert (arm["clicks"]["lift"], arm["revenue"]["lift"]) == pytest.approx((0.5, 0))
    assert arm["clicks"]["low"] < 0.5 < arm["clicks"]["high"] and arm["applications"] is None
    assert "50% more clicks" in found["summary"][0]
    assert "shares are off" in board.command("experiment").stdout

    late = [f"@4T10:00:00,s1-{arm}-{page},paid" for arm in (0, 1) for page in range(12 + 3 * arm)]
    board.drop("applications.csv", *late, header=CLICKS)
    board.ingest()
    assert board.document("experiment")["variants"][0]["applications"] is None  # until day 1
    found = board.document(
        "experiment", "--end", "2026-03-04", "--set", "floods.shared_ids=[U1-29]"
    )
    [arm] = found["variants"]
    assert (arm["applications"]["lift"], arm["users"]) == (pytest.approx(0.25), 29)
    assert "applications (+25%" in found["summary"][1]


def test_the_arms_and_the_column_may_have_the_boards_own_names(make_board):
    board = make_board("columns.variant=Bucket")
    deliver(board, ["A", "B", "<C>"], header=HEADER.replace("variant", "Bucket"))
    assert lifts(board, "--control", "a") == {"B": 0.5, "<C>": 1}
    assert lifts(board, "--set", "experiment.control=A") == {"B": 0.5, "<C>": 1}
    found = board.document("experiment")
    assert found["variants"] == [] and "'A', 'B'" in found["reason"]
    assert board.document("experiment", "--control", "A")["variants"][0]["revenue"] is None


def test_it_follows_late_clicks_and_restated_files(board):
    deliver(board)
    assert lifts(board) == {"model": 0.5}
    deliver(board, ["model"], day=2)
    late = (f"@2T00:00:05,s1-1-{page},free" for page in range(30, 40))
    board.drop("clicks-late.csv", *late, header=CLICKS)
    assert (lifts(board), lifts(board, "--end", "2026-03-01")) == ({"model": 1}, {"model": 0.5})
    deliver(board, ["Model", "Control"])
    assert lifts(board) == {"Model": -0.5}


def test_blocked_users_mixed_pages_and_unsound_days_are_left_out(make_board):
    board = make_board("floods.blocked_users=[robot]")
    deliver(board)
    others = ["x,paid,robot,model", "y,paid,ann,model", "y,free,ann,control", "z,paid,bob,"]
    board.drop("views-more.csv", *(f"@1T11:00:00,{one}" for one in others), header=HEADER)
    deliver(board, day=2)
    (board.workspace.logs / "clicks-2.csv").unlink()
    assert lifts(board, "--set", "floods.blocked_users=[robot]") == {"model": 0.5}
    notes = " ".join(board.document("experiment")["summary"])
    assert "name several variants" in notes and "of training: 2026-03-02" in notes


def test_a_collapse_of_the_models_arm_is_a_loss_and_no_fault_of_tracking(board):
    for day in range(1, 9):
        views = []
        for page in range(3000):
            arm = "control" if page < 300 else "model"
            every = 10 if arm == "control" else 8 if day < 8 else 200
            views.append(f"@{day}T10:00:00,s{page},a,{arm},{int(page % every == 0)}")
        board.drop(f"views-{day}.csv", *views, header="timestamp,search_id,job_id,variant,clicked")
    board.ingest()
    assert list(suspect_days(board.warehouse)) == [date(2026, 3, 8)]
    found = board.document("experiment")
    assert found["variants"][0]["worse_since"] == "2026-03-08"
    assert "since 2026-03-08, it has done clearly worse" in " ".join(found["summary"])


def test_a_page_record_gives_its_variant_to_each_ad(board):
    page = {"timestamp": "2026-03-01T10:00:00", "search_id": "s", "job_ids": ["a", "b"]}
    board.workspace.logs.mkdir(parents=True)
    (board.workspace.logs / "searches.jsonl").write_text(json.dumps(page | {"variant": "model"}))
    board.ingest()
    assert board.sql("select job_id, variant from views order by 1") == [
        ("a", "model"),
        ("b", "model"),
    ]


def test_without_variants_or_logs_it_says_what_is_missing(board):
    assert "no views" in board.document("experiment", status=1)["error"]
    deliver(board, header=HEADER.replace("variant", "bucket"))
    board.ingest()
    assert "columns.variant" in board.document("experiment")["reason"]
    assert "is after" in board.document("experiment", "--start", "2026-04-01", status=2)["error"]
    board.command("ingest", "--set", "columns.variant=bucket")
    assert board.document("experiment")["variants"][0]["clicks"]["lift"] == pytest.approx(0.5)


def test_no_trace_of_a_user_outlives_the_events(board):
    for day in (1, 3):
        deliver(board, day=day)
    assert lifts(board) == {"model": 0.5}
    board.command("ingest", "--set", "event_retention_days=1")
    assert [folder.name for folder in board.workspace.day_tables.iterdir()] == ["2026-03-03"]
    board.command("forget", "--user", "u1-1")
    assert not any(board.workspace.day_tables.iterdir())
    assert board.document("experiment")["variants"][0]["users"] == 29


def test_variants_that_the_last_release_passed_over_are_read(board, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "release" / "format-2.zip", tmp_path)
    before, path = board.job_days(), board.workspace.logs / "views-2026-03-14.csv"
    pd.read_csv(path).assign(variant="model").to_csv(path, index=False)
    catalog = json.loads(board.workspace.catalog.read_text())
    [source] = (one for one in catalog["sources"] if one["kind"] == "views")
    # As if that release had loaded these very bytes.
    source |= {"hash": hashlib.sha256(path.read_bytes()).hexdigest(), "other_columns": ["variant"]}
    board.workspace.catalog.write_text(json.dumps(catalog))
    board.ingest()
    board.ingest()
    assert board.sql("select distinct variant from views") == [("model",)]
    assert board.job_days() == before
