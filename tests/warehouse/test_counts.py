"""Which rows of counts add up, and which restate others."""

import itertools
import random
from collections import Counter
from datetime import date

import pytest

from clicklens.warehouse import ingest
from clicklens.warehouse.exports import part_name

PLAIN = "date,job_id,views,clicks"


def load(board, header, **files):
    for name, rows in files.items():
        board.drop(f"{name}.csv", *rows, header=header)
    return ingest(board.context)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("part-00000-7c1e-c000.snappy.parquet", "part-00001-7c1e-c000.snappy.parquet"),
        ("part-00000-7c1e-c000.csv", "part-00000-7c1e-c001.csv"),
        ("stats-000000000000.csv.gz", "stats-000000000001.csv.gz"),
        ("20260302_031500_00007_ab3de_1f3a-77.gz", "20260302_031500_00007_ab3de_9c07-12.gz"),
        ("000000_0", "000001_0"),
        ("0000_part_00", "0001_part_00"),
        ("data_0_0_0.csv.gz", "data_0_1_0.csv.gz"),
        ("ads-00000-of-00002.csv", "ads-00001-of-00002.csv"),
        ("ads_2026-03-01_part1.csv", "ads_2026-03-01_part2.csv"),
        ("ads.csv.part1", "ads.csv.part2"),
    ],
)
def test_the_names_of_part_files(first, second):
    assert part_name(f"logs/{first}").is_sibling_of(part_name(f"logs/{second}"))
    assert not part_name(f"logs/{first}").is_sibling_of(part_name(f"logs/other/{second}"))


@pytest.mark.parametrize(
    "name", ["sync_10.csv", "counts-20260301.csv", "counts_202603011200.csv", "counterpart2.csv"]
)
def test_other_numbered_files_are_no_parts(name):
    assert part_name(f"logs/{name}") is None


@pytest.mark.parametrize(
    ("column", "cells"),
    [("device", "ab"), ("hour", "12"), ("Kampagne", "xy"), ("ad_group_id", "78")],
)
def test_files_that_a_column_tells_apart_add_up(board, column, cells):
    header = f"{PLAIN},{column},cost"
    summary = load(
        board, header, one=[f"@1,a,100,10,{cells[0]},5"], two=[f"@1,a,300,6,{cells[1]},5"]
    )
    assert board.job_days() == [(1, "a", 400, 16)]
    assert summary.totals.combined == 1
    assert "added up" in summary.warnings[0]


def test_hours_in_the_date_and_devices_in_the_name_tell_files_apart(board):
    hours = {"x_a": ["@1T09:00:00,a,10,1"], "x_b": ["@1T10:00:00,a,20,2"]}
    load(board, PLAIN, **hours, desktop=["@2,a,5,1"], mobile=["@2,a,7,1"])
    assert board.job_days() == [(1, "a", 30, 3), (2, "a", 12, 2)]


def test_what_changes_between_two_syncs_does_not_tell_them_apart(board):
    header = f"{PLAIN},cost,ctr,status,report_run,seen"
    old, new = (
        "@1,a,90,4,USD 4,4%,Active,r-abc,@2T03:00",
        "@1,a,100,5,USD 5,n/a,Paused,r-xyz,@3T03:00",
    )
    summary = load(board, header, sync_9=[old], sync_10=[new])
    assert board.job_days() == [(1, "a", 100, 5)]
    first = summary.loaded[0]
    assert (first.path, first.loaded, first.duplicate, first.replaced) == (
        "logs/sync_9.csv",
        0,
        1,
        1,
    )
    assert (summary.totals.restated, summary.replaced) == (1, {"logs/sync_9.csv": 1})
    assert "1 of logs/sync_9.csv" in summary.warnings[0]


def test_a_new_version_restates_whole_jobs_but_only_in_the_segments_that_it_has(board):
    header = f"{PLAIN},device,position,ad_name"
    old = [
        "@1,a,10,1,pc,1,Cook",
        "@1,a,20,1,tv,1,Cook",
        "@1,a,5,1,tv,2,Cook",
        "@1,b,7,1,tv,1,Clerk",
    ]
    load(board, header, v1=[*old, "@1,c,3,1,tv,1,Nurse"])
    load(board, header, v2=["@1,a,30,2,tv,1,Cook", "@1,b,8,1,tv,1,Typist"])
    assert board.job_days() == [(1, "a", 40, 3), (1, "b", 8, 1), (1, "c", 3, 1)]
    load(board, PLAIN, totals=["@1,a,41,3"])
    assert board.job_days()[0] == (1, "a", 41, 3)


