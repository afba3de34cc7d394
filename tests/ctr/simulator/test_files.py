import pandas as pd
import pytest

from clicklens.ctr.simulator import Scenario, simulate, write_logs
from clicklens.errors import ClicklensError

SMALL = Scenario(days=3, jobs=100)


def read(folder, kind):
    paths = sorted(folder.glob(f"{kind}*.csv"))
    return pd.concat([pd.read_csv(path, dtype={"job_id": str}) for path in paths])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_files_hold_the_events_of_the_tables(tmp_path):
    written, board = write_logs(SMALL, tmp_path), simulate(SMALL)
    views, clicks = read(written.logs, "views"), read(written.logs, "clicks")
    views["clicked"] = views.view_id.isin(clicks.view_id)
    keys = ["job_id", "position", "query"]
    counted = views.groupby(keys).clicked.agg(views="size", clicks="sum")
    expected = board.exposures.to_pandas().groupby(keys)[["views", "clicks"]].sum()
    assert counted.reset_index().values.tolist() == expected.reset_index().values.tolist()
    assert (written.views, written.clicks) == (views.view_id.nunique(), len(clicks))
    assert list(read(written.truth, "ctr").ctr) == pytest.approx(board.jobs["ctr"].to_pylist())

    pairs = clicks.merge(views, on=["view_id", "job_id", "user_id"], suffixes=("", "_of_view"))
    assert len(pairs) == len(clicks) > 0
    assert (pairs.timestamp >= pairs.timestamp_of_view).all()

    latest = read(written.logs, "jobs").drop_duplicates("job_id", keep="last")
    active = board.jobs.filter(board.jobs["is_active"])["job_id"].to_pylist()
    assert set(latest[latest.closed_at.isna()].job_id) == set(active)
    assert "ctr" not in latest


def test_a_day_does_not_depend_on_later_days(tmp_path):
    short = write_logs(Scenario(days=2, jobs=100, drift=0.1), tmp_path / "short")
    long = write_logs(Scenario(days=4, jobs=100, drift=0.1), tmp_path / "long")
    assert contents(short.logs).items() < contents(long.logs).items()


def test_more_days_leave_the_earlier_files_untouched(tmp_path):
    logs = write_logs(SMALL, tmp_path).logs
    times = {path: path.stat().st_mtime_ns for path in logs.iterdir()}
    write_logs(Scenario(days=4, jobs=100, broken_days=["2026-03-04"]), tmp_path)
    assert {path: path.stat().st_mtime_ns for path in times} == times
    assert len(contents(logs)) == 12


@pytest.mark.parametrize("change", [{"seed": 1}, {"days": 2}, {"broken_days": (SMALL.start,)}])
def test_another_board_is_refused(tmp_path, change):
    written = write_logs(SMALL, tmp_path)
    before = contents(written.logs), contents(written.truth)
    with pytest.raises(ClicklensError, match="other options"):
        write_logs(SMALL.model_copy(update=change), tmp_path)
    assert (contents(written.logs), contents(written.truth)) == before


@pytest.mark.parametrize("name", ["logs/views.csv", "warehouse/catalog.json"])
def test_a_workspace_with_real_logs_is_refused(tmp_path, name):
    (tmp_path / name).parent.mkdir()
    (tmp_path / name).touch()
    with pytest.raises(ClicklensError, match="would mix"):
        write_logs(SMALL, tmp_path)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [tmp_path / name]
