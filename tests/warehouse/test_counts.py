"""Which rows of counts add up, and which restate others."""

import pytest

from clicklens.warehouse import ingest

PLAIN = "date,job_id,views,clicks"


def load(board, header, **files):
    for name, rows in files.items():
        board.drop(f"{name}.csv", *rows, header=header)
    return ingest(board.context)


def test_rows_of_one_file_add_up_and_each_is_capped(board):
    rows = ["@1,a,10,1,1", "@1,a,5,1,2", "@1,b,3,0,1", "@1,b,4,9,1"]
    assert load(board, f"{PLAIN},position", counts=rows).totals.capped == 1
    assert board.job_days() == [(1, "a", 15, 2), (1, "b", 7, 4)]


@pytest.mark.parametrize(("column", "cells"), [("device", "ab"), ("hour", "12"), ("query", "xy")])
def test_counts_for_different_keys_add_up(board, column, cells):
    header = f"{PLAIN},{column},cost"
    summary = load(
        board, header, one=[f"@1,a,100,10,{cells[0]},5"], two=[f"@1,a,100,10,{cells[1]},5"]
    )
    assert (board.job_days(), summary.totals.combined) == ([(1, "a", 200, 20)], 1)


def test_a_file_for_each_hour_adds_up_and_the_days_total_takes_its_place(board):
    load(board, PLAIN, **{f"x{h}": [f"@1T0{h}:00:00,a,10,1"] for h in (0, 1, 2)})
    assert board.job_days() == [(1, "a", 30, 3)]
    load(board, PLAIN, hours=["@2T00:00:00,a,5,1", "@2T01:00:00,a,7,1"])
    load(board, PLAIN, total=["@2,a,12,2"])
    assert board.job_days()[1] == (2, "a", 12, 2)


OLD = ["@1,a,60,3", "@1,b,67,4", "@2,a,73,4", "@2,b,80,1", "@3,a,86,1"]
NEW = ["@2,a,73,4", "@2,b,80,1", "@3,a,91,2", "@4,a,50,2"]


@pytest.mark.parametrize("deliveries", [[{"z": OLD}, {"a": NEW}], [{"z": OLD, "a": NEW}]])
def test_of_mostly_equal_figures_the_later_stand(board, deliveries):
    for files in deliveries:
        summary = load(board, PLAIN, **files)
    by_day = board.sql("select sum(views) from job_days group by day order by day")
    assert (by_day, summary.replaced) == ([(127,), (153,), (91,), (50,)], {"logs/z.csv": 3})
    assert (summary.refused, summary.totals.restated) == ([], 3)
    board.command("unload", "a.csv")
    assert board.job_days()[-1] == (3, "a", 86, 1)


@pytest.mark.parametrize("day", ["@1", "@1 00:00:00"])
def test_the_days_total_is_never_added_to_its_hours(make_board, day):
    board = make_board()
    load(board, PLAIN, **{f"x{h}": [f"@1T0{h}:00:00,a,10,1"] for h in (8, 9)})
    assert load(board, PLAIN, total=[f"{day},a,20,2"]).refused
    make_board("overlap={total.csv: replace}").ingest()
    assert board.job_days() == [(1, "a", 20, 2)]


def test_an_unfinished_last_day_may_grow_and_unloading_the_link_holds_the_next(board):
    for day in (2, 3, 4):
        rows = [f"@{n},a,{100 + n if n < day else 40},1" for n in range(max(day - 2, 1), day + 1)]
        assert load(board, PLAIN, **{f"c{day}": rows}).refused == []
    assert [views for _, _, views, _ in board.job_days()] == [101, 102, 103, 40]
    assert "c4.csv is held back" in board.command("unload", "c3.csv", status=1).stderr


def test_one_small_figure_that_is_equal_shows_no_repeat(board):
    load(board, PLAIN, web=["@1,a,2,0", "@1,b,1,0", "@1,c,50,1"])
    assert load(board, PLAIN, app=["@1,a,2,0", "@1,b,1,0", "@1,d,70,1"]).refused


def test_a_declaration_to_add_overrules_the_time_of_extraction(make_board):
    rows = {"web": ["@1,a,100,5,@2T01:00:00"], "app": ["@1,a,10,1,@2T01:05:00"]}
    load(make_board(), f"{PLAIN},extracted_at", **rows)
    board = make_board("overlap={app.csv: add}")
    board.ingest()
    assert board.job_days() == [(1, "a", 110, 6)]