def test_split_columns_settles_it_either_way(make_board):
    board = make_board("split_columns=[bucket]")
    rows = {"v1": ["@1,a,1,0,1,old"], "v2": ["@1,a,2,0,1,new"], "v3": ["@1,a,4,0,2,new"]}
    load(board, f"{PLAIN},bucket,owner", **rows)
    assert board.job_days() == [(1, "a", 6, 0)]


def test_the_latest_extraction_stands_within_a_file_and_across_files(board):
    header = f"_airbyte_extracted_at,{PLAIN},device"
    rows = ["@3T03:00:00Z,@1,a,100,5,pc", "@2T03:00:00Z,@1,a,90,4,pc", "@2T03:00:01Z,@1,a,7,1,tv"]
    summary = load(board, header, stats=rows, stats_old=["@1T23:00:00Z,@1,a,80,3,pc"])
    assert board.job_days() == [(1, "a", 107, 6)]
    assert summary.totals.restated == 2


def test_equal_rows_that_only_an_unknown_time_tells_apart_get_a_warning(board):
    summary = load(board, f"{PLAIN},Abgerufen", stats=["@1,a,90,4,@2T03:00", "@1,a,100,5,@3T03:00"])
    assert "columns.extracted_at" in summary.warnings[0]


def test_a_second_export_in_parts_restates_the_first_however_it_is_cut(board):
    first = {"part-0-aaa": ["@1,a,10,1", "@1,b,10,1"], "part-1-aaa": ["@1,a,10,1", "@2,a,10,1"]}
    load(board, PLAIN, **first)
    assert board.job_days() == [(1, "a", 20, 2), (1, "b", 10, 1), (2, "a", 10, 1)]
    load(board, PLAIN, **{"part-0-bbb": ["@2,a,11,1", "@1,a,11,1"], "part-1-bbb": ["@1,a,12,1"]})
    assert board.job_days() == [(1, "a", 23, 2), (1, "b", 10, 1), (2, "a", 11, 1)]


def test_parts_that_are_overwritten_with_another_cut(board):
    load(board, PLAIN, **{"part-0": ["@1,a,10,1", "@2,a,10,1"], "part-1": ["@3,a,10,1"]})
    load(board, PLAIN, **{"part-0": ["@1,a,11,1"], "part-1": ["@2,a,12,1", "@3,a,13,1"]})
    assert board.job_days() == [(1, "a", 11, 1), (2, "a", 12, 1), (3, "a", 13, 1)]


def test_parts_with_equal_bytes_both_count_and_a_copy_of_the_export_does_not(board):
    parts = {"x/part-0": ["@1,a,10,1"], "x/part-1": ["@1,a,10,1"]}
    load(board, PLAIN, **parts, **{name.replace("x/", "y/"): rows for name, rows in parts.items()})
    assert board.job_days() == [(1, "a", 20, 2)]


def test_counts_that_stand_in_place_of_events_are_reported(board):
    board.drop("views.csv", "@1T10:00:00,a,v1", "@1T10:00:00,a,v2", "@1T10:00:00,b,v3")
    assert load(board, PLAIN, counts=["@1,a,9,1"]).totals.overridden == 2


NAMES = ["part-{n:05}-run-c000", "part-{n:05}-{tag}", "ads-{n:012}", "{tag}"]


@pytest.mark.parametrize(
    "seed", [0, 3, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 24))]
)
def test_however_an_export_is_cut_and_in_whatever_order_it_arrives(board, seed):
    draw, name = random.Random(seed), NAMES[seed % len(NAMES)]
    keys = draw.sample(list(itertools.product((1, 2), "abc", ("pc", "tv"), (1, 2), (9, 10))), 30)
    if name != "{tag}":  # only their names can show that files with equal keys are one export
        keys += draw.choices(keys, k=10)
    views, clicks, rows = Counter(), Counter(), []
    for day, job, device, position, hour in keys:
        seen, clicked = draw.randint(3, 4), draw.randint(0, 1)
        views[day, job] += seen
        clicks[day, job] += clicked
        rows.append(f"@{day},{job},{seen},{clicked},{device},{position},{hour}")
    draw.shuffle(rows)
    cuts = [0, *sorted(draw.sample(range(1, len(rows)), draw.randint(1, 6))), len(rows)]
    parts = list(enumerate(itertools.pairwise(cuts)))
    for n, (start, end) in draw.sample(parts, len(parts)):
        file = name.format(n=n, tag=f"x{draw.getrandbits(32):x}")
        board.drop(f"{file}.csv", *rows[start:end], header=f"{PLAIN},device,position,hour")
        if draw.random() < 0.3:
            board.ingest()
    board.ingest()
    assert board.job_days() == [(*key, views[key], clicks[key]) for key in sorted(views)]
    assert not any(file.duplicate for file in board.warehouse.files(date.min, date.max))
