"""A flood moves no published score, and a real board's users are no flood."""

import shutil

import pandas as pd
import pytest

from clicklens.ctr.simulator import PageScenario, Scenario, write_logs
from clicklens.warehouse import Warehouse, ingest
from tests.simulated_board import PlainBoard


def test_sixty_searches_in_five_minutes(tmp_path):
    logs = write_logs(Scenario(days=2, jobs=150), tmp_path / "simulated").logs
    calm = PlainBoard(logs, tmp_path / "calm").deliver(1, 2)
    assert calm.run().alerts == []
    scores = pd.read_parquet(calm.workspace.latest_scores).set_index("job_id").adjusted_ctr

    flooded = PlainBoard(logs, shutil.copytree(calm.root, tmp_path / "flooded"))
    rows = [
        f"2026-03-02T12:{search // 12:02}:{search % 12 * 5:02},{job},f{search}-{at},mal,{at},cook"
        for search in range(60)
        for at, job in enumerate(scores.index[:10], start=1)
    ]
    header = "timestamp,job_id,view_id,user_id,position,query"
    flooded.write("views-flood.csv", header, *rows)
    flooded.write("clicks-flood.csv", header, *(row for n, row in enumerate(rows) if n % 7))
    [alert] = flooded.run().alerts
    assert (alert.kind, "514 of the" in alert.message) == ("click flood", True)
    after = pd.read_parquet(flooded.workspace.latest_scores).set_index("job_id").adjusted_ctr
    pd.testing.assert_series_equal(after, scores)

    assert flooded.command("unload", "views-flood.csv")["stale"] == []
    assert flooded.command("unload", "clicks-2026-03-02.csv")["stale"] == ["2026-03-02"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("scenario", [Scenario, PageScenario])
def test_a_stable_board_loses_under_one_click_in_a_hundred(make_context, scenario, seed):
    context = make_context()
    write_logs(scenario(days=5, jobs=400, seed=seed), context.workspace.root)
    totals = ingest(context).totals
    with Warehouse.open(context).relations() as connection:
        [(users,)] = connection.execute("select count(distinct user_id) from clicks").fetchall()
    print(f"{totals.flood_clicks} of {totals.clicks} clicks, {users} users")
    assert users > 1 and totals.flood_clicks < 0.01 * totals.clicks
