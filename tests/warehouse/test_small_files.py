"""Small files are read together, and each must fare as it would have alone."""

import gzip
import json
from datetime import date

import pandas as pd
import pytest

from clicklens.warehouse.loading import ingesting, parsing, small_files

HEADER = "timestamp,job_id,view_id,user_agent"


def write(path, rows, suffix):
    frame = pd.DataFrame([row.split(",") for row in rows], columns=HEADER.split(","))
    path = path.with_name(path.name + suffix)
    path.parent.mkdir(parents=True, exist_ok=True)
    if suffix == ".parquet":
        frame.astype("string").to_parquet(path)
    elif suffix == ".jsonl":
        path.write_text("\n".join(map(json.dumps, frame.to_dict("records"))))
    else:
        path.write_bytes(
            gzip.compress(frame.to_csv(index=False).rstrip().encode() + b"\n" * (not rows))
        )


def hour(number):
    agents = ["Firefox", "Googlebot", "Firefox"][: 1 + number % 3]
    at = f"2026-03-0{1 + number // 4}T{number:02}:00:00"
    return [f"{at},j{n},v{number // 2}-{n},{agent}" for n, agent in enumerate(agents)]


def everything(board):
    relations = [
        board.sql(f"from {name} order by all") for name in ("job_days", "views", "rejects")
    ]
    warehouse = board.warehouse
    deliveries = [warehouse.kinds(date(2026, 3, day)) for day in (1, 2, 3)]
    return relations, warehouse.files(date.min, date.max), deliveries


@pytest.mark.parametrize(
    "suffix",
    [".csv.gz", *(pytest.param(s, marks=pytest.mark.slow) for s in (".jsonl", ".parquet"))],
)
def test_joined_files_fare_as_they_do_alone(make_board, monkeypatch, suffix):
    joined, alone = make_board(name="joined"), make_board(name="alone")
    for board in (joined, alone):
        for number in range(6):
            rows = hour(number) + ["soon,j1,v,Firefox"] * (number == 2)
            write(board.workspace.logs / f"hour={number}" / f"views-{number}", rows, suffix)
    read_alone, parse = [], parsing.Parser.parse
    monkeypatch.setattr(
        parsing.Parser,
        "parse",
        lambda self, file: read_alone.append(file.name) or parse(self, file),
    )
    summary = joined.ingest()
    assert read_alone == [f"logs/hour=2/views-2{suffix}"]
    monkeypatch.setattr(small_files, "FEWEST", 1000)
    assert summary == alone.ingest()
    assert everything(joined) == everything(alone)


HABITS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "Windows": lambda text: text.replace("j", "é").replace("éob", "job").encode("cp1252"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: text.replace("\n", "\n\n").encode(),
    "a title": lambda text: f"Hourly views\n{text}".encode(),
    "a total": lambda text: f"{text}Total,,,\n".encode(),
    "a line break in a cell": lambda text: text.replace("Firefox", '"Fire\nfox"').encode(),
    "days first": lambda text: (
        text.replace("2026-03-01T", "13/03/2026 ").replace("2026-03-02T", "04/03/2026 ").encode()
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("habit", HABITS)
def test_however_the_files_are_saved(make_board, monkeypatch, habit):
    joined, alone = make_board(name="joined"), make_board(name="alone")
    for board in (joined, alone):
        for number in range(5):
            path = board.drop(f"views-{number}.csv", *hour(number), header=HEADER)
            path.write_bytes(HABITS[habit](path.read_text()))
    statuses = joined.statuses()
    monkeypatch.setattr(small_files, "FEWEST", 1000)
    assert statuses == alone.statuses()
    assert joined.job_days() and everything(joined) == everything(alone)


def test_hourly_streams_of_events_are_joined_too(board):
    header = "timestamp,event,search_id,job_id"
    for number in range(4):
        events = ["impression", "click" if number % 2 else "scroll"]
        rows = [f"@1T1{number}:00:00,{event},s{number},a" for event in events]
        board.drop(f"events-{number}.csv", *rows, header=header)
    accounts = [(file["loaded"], file["filtered"]) for file in board.ingest()["files"]]
    assert (accounts, board.job_days()) == ([(1, 1), (2, 0)] * 2, [(1, "a", 4, 2)])
    assert len({rows.part for _, rows in board.warehouse.catalog.active("views")}) == 1


def test_one_of_the_files_that_share_a_part_is_corrected_or_unloaded(board):
    for number in range(5):
        board.drop(
            f"views-{number}.csv", *[f"@1T1{number}:00:00,j{number},v{number}"] * (number != 3)
        )
    board.ingest()
    assert len({rows.part for _, rows in board.warehouse.catalog.active("views")}) == 1
    board.drop("views-1.csv", "@1T11:00:00,fixed,v1")
    board.ingest()
    board.command("unload", "views-4.csv")
    assert [job for _, job, *_ in board.job_days()] == ["fixed", "j0", "j2"]
    assert board.sql("select job_id from views order by 1") == [("fixed",), ("j0",), ("j2",)]


def test_a_damaged_file_among_them_harms_no_other(board):
    for number in range(6):
        job = '"open quote' if number == 2 else f"j{number}"
        board.drop(f"views-{number}.csv", f"@1T1{number}:00:00,{job},v{number}")
    board.ingest()
    assert {"j0", "j1", "j3", "j4", "j5"} <= {job for _, job, *_ in board.job_days()}


def test_a_long_ingest_commits_as_it_goes(board, monkeypatch):
    for number in range(3):
        board.drop(f"views-{number}.csv", f"@1T1{number}:00:00,a,v{number}")
    monkeypatch.setattr(ingesting, "FILES_A_COMMIT", 2)

    def interrupt(done, _):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        board.ingest(progress=interrupt)
    assert board.job_days() == [(1, "a", 2, 0)]
    assert list(board.statuses().values()) == ["unchanged", "unchanged", "loaded"]
