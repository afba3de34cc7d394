"""Workspaces written by releases. Never write one again: add another for a new format.

Each zip holds a workspace after `clicklens run`, less Prefect's history and the disposable
warehouse.duckdb. Formats 1 and 2 ran on data/sample/logs, and format 3 on a small simulated board
with users and applications. Beside it are new-jobs.csv and the scores.csv that it then gave.
NAME-rank.json is what that release printed for `clicklens rank nurse --json`.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from clicklens import load_model, load_ranker
from clicklens.context import Context
from clicklens.settings.overrides import Overrides
from clicklens.store.workspace import Workspace
from tests.board import Board


def documents(clicklens):
    """The command, giving what it printed under --json."""
    return lambda *arguments: json.loads(clicklens(*arguments, "--json").stdout)


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem)
def released(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    shutil.copy(request.param.with_name(f"{request.param.stem}-rank.json"), tmp_path / "rank.json")
    return tmp_path


def test_it_reproduces_its_scores(released, clicklens):
    clicklens("score", "new-jobs.csv", "--output", "again.csv")
    then, now = (pd.read_csv(released / name) for name in ("scores.csv", "again.csv"))
    assert then.ctr.nunique() > 1 and then.views.sum() > 0
    pd.testing.assert_frame_equal(now[then.columns], then, rtol=1e-6)
    predicted = load_model(released / "workspace").predict(pd.read_csv(released / "new-jobs.csv"))
    assert predicted == pytest.approx(then.ctr.to_numpy(), rel=1e-6)


def test_it_opens_whole(released, clicklens):
    clicklens("artifacts", "verify")
    published = pd.read_parquet(released / "workspace" / "scores" / "latest.parquet")
    assert published.model[0] in clicklens("status").stdout
    totals = "select sum(views) as views, sum(clicks) as clicks from job_days"
    [row] = json.loads(clicklens("sql", totals, "--json").stdout)
    assert row == {"views": published.views.sum(), "clicks": published.clicks.sum()}
    files = json.loads(clicklens("ingest", "--json").stdout)["files"]
    assert {file["status"] for file in files} == {"unchanged"}


def test_it_can_be_refreshed(released):
    board = Board(Context.load(Workspace(released / "workspace"), Overrides()))
    before = set(load_ranker(board.workspace.root).rank("nurse").job_id)
    board.drop("jobs-2026-03-20.csv", "new,Night Nurse")
    assert board.document("refresh")["new"] == 1
    assert set(load_ranker(board.workspace.root).rank("nurse").job_id) == {*before, "new"}


def test_it_ranks_as_it_did(released, clicklens):
    then = json.loads((released / "rank.json").read_text())
    now = documents(clicklens)("rank", "nurse")
    ads_then, ads_now = pd.DataFrame(then.pop("ads")), pd.DataFrame(now.pop("ads"))
    assert {key: now[key] for key in then} == then
    pd.testing.assert_frame_equal(ads_now[ads_then.columns], ads_then, rtol=1e-6)


@pytest.mark.parametrize("released", [Path(__file__).with_name("format-3.zip")], indirect=True)
def test_it_ranks_for_a_user_as_it_did(released, clicklens):
    then, impersonal = (
        pd.DataFrame(json.loads((released / name).read_text())["ads"])
        for name in ("personal-rank.json", "rank.json")
    )
    now = pd.DataFrame(documents(clicklens)("rank", "nurse", "--user", "90")["ads"])
    pd.testing.assert_frame_equal(now[then.columns], then, rtol=1e-5)
    assert set(then.click_chance) != set(impersonal.click_chance)


@pytest.mark.parametrize("released", [Path(__file__).with_name("format-2.zip")], indirect=True)
def test_its_made_up_bids_are_gone_before_the_next_run_and_a_copy_still_ranks(released):
    workspace, [copy] = released / "workspace", (released / "workspace/artifacts/ranker").iterdir()
    ids = [f"J{number:03}" for number in range(1, 71)]
    now, then = (load_ranker(one).rank("nurse", ["unknown", *ids]) for one in (workspace, copy))
    now, then = (ads.set_index("job_id").sort_index() for ads in (now, then))
    assert now.bid["unknown"] == 0 < then.bid["unknown"]
    pd.testing.assert_series_equal(now.click_chance, then.click_chance, rtol=1e-6)


@pytest.mark.parametrize("released", [Path(__file__).with_name("format-1.zip")], indirect=True)
@pytest.mark.system
def test_its_life_goes_on(released, clicklens):
    """A new day is run, rolled back and backfilled. One test, as each flow takes seconds."""
    command, workspace = documents(clicklens), released / "workspace"
    latest = workspace / "scores" / "latest.parquet"
    first_scores = pd.read_parquet(latest).set_index("job_id")
    first_model = first_scores.model.iloc[0]
    [first_report] = (workspace / "artifacts" / "report").iterdir()
    counts = (workspace / "logs" / "counts-2026-03-13.csv").read_text()
    (workspace / "logs" / "counts-2026-03-15.csv").write_text(counts.replace("03-13", "03-15"))
    (workspace / "clicklens.yaml").write_text("cv: {repeats: 2}")

    run = command("run")
    assert (run["day"], run["promoted"]) == ("2026-03-15", True)
    assert run["model"] != first_model
    assert run["funnel"]["views"] > first_scores.views.sum()
    assert run["model"] in Path(run["report"]).read_text()
    index = (workspace / "index.html").read_text()
    assert first_report.name in index and Path(run["report"]).parent.name in index

    assert command("models", "rollback")["live_model"] == first_model
    scores = pd.read_parquet(latest).set_index("job_id")
    assert set(scores.model) == {first_model}
    pd.testing.assert_series_equal(scores.ctr, first_scores.ctr, rtol=1e-6)
    ads = pd.DataFrame(command("rank", "nurse")["ads"]).set_index("job_id")
    assert len(ads) == 10
    assert list(ads.adjusted_ctr) == pytest.approx(list(scores.adjusted_ctr[ads.index]))

    backfill = command("backfill", "--start", "2026-03-13", "--end", "2026-03-15")
    assert [day["outcome"] for day in backfill["days"]] == ["trained"] * 3
    assert backfill["days"][-1]["model"] == run["model"]
    assert backfill["live_model"] == first_model  # a rollback holds until it is released
    assert command("artifacts", "verify")["damage"] == []
