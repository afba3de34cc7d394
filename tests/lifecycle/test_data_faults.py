"""Logs that load row by row, and would still give a wrong model."""

import pytest

from tests.simulated_board import PlainBoard

COUNTS = "date,job_id,views,clicks"


@pytest.fixture
def board(tmp_path):
    return PlainBoard(None, tmp_path)


def run_on(board, in_jobs, in_counts):
    board.write(
        "jobs.csv", "job_id,title", *(f"{job},Driver {n % 7}" for n, job in enumerate(in_jobs))
    )
    counts = (f"2026-03-01,{job},100,{2 + n % 5}" for n, job in enumerate(in_counts))
    return board.write("counts.csv", COUNTS, *counts).run()


def ids(pattern, count=60, first=1):
    return [pattern.format(number) for number in range(first, first + count)]


@pytest.mark.parametrize(
    ("in_jobs", "in_counts", "examples"),
    [
        (ids("{:03}"), ids("{}"), ("'1'", "'001'")),
        (ids("{:03}", 150), ids("{}", 150), ("'1'", "'001'")),
        (ids("JOB-{:04}"), ids("job{}"), ("'job1'", "'JOB-0001'")),
        (ids("job-{}"), ids("{}"), ("'1'", "'job-1'")),
    ],
)
def test_ids_that_do_not_join_stop_the_run(board, in_jobs, in_counts, examples):
    night = run_on(board, in_jobs, in_counts)

    assert (night.outcome, board.live()) == ("failed", None)
    assert all(words in night.reason for words in ("do not join", *examples))
    assert "do not join" in board.attention()["failed"]


def test_a_few_ids_of_another_spelling_raise_an_alert(board):
    night = run_on(board, ids("{:02}"), ids("{}"))

    assert night.outcome == "trained"
    assert "9 of the 60 jobs with views" in board.attention()["job ids"]


@pytest.mark.parametrize("in_jobs", [ids("{}", 50), []])
def test_jobs_that_are_simply_unknown_raise_none(board, in_jobs):
    night = run_on(board, in_jobs, ids("{}"))

    assert (night.outcome, night.alerts) == ("trained", [])


@pytest.mark.parametrize("days", [1, 20])
def test_no_model_goes_live_on_events_that_are_both_views_and_clicks(board, days):
    events = [f"2026-03-{1 + n % days:02} 10:00:00,j{n % 40},v{n}" for n in range(300)]
    for kind in ("views", "clicks"):
        board.write(f"{kind}.csv", "timestamp,job_id,view_id", *events)

    night = board.run("window_days=28")

    assert (night.outcome, board.live()) == ("failed", None)
    assert "100% of the views were clicked" in night.reason
    assert "both as views and as clicks" in night.reason


def test_days_of_an_impossible_rate_never_become_the_new_level(running_board):
    board, live = running_board, running_board.live()
    rows = (f"2026-03-0{day},j{job},50,50" for day in range(4, 10) for job in range(40))

    night = board.write("counts.csv", COUNTS, *rows).run("window_days=28")

    assert (night.day.day, night.outcome, len(night.excluded)) == (9, "scored", 6)
    assert board.live() == live
    assert "impossible rate" in board.attention()


def test_a_refused_file_stays_in_sight_until_it_is_mended(running_board):
    board = running_board.write("views-extra.csv", "timestamp,colour", "2026-03-03 10:00:00,red")
    board.command("ingest", status=1)

    night = board.deliver(4).run(with_report=True)

    [alert] = [alert for alert in night.alerts if alert.kind == "refused file"]
    report = night.artifact(board.context(), "report").file("report.html").read_text()
    assert "views-extra.csv" in alert.message
    assert "views-extra.csv" in report and "Nothing needed attention" not in report
    status = board.command("status")
    assert [file["path"] for file in status["refused_files"]] == ["logs/views-extra.csv"]
    assert [one["kind"] for one in status["alerts"]].count("refused file") == 1
    assert "refused file" in board.attention()

    board.write("views-extra.csv", "timestamp,job_id,view_id", "2026-03-04 10:00:00,j,extra")
    board.command("ingest")

    assert "views-extra.csv" not in str(board.command("status"))