def test_columns_about_the_export_do_not_tell_two_exports_apart(board):
    header = f"{PLAIN},campaign_status,source_file,owner"
    load(board, header, one=["@1,a,90,4,Active,x.csv,ann"])
    load(board, header, two=["@1,a,90,4,Paused,y.csv,bob"])
    assert board.job_days() == [(1, "a", 90, 4)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        pytest.param(["@1,a,100,10", "@1,b,80,2"], ["@1,a,30,3", "@1,b,45,1"], id="other figures"),
        pytest.param(
            ["@1,a,1,0", "@1,b,1,0", "@1,c,9,1"],
            ["@1,a,1,0", "@1,b,1,0", "@1,c,4,0"],
            id="rare jobs",
        ),
    ],
)
def test_other_figures_for_the_same_keys_are_held_whatever_the_files_are_called(board, one, other):
    load(board, PLAIN, **{"part-0_mobile": one})
    before = board.job_days()
    [message] = load(board, PLAIN, **{"part-1_desktop": other}).refused
    assert (board.job_days(), message.startswith("logs/part-1_desktop.csv is held")) == (
        before,
        True,
    )


def test_declared_files_add_up_while_each_still_restates_its_own_look_back(make_board):
    board = make_board("overlap={'*': add}")
    app, web = ([f"@1,{job},{n + base},1" for n, job in enumerate("abcd")] for base in (10, 50))
    load(board, PLAIN, app=app, web=[*web[:3], app[3]])  # one figure is equal by chance
    load(board, PLAIN, app_again=[*app[:3], "@2,a,5,0"])
    assert [views for _, _, views, _ in board.job_days()] == [60, 62, 64, 26, 5]


def test_split_columns_names_further_keys(make_board):
    rows = {"v1": ["@1,a,1,0,1"], "v2": ["@1,a,4,0,2"]}
    assert len(load(make_board(), f"{PLAIN},bucket", **rows).refused) == 2
    board = make_board("split_columns=[bucket]")
    assert (ingest(board.context).refused, board.job_days()) == ([], [(1, "a", 5, 0)])


def test_an_overwritten_file_corrects_its_days_or_brings_a_few_late_figures(board):
    load(board, PLAIN, counts=["@1,a,5,1", "@1,typo,5,1"])
    load(board, PLAIN, counts=["@1,a,6,1", "@1,b,5,1", "@1,c,5,1"])
    load(board, PLAIN, counts=["@1,c,9,1", "@2,a,3,0"])
    assert board.job_days() == [(1, "a", 6, 1), (1, "b", 5, 1), (1, "c", 9, 1), (2, "a", 3, 0)]


def test_parts_that_are_overwritten_with_another_cut(board):
    load(board, PLAIN, p0=["@1,a,10,1"], p1=["@1,b,20,1"])
    assert load(board, PLAIN, p0=["@1,b,21,1"], p1=["@1,a,11,1"]).refused == []
    assert board.job_days() == [(1, "a", 11, 1), (1, "b", 21, 1)]


def test_the_latest_extraction_stands_within_a_file_and_across_files(board):
    header = f"_airbyte_extracted_at,{PLAIN},device"
    rows = ["@3T03:00:00Z,@1,a,100,5,pc", "@2T03:00:00Z,@1,a,90,4,pc", "@2T03:00:01Z,@1,a,7,1,tv"]
    summary = load(board, header, stats=rows, stats_old=["@1T23:00:00Z,@1,a,80,3,pc"])
    assert board.job_days() == [(1, "a", 107, 6)]
    assert summary.totals.restated == 2


def test_equal_rows_that_only_an_unknown_time_tells_apart_get_a_warning(board):
    summary = load(board, f"{PLAIN},Abgerufen", stats=["@1,a,90,4,@2T03:00", "@1,a,100,5,@3T03:00"])
    assert "columns.extracted_at" in summary.warnings[0]


def test_counts_that_stand_in_place_of_events_are_reported(board):
    board.drop("views.csv", "@1T10:00:00,a,v1", "@1T10:00:00,a,v2", "@1T10:00:00,b,v3")
    assert load(board, PLAIN, counts=["@1,a,9,1"]).totals.overridden == 2
