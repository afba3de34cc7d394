"""Which day a row is of: zones, dates written as midnights, and days that have not come."""

import datetime as dt
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clicklens.reading.inspection import inspect_file
from clicklens.settings.loading import load_settings

NEW_YORK = "timezone=America/New_York"
EARLY = dt.datetime(2026, 3, 2, 3, 0, tzinfo=dt.UTC)  # 22:00 on 1 March in New York


def counts(*dates, header="date"):
    return f"{header},job_id,views,clicks\n" + "".join(f"{date},a,5,1\n" for date in dates)


def parquet(options=None, **columns):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer, **(options or {}))
    return buffer.getvalue()


@pytest.mark.parametrize(
    "written",
    ["2026-03-02T00:00:00Z", "2026-03-02 00:00:00.000 UTC", "2026-03-02T00:00:00+09:00",
     "1772409600", "1772409600000", "Mon 02 Mar 2026 00:00:00 GMT"],
)  # fmt: skip
def test_a_daily_total_at_midnight_keeps_its_date(read, written):
    result = read("counts.csv", counts(written, "2026-03-03"), NEW_YORK)
    assert result.days == ["2026-03-02", "2026-03-03"]
    assert "1 row kept the date" in result.report.notes[0]


def test_hourly_totals_and_single_events_at_midnight_are_moments(read):
    hours = counts("2026-03-02T00:00:00Z", "2026-03-02T06:00:00Z")
    assert read("counts.csv", hours, NEW_YORK).days == ["2026-03-01", "2026-03-02"]
    hour = counts("2026-03-02T00:00:00Z", header="timestamp")
    assert read("hour=00/counts.csv", hour, NEW_YORK).days == ["2026-03-01"]
    assert read("views.csv", "timestamp,job_id\n2026-03-02T00:00Z,a\n", NEW_YORK).days == [
        "2026-03-01"
    ]


def test_the_dates_of_a_job_at_utc_midnight_keep_their_day(read):
    content = "job_id,title,posted_at,closed_at\na,A,2026-03-02T00:00:00Z,2026-03-09T01:00:00Z\n"
    [job] = read("jobs.csv", content, NEW_YORK).rows
    assert [job[name].day for name in ("day", "posted_at", "closed_at")] == [2, 2, 8]


@pytest.mark.parametrize(
    "written", ["2026-03-02 03:00:00", "2026-03-02T03:00", "2 Mar 2026 3:00 AM"]
)
@pytest.mark.parametrize(
    ("header", "setting"),
    [("timestamp_utc", ()), ("Event time (UTC)", ()), ("utcTime", ("log_timezone=Asia/Tokyo",)),
     ("timestamp", ("log_timezone=UTC",))],
)  # fmt: skip
def test_a_header_or_a_setting_gives_the_zone_of_a_time(read, written, header, setting):
    result = read("views.csv", f"{header},job_id\n{written},a\n", NEW_YORK, *setting)
    assert (result["timestamp"], result.days) == ([EARLY], ["2026-03-01"])


def test_the_zone_of_times_moves_no_date_and_no_time_with_an_offset(read):
    times = ["2026-03-02", "2 Mar 2026", "2026-03-02 12:00:00-05:00", "2026-03-02 12:00:00"]
    content = "timestamp,job_id\n" + "".join(f"{time},a\n" for time in times)
    result = read("views.csv", content, NEW_YORK, "log_timezone=Asia/Tokyo")
    assert result.days == ["2026-03-02"] * 3 + ["2026-03-01"]
    assert result["timestamp"][3] == EARLY


def test_sparks_timestamps_are_in_utc_and_other_naive_ones_are_local(read):
    columns = {"timestamp": [EARLY.replace(tzinfo=None)], "job_id": ["a"]}
    spark = parquet({"use_deprecated_int96_timestamps": True}, **columns)
    assert read("views.parquet", spark, NEW_YORK)["timestamp"] == [EARLY]
    assert read("views.parquet", parquet(**columns), NEW_YORK).days == ["2026-03-02"]


@pytest.mark.parametrize("zone", ["America/Vancouver", "Asia/Almaty", "America/Asuncion"])
def test_every_spelling_is_read_by_one_zone_database(read, zone):
    times = ["2025-12-15 23:30", "12/15/2025 11:30 PM", "2026-11-15 23:30", "11/15/2026 11:30 PM"]
    content = "timestamp,job_id\n" + "".join(f"{time},a\n" for time in times)
    result = read("views.csv", content, f"timezone={zone}")
    assert result["timestamp"][::2] == result["timestamp"][1::2]
    assert result.days == ["2025-12-15"] * 2 + ["2026-11-15"] * 2


def test_a_row_after_the_day_of_loading_is_rejected(read):
    today = dt.datetime.now(dt.UTC).date()
    later = today + dt.timedelta(2)
    result = read("counts.csv", counts(today, later, "2092-03-01", f"{later:%d %b %Y}"))
    assert result.days == [str(today)]
    assert result.report.reasons == {"date is after the day of loading": 3}
    assert read("clicks.csv", "timestamp,job_id\n3855000000,a\n").rejected_lines == [2]


def test_a_job_may_open_and_close_in_the_future_but_not_have_changed_there(read):
    rows = "a,A,2092-03-01,2092-04-01,\nb,B,,,2092-03-01\n"
    content = f"job_id,title,posted_at,closed_at,updated_at\n{rows}"
    result = read("jobs.csv", content)
    assert result.days == ["2092-03-01", "None"]
    assert result.report.unread == {"updated_at is after the day of loading": 1}


def test_cst_is_american_only_in_the_form_of_rfc_822(read):
    times = ["Sun, 01 Mar 2026 21:00:00 CST", "2026-03-01 21:00:00 CST"]
    result = read("views.csv", "timestamp,job_id\n" + "".join(f'"{t}",a\n' for t in times))
    assert (result["timestamp"], result.rejected_lines) == ([EARLY], [3])


def test_check_shows_a_time_with_the_offset_that_it_was_read_with(write):
    path = write("views.csv", "timestamp,job_id\n2026-11-15 23:30,a\n")
    [row] = inspect_file(
        path, load_settings(assignments=["timezone=America/Vancouver"]), None, 1
    ).rows
    assert f"{row['timestamp']:%F %R}" == "2026-11-15 23:30"
