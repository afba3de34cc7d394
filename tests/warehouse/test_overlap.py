"""Files of events that cover the same time. Their rows decide what counts, never their names."""

import gzip
import json
import random
import re
from collections import Counter
from datetime import date, datetime, timedelta

import pandas as pd
import pytest

from clicklens.warehouse import ingest
from tests.warehouse.test_erasing import holders

FORMATS = (".csv", ".csv.gz", ".jsonl", ".parquet")


def log(day=1, size=12, seed=0, seconds=40_000, jobs=4):
    """Views in whole seconds, without ids, in the order of their times."""
    draw, start = random.Random(f"{day} {seed}"), datetime(2026, 3, day, 8)
    times = sorted(start + timedelta(seconds=draw.randrange(seconds)) for _ in range(size))
    return pd.DataFrame({"timestamp": times, "job_id": [f"j{draw.randrange(jobs)}" for _ in times]})


def save(board, name, frame):
    path = board.workspace.logs / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if name.endswith(".parquet"):
        frame.to_parquet(path, index=False)
    elif name.endswith(".jsonl"):
        path.write_text("\n".join(map(json.dumps, frame.astype(str).to_dict("records"))))
    else:
        text = frame.to_csv(index=False).encode()
        path.write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    return path


def deliver(board, *deliveries):
    for files in deliveries:
        for name, frame in files.items():
            save(board, f"views/{name}" if "." in name else f"views/{name}.csv", frame)
        summary = ingest(board.context)
    return summary


def views_by_day(board):
    return [n for (n,) in board.sql("select sum(views) from job_days group by day order by day")]


def later(frame, **by):
    return frame.assign(timestamp=frame.timestamp + timedelta(**by))


ONE, TWO, THREE = log(1), log(2), log(3)
BUSY = [log(size=600, seed=seed, seconds=1800) for seed in (1, 2)]
PAGES = [log(size=60, seed=seed, seconds=900)[["timestamp"]].merge(
    pd.DataFrame({"job_id": list("abcdefgh")}), how="cross") for seed in (1, 2)]  # fmt: skip
