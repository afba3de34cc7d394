import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from clicklens import ClicklensError, load_model
from clicklens.ctr.simulator import Scenario, write_logs

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root = tmp_path_factory.mktemp("trained")
    write_logs(Scenario(days=2, jobs=500), root)
    run = [sys.executable, "-m", "clicklens", "run", "--workspace", root, "--set", "cv.repeats=2"]
    subprocess.run(run, check=True, capture_output=True)
    return root


@pytest.fixture
def workspace(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "workspace")


@pytest.fixture
def jobs(workspace):
    return workspace / "logs" / "jobs-2026-03-01.csv"


def test_score_agrees_with_the_run_and_with_python(clicklens, workspace, jobs, tmp_path):
    done = json.loads(
        clicklens("score", jobs, "--output", "s.parquet", "--explain", "--json").stdout
    )
    scores = pd.read_parquet(tmp_path / "s.parquet")
    assert done["jobs"] == len(scores) == 500

    both = scores.merge(pd.read_parquet(workspace / "scores" / "latest.parquet"), on="job_id")
    assert len(both) > 400 and both.views_x.sum() > 0
    for column in ("ctr", "adjusted_ctr", "views", "clicks"):
        assert both[f"{column}_x"].to_numpy() == pytest.approx(both[f"{column}_y"].to_numpy())
    assert scores.adjusted_ctr.between(scores.adjusted_low, scores.adjusted_high).all()
    sums = [sum(json.loads(parts).values()) for parts in scores.contributions]
    assert sums == pytest.approx(logit(scores.ctr.to_numpy()), abs=1e-6)

    frame = pd.read_csv(jobs)
    model = load_model(workspace)
    assert model.version == done["model"]
    assert model.predict(frame[frame.columns[::-1]]) == pytest.approx(scores.ctr.to_numpy())


def test_a_new_job_keeps_its_prediction_and_its_id_stays_text(clicklens, workspace, tmp_path):
    (tmp_path / "new.csv").write_text("job_id,title\n007,Nurse\n=cmd(),Cook\n007,Driver\n")
    assert "none of these jobs has" in clicklens("score", "new.csv", "--output", "s.csv").stderr
    with (tmp_path / "s.csv").open() as file:
        rows = {row["job_id"]: row for row in csv.DictReader(file)}
    assert rows.keys() == {"007", "'=cmd()"}
    [expected] = load_model(workspace).predict(pd.DataFrame({"title": ["Driver"]}))
    assert float(rows["007"]["ctr"]) == pytest.approx(expected)
    assert float(rows["007"]["adjusted_ctr"]) == pytest.approx(expected)


def test_real_postings_get_finite_scores(clicklens, workspace, shared_data, tmp_path):
    headers = {"title": "Business Title", "employer": "Agency", "industry": "Job Category"}
    mapped = [f"--set=columns.{field}={header}" for field, header in headers.items()]
    clicklens("score", shared_data / "nyc-jobs" / "nyc-jobs.csv.gz", "--output", "s.csv", *mapped)
    scores = pd.read_csv(tmp_path / "s.csv")
    assert len(scores) == 1691
    assert np.isfinite(logit(scores.ctr)).all() and scores.ctr.nunique() > 1000


def test_a_damaged_model_never_scores(clicklens, workspace, jobs, tmp_path):
    [weights] = workspace.glob("artifacts/model/*/model.npz")
    weights.write_bytes(weights.read_bytes()[:-1] + b"!")
    assert "damaged" in clicklens("score", jobs, "--output", "s.csv", status=1).stderr
    assert not (tmp_path / "s.csv").exists()
    with pytest.raises(ClicklensError, match="damaged"):
        load_model(workspace)


def test_mistakes_are_explained(clicklens, tmp_path):
    (tmp_path / "j.csv").write_text("job_id,title\n1,Cook\n")
    assert "clicklens run" in clicklens("score", "j.csv", "--output", "s.csv", status=1).stderr
    assert "overwrite" in clicklens("score", "j.csv", "--output", "j.csv", status=2).stderr
    assert ".parquet" in clicklens("score", "j.csv", "--output", "s.xls", status=2).stderr
