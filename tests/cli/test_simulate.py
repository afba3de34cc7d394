import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.system


def test_simulate_writes_logs_and_says_where(clicklens):
    options = ["--days", 2, "--jobs", 50, "--start", "2025-12-31", "--no-positions"]
    result = json.loads(clicklens("simulate", *options, "--set", "seed=3", "--json").stdout)
    header, *rows = Path(result["logs"], "views-2026-01-01.csv").read_text().splitlines()
    assert header == "timestamp,view_id,user_id,job_id,query"
    assert 0 < len(rows) < result["views"]
    assert json.loads(Path(result["truth"], "scenario.json").read_text())["seed"] == 3


@pytest.mark.parametrize(
    ("option", "value"),
    [("--mean-views", 0), ("--broken-day", "2020-01-01"), ("--tastes", "--no-pages")],
)
def test_a_wrong_option_is_named(clicklens, option, value):
    assert option in clicklens("simulate", option, value, status=2).stderr


def test_a_board_with_pages_needs_no_settings_and_keeps_its_kind(clicklens):
    options = "simulate", "--jobs", 30
    clicklens(*options, "--pages", "--tastes", "--applications", "--days", 1)
    logs = Path(json.loads(clicklens(*options, "--days", 2, "--json").stdout)["logs"])
    assert (logs / "applications-2026-03-02.csv").exists()
    assert (logs / "views-2026-03-02.csv").read_text().split()[0].endswith("device,location")
    assert not (logs.parent / "clicklens.yaml").exists()