LONG = log(size=300)
LATE = LONG[20:21]  # it arrives during the last export
CASES = {
    "an export of what has arrived since": (
        [{"a": LONG[:200].drop(LATE.index)}, {"b": pd.concat([LATE, LONG[100:]])}],
        [300],
    ),
    "overwritten with what has arrived since": (
        [{"a": LONG[:200].drop(LATE.index)}, {"a": pd.concat([LATE, LONG[100:]])}],
        [300],
    ),
    "overwritten after a row with a fast clock": (
        [{"a": pd.concat([LONG[:150], LONG[-1:]])}, {"a": LONG[150:-1]}],
        [300],
    ),
    "two formats": ([{"a": ONE, "a.parquet": ONE}], [12]),
    "parts, then the whole": ([{"am": ONE[:5], "pm": ONE[5:]}, {"day": ONE}], [12]),
    "cumulative": ([{"a": ONE}, {"b": pd.concat([ONE, TWO])}], [12, 12]),
    "pieces that overlap": ([{"a": ONE[:8]}, {"b": ONE[5:]}], [12]),
    "late events added": ([{"a": ONE[::2]}, {"b": ONE}], [12]),
    "a finer clock": ([{"a": ONE}, {"b": later(ONE, milliseconds=250)}], [12]),
    "seconds cut off": (
        [
            {"a": log(size=40)},
            {"b": log(size=40).assign(timestamp=lambda f: f.timestamp.dt.floor("min"))},
        ],
        [40],
    ),
    "two servers": ([{"a": ONE, "b": log(seed=1)}], [24]),
    "two busy servers": ([{"a": BUSY[0], "b": BUSY[1]}], [1200]),
    "two servers of whole pages": ([{"a": PAGES[0], "b": PAGES[1]}], [960]),
    "both servers' logs again": ([{"a": BUSY[0], "b": BUSY[1]}, {"c": pd.concat(BUSY)}], [1200]),
    "other users": ([{"a": ONE.assign(user_id="ann"), "b": ONE.assign(user_id="bob")}], [24]),
    "overwritten with other times": (
        [{"a": ONE}, {"a": later(pd.concat([ONE, TWO, THREE]), minutes=5)}],
        [12, 12, 12],
    ),
    "two formats with dates alone": (
        [{name: ONE.assign(timestamp=date(2026, 3, 1)) for name in ("a", "a.jsonl")}],
        [12],
    ),
    "parts overwritten with another cut": (
        [
            {"p0": ONE[::2], "p1": ONE[1::2]},
            {"p0": ONE[ONE.index % 4 < 2], "p1": ONE[ONE.index % 4 > 1]},
        ],
        [12],
    ),
    "overwritten with fewer rows": ([{"a": ONE}, {"a": ONE[2:9]}], [7]),
    "overwritten as it goes on": ([{"a": ONE[:6]}, {"a": ONE[6:]}], [12]),
    "overwritten with the last hours": ([{"a": ONE}, {"a": pd.concat([ONE[3:], TWO])}], [12, 12]),
    "overwritten, with a late event": (
        [{"a": ONE[1:]}, {"a": pd.concat([ONE[:1], TWO])}],
        [12, 12],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_event_counts_once(board, case):
    deliveries, expected = CASES[case]
    assert (deliver(board, *deliveries).refused, views_by_day(board)) == ([], expected)
    accounts = board.warehouse.files(date.min, date.max)
    assert sum(file.loaded for file in accounts) == sum(expected)
    assert board.sql("select count(*) from views") == [(sum(expected),)]


@pytest.mark.parametrize("order", [1, -1])
def test_the_copy_with_ids_stays(board, order):
    deliver(board, *[{"plain": ONE}, {"ids": ONE.assign(view_id=range(12))}][::order])
    assert board.sql("select count(*), count(view_id) from views") == [(12, 12)]


def test_clicks_without_ids_in_two_formats_count_once(board):
    save(board, "clicks.csv", ONE[:4])
    save(board, "clicks.jsonl", ONE[:4])
    deliver(board, {"a": ONE})
    assert board.sql("select sum(clicks) from job_days") == [(4,)]


MENDED = ONE.assign(job_id=ONE.job_id.mask(ONE.index % 3 == 1, "other"))


@pytest.mark.parametrize(("answer", "views"), [("add", 24), ("replace", 12)])
def test_a_held_file_loads_by_the_line_that_its_message_gives(make_board, answer, views):
    board = make_board()
    deliver(board, {"a": ONE})
    path = save(board, "views/b [fixed].csv", pd.concat([MENDED, TWO]))
    [file] = [file for file in board.document("ingest", status=1)["files"] if "message" in file]
    assert (file["status"], file["is_new"], views_by_day(board)) == ("held", True, [12])
    assert all(text in file["message"] for text in ("views/a.csv", path.name, "job other"))
    assert board.ingest()["newly_refused"] == []
    assert [each.message for each in board.warehouse.refused_files()] == [file["message"]]

    [line] = re.findall(rf"`(overlap: [^`]*: {answer}\}})`", file["message"])
    board.workspace.settings_file.write_text(line)
    assert board.document("ingest")["days"] == ["2026-03-01", "2026-03-02"]
    assert views_by_day(board) == [views, 12]
    assert ("other",) in board.sql("select job_id from views")

    board.workspace.settings_file.write_text("")
    board.command("ingest", status=1)
    assert views_by_day(board) == [12]


def test_a_held_file_that_is_removed_is_no_longer_reported_and_is_not_lost(make_board):
    board = make_board()
    assert len(deliver(board, {"a": ONE, "b": MENDED}).refused) == 2
    assert views_by_day(board) == []
    (board.workspace.logs / "views" / "b.csv").unlink()
    assert (board.ingest()["refused"], views_by_day(board)) == ([], [12])
    make_board("overlap.views/b.csv=add").ingest()
    assert views_by_day(board) == [24]


def test_an_export_whose_user_ids_were_hashed_is_held(board):
    many = log(size=200)
    assert deliver(board, {"a": many.assign(user_id="x")}, {"b": many.assign(user_id="y")}).refused


def test_a_declared_file_replaces_the_time_that_it_covers(make_board):
    board = make_board("overlap={fix-*: replace}")
    deliver(board, {"a": ONE, "b": TWO}, {"fix-a": later(ONE, minutes=7), "fix-b": TWO[4:7:2]})
    assert views_by_day(board) == [12, 11]


def test_a_declared_correction_leaves_the_other_servers_rows(make_board):
    board = make_board("overlap={fix.csv: replace}")
    deliver(board, {"a": ONE, "b": log(seed=1)}, {"fix": MENDED})
    assert views_by_day(board) == [24]


def test_a_rolling_stream_keeps_its_early_clicks(board):
    clicks = later(LONG[:200:10], seconds=3).assign(event="click")
    stream = pd.concat([LONG.assign(event="view"), clicks]).sort_values("timestamp")
    for window in (stream[:280], stream[150:]):
        save(board, "events.csv", window)
        board.ingest()
    assert board.sql("select sum(views), sum(clicks) from job_days") == [(300, 20)]


def test_a_few_other_rows_add_to_a_rotated_log_and_are_held_over_one_that_is_gone(make_board):
    rotated, overwritten = make_board(name="rotated"), make_board(name="overwritten")
    for board in (rotated, overwritten):
        deliver(board, {"a": LONG})
    (rotated.workspace.logs / "views/a.csv").rename(rotated.workspace.logs / "views/a.1.csv")
    assert (deliver(rotated, {"a": ONE[3:9]}).refused, views_by_day(rotated)) == ([], [306])
    assert deliver(overwritten, {"a": ONE[3:9]}).refused and views_by_day(overwritten) == [300]


def test_corrected_times_beside_a_backup_of_the_old_copy_are_held(board):
    deliver(board, {"a": ONE, "a-backup": ONE})
    assert deliver(board, {"a": later(ONE, minutes=5)}).refused and views_by_day(board) == [12]


def test_a_held_file_is_reported_until_it_is_unloaded_although_its_path_goes_on(board):
    deliver(board, {"a": ONE}, {"b": MENDED})
    [message] = deliver(board, {"b": TWO}).refused
    board.command("unload", message.split()[-1].strip("`."))
    assert (board.ingest()["refused"], views_by_day(board)) == ([], [12, 12])


def test_the_rows_of_a_held_file_that_expire_are_accounted_for(make_board):
    board = make_board("event_retention_days=1")
    deliver(board, {"a": ONE}, {"b": pd.concat([MENDED, later(log(2, seed=1), seconds=1)])})
    deliver(board, {"c": TWO})
    summary = ingest(board.context)
    assert ([file.filtered for file in summary.loaded], views_by_day(board)) == ([12], [12, 24])
    assert "expired" in summary.warnings[0]


def test_unloading_a_copy_brings_back_the_rows_that_it_repeated(board):
    users = ONE.assign(user_id="ann.lee")
    deliver(board, {"a": users[:7]}, {"b": users[3:]})
    assert board.document("forget", "--user", "ann.lee")["views"] == 16
    assert holders(board, "ann.lee") == []
    board.command("unload", "views/b.csv")
    assert views_by_day(board) == [7]


def cut(draw, frame):
    """Pieces that together hold the log: by time, by server, or by time with an overlap."""
    way, count = draw.choice(["time", "server", "overlap"]), draw.randint(1, 3)
    if way == "server":
        servers = pd.Series([draw.randrange(count) for _ in frame.index], frame.index)
        return [piece for _, piece in frame.groupby(servers)]
    ends = [0, *sorted(draw.sample(range(1, len(frame)), count - 1)), len(frame)]
    back = draw.randint(5, 60) * (way == "overlap")
    return [frame[max(start - back, 0) : end] for start, end in zip(ends, ends[1:])]  # noqa: B905, RUF007


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 100))]
)
def test_however_a_log_is_cut_and_repeated_the_totals_are_true_or_a_file_is_held(board, seed):
    draw = random.Random(seed)
    shape = {"size": draw.choice([40, 300]), "seconds": draw.choice([1200, 50_000]), "jobs": 8}
    truth = pd.concat([log(day, seed=seed, **shape) for day in (1, 2)], ignore_index=True)
    truth["user_id"] = [f"u{draw.randrange(50)}" for _ in truth.index]
    truth["view_id"] = truth.index
    pieces = cut(draw, truth)
    pieces += draw.choice([[], draw.choices(pieces, k=2), cut(draw, truth)])
    draw.shuffle(pieces)
    for piece in pieces:
        left_out = draw.choice([[], ["view_id"], ["view_id", "user_id"]])
        name = f"views/{draw.getrandbits(32):x}{draw.choice(FORMATS)}"
        save(board, name, piece.drop(columns=left_out))
        if draw.random() < 0.4:
            board.ingest()
    is_held = bool(board.ingest()["refused"])
    found = Counter({(day, job): views for day, job, views, _ in board.job_days()})
    true = Counter(zip(truth.timestamp.dt.day, truth.job_id, strict=True))
    assert found <= true if is_held else found == true
    print("HELD" if is_held else "TRUE")
