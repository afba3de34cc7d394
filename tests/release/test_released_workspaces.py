"""Workspaces written by releases. Never write one again: add another for a new format.

Each zip holds a workspace after `clicklens run` on data/sample/logs, less Prefect's history and
the disposable warehouse.duckdb. Beside it are new-jobs.csv and the scores.csv that it then gave.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from clicklens import load_model


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem)
def released(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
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
