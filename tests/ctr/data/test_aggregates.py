from datetime import date

import duckdb
import pyarrow as pa

from clicklens.ctr.data.aggregates import count_funnel


def test_the_filter_counts_over_the_whole_window(window_of, defaults):
    window = window_of(
        [{}] * 5,
        [
            {"job": 0, "views": 3, "clicks": 1},
            {"job": 0, "views": 2, "clicks": 0, "day": date(2026, 3, 3)},
            {"job": 1, "views": 4, "clicks": 4},
            {"job": 2, "views": 90, "clicks": 0},
            {"job": 3, "views": 1, "clicks": 0},
        ],
    )
    assert window.is_kept.tolist() == [True, False, False, False, False]
    assert window.record.by_day.views.toarray()[0].tolist() == [3, 0, 2]

    record = window.record
    filtered = {"views": record.views, "clicks": record.clicks, "text_id": [1, 2, None, 4, None]}
    filtered |= {"is_kept": window.is_kept, "is_active": window.is_active}
    assert count_funnel(duckdb.connect(), pa.table(filtered), defaults.filter).model_dump() == {
        "jobs_seen": 4,
        "dropped_few_views": 2,
        "dropped_few_clicks": 1,
        "jobs_kept": 1,
        "jobs_active": 5,
        "jobs_without_text": 1,
        "views": 100,
        "clicks": 5,
    }


def test_the_record_sums_by_position_and_by_query(window_of):
    record = window_of(
        [{}],
        [
            {"job": 0, "views": 5, "clicks": 1, "position": 2, "query": "cook"},
            {"job": 0, "views": 7, "clicks": 2, "position": 2, "query": "chef"},
            {"job": 0, "views": 1, "clicks": 0, "position": 5000, "query": "cook"},
            {"job": 0, "views": 3, "clicks": 0},
        ],
    ).record
    assert record.by_position.views.toarray()[0, [0, 2, 100]].tolist() == [3, 12, 1]
    assert record.queries == ["chef", "cook"]
    assert record.by_query.views.toarray().tolist() == [[7, 6]]
    assert record.by_query.clicks.toarray().tolist() == [[2, 1]]
