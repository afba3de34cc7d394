"""Totals among the rows of counts, and the zeros that ad platforms leave out."""

import pytest

HEADER = "status,day,ad_id,device,impressions,clicks\n"
ROWS = "On,2026-03-01,7,phone,600,20\nOn,2026-03-01,7,desktop,200,6\nOn,2026-03-01,8,phone,100,5\n"


@pytest.mark.parametrize(
    "total",
    [
        "Total: Campaigns,2026-03-01, --,,900,31",
        ",2026-03-01,—,Total,950,33",
        "On,2026-03-01,Gesamt,,950,33",
        "On,2026-03-01,Total (2 ads),,900,31",
        "On,2026-03-01,(all),,900,31",
        "Account total,2026-03-01,0,,900,31",
        "On,2026-03-01,7,All devices,800,26",
        "On,2026-03-01,7,Total,800,26",
    ],
)
def test_a_dated_total_is_skipped_and_reported(read, total):
    result = read("ads.csv", f"{HEADER}{ROWS}{total}\n")
    assert (result["views"], result.report.read, result.report.skipped_lines) == (
        [600, 200, 100],
        3,
        [5],
    )
    assert "line 5" in result.report.notes[0]


def test_a_label_whose_figures_total_nothing_is_a_row(read):
    result = read("ads.csv", f"{HEADER}{ROWS}Total,2026-03-01,9,All devices,40,1\n")
    assert (result["job_id"], result.report.notes) == (["7", "7", "8", "9"], [])


def test_clicks_that_are_left_out_are_zero(read):
    rows = "".join(f"2026-03-01,a,10,{clicks}\n" for clicks in ("4", "", "--", "NULL", "many"))
    result = read("counts.csv", f"date,job_id,views,clicks\n{rows}")
    assert (result["clicks"], result.rejected_lines) == ([4, 0, 0, 0], [6])
    assert "missing clicks of 3 rows as 0: lines 3, 4, 5" in result.report.notes[-1]


def test_json_without_a_single_click_has_no_such_key(read, refusal):
    row = '{"segments": {"date": "2026-03-01"}, "ad_id": 7, "metrics": {"impressions": "30"%s}}\n'
    assert read("ads.jsonl", row % ', "clicks": "2"' + row % "")["clicks"] == [2, 0]
    result = read("ads.jsonl", row % "")
    assert (result["views"], result["clicks"]) == ([30], [0])
    assert "`columns.clicks`" in result.report.notes[0]
    assert "no column for clicks" in refusal("ads.jsonl", row % ', "link_clicks": "2"')
