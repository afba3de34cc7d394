"""The reader of files is the oracle for the reader of frames."""

import csv
from datetime import date

import numpy as np
import pandas as pd
import pytest

from clicklens.errors import ClicklensError
from clicklens.reading import jobs_from_frame, read_jobs
from clicklens.reading.frames import views_from_frame
from clicklens.settings.loading import load_settings

TEXTS = ["Cook", " Cook\u00a0", "cafe\u0301\u200b", "a\r\nb", "NULL", "\\N", "None", "", "0.50"]
BIDS = ["#DIV/0!", "0.125", "", "$1.20", "1,234.5", "n/a", "1e-3", "2.", "1234.567"]
MOMENTS = [
    *("2026-03-02", "2026-03-02 23:30:00", "2026-03-02T00:00:00Z", "2026-03-02T01:00:00Z"),
    *("2026-12-16T07:30:00+00:00", "13/02/2026 02:00", "1772416800", "Just posted", "0000-00-00"),
]


@pytest.mark.parametrize(
    "assignments",
    [[], ["timezone=America/Vancouver"], ["timezone=America/New_York", "log_timezone=Asia/Tokyo"]],
    ids=str,
)
def test_cells_are_read_as_in_a_file(tmp_path, assignments):
    columns = {"job_id": ['="007"', " b ", *"cdefghi"], "title": ["Cook"] * 9}
    columns |= {"employer": TEXTS, "bid": BIDS, "posted_at": MOMENTS}
    with (tmp_path / "ads.csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    settings = load_settings(assignments=assignments)
    of_file = read_jobs(tmp_path / "ads.csv", settings).rows.select(list(columns))
    with pytest.warns(UserWarning, match="1 row without posted_at"):
        of_frame = jobs_from_frame(pd.DataFrame(columns), columns, settings).select(list(columns))
    assert of_frame.to_pydict() == of_file.to_pydict()


def test_a_frame_gives_a_row_for_each_row():
    frame = pd.DataFrame(
        {
            "Stelle": ["Koch", None, "Stelle", "Total", 7],
            "state": pd.Categorical(["BY", None, "BY", "BE", "BE"]),
            "Work Type": [np.nan, 2, True, pd.Timestamp("2026-03-01"), pd.NA],
            0: None,
        },
        index=[4, 4, 2, 1, 0],
    )
    settings = load_settings(assignments=["columns.title=Stelle"])
    assert jobs_from_frame(frame, ["state", "work_type"], settings).to_pydict() == {
        "job_id": [None] * 5,
        "title": ["Koch", None, "Stelle", "Total", "7"],
        "description": [None] * 5,
        "state": ["BY", None, "BY", "BE", "BE"],
        "work_type": [None, "2", "true", "2026-03-01", None],
    }


def test_views_follow_the_settings_of_the_logs():
    settings = load_settings(assignments=["timezone=America/New_York", "first_position=0"])
    views = [
        {"job_id": 1, "timestamp_utc": "2026-03-02 00:00", "rank": 0, "context": {"device": "tv"}},
        {"job_id": 2.0, "keywords": " cook "},
    ]
    assert views_from_frame(views, ["device"], date(2026, 3, 9), settings).to_pydict() == {
        "job_id": ["1", "2"],
        "day": [date(2026, 3, 1), date(2026, 3, 9)],
        "position": [1, None],
        "query": [None, "cook"],
        "device": ["tv", None],
    }


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ({"bid": "high"}, r"jobs\[1\].bid is not a number"),
        ({"bid": "1,234"}, "decimal_mark"),
        ({"posted_at": "01/02/2026"}, "date_format"),
    ],
)
def test_a_needed_value_that_cannot_be_read_is_an_error(cell, cause):
    with pytest.raises(ClicklensError, match=cause):
        jobs_from_frame([{"title": "Cook"}, cell], cell, load_settings())


def test_a_job_closes_at_the_earliest_of_its_dates():
    job = {"title": "Cook", "expires_at": "2026-05-01", "filled_at": "2026-03-04"}
    closed = jobs_from_frame([job], ["closed_at"], load_settings())["closed_at"]
    assert closed.to_pylist() == [date(2026, 3, 4)]
