import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from prefect.artifacts import Artifact as PrefectArtifact

from clicklens.errors import ClicklensError
from clicklens.flows.runtime.launch import launch

pytestmark = pytest.mark.system


@pytest.fixture
def values():
    rng = np.random.default_rng(0)
    return 1000 * (rng.normal(size=(40, 2)) @ rng.normal(size=(2, 5)) + rng.random((40, 5)))


@pytest.fixture
def file(tmp_path, values):
    frame = pd.DataFrame(values, columns=["a", "b", "c", "pc1", "=cmd()"])
    frame.insert(0, "name", [f"row {number}" for number in range(40)])
    frame.to_csv(tmp_path / "scores.csv", index=False)
    return tmp_path / "scores.csv"


def optimum(values, components):
    return np.sum(np.linalg.svd(values, compute_uv=False)[components:] ** 2)


def test_the_command_writes_tables_that_rebuild_the_file(clicklens, file, values, tmp_path):
    with file.open("a") as rows:
        rows.write("a typo,1,2,x,4,5\n")
    done = clicklens("pca", file, "--components", 3, "--method", "sgd", "--output", "out", "--json")
    result = json.loads(done.stdout)
    assert "Rejected 1 row" in done.stderr
    assert result["loss"] == pytest.approx(optimum(values - values.mean(axis=0), 3), rel=1e-3)

    components, scores, variance, loss = (
        pd.read_csv(tmp_path / "out" / f"{name}.csv")
        for name in ("components", "scores", "explained_variance", "loss")
    )
    axes = ["pc1", "pc2", "pc3"]
    rebuilt = (
        components["mean"].to_numpy() + scores[axes].to_numpy() @ components[axes].T.to_numpy()
    )
    assert np.sum((values - rebuilt) ** 2) == pytest.approx(result["loss"])
    assert list(components["column"]) == ["a", "b", "c", "pc1", "'=cmd()"]
    assert (scores["line"][0], scores["label"][0]) == (2, "row 0")
    assert variance["ratio"].sum() == pytest.approx(result["explained"])
    assert len(loss) == result["epochs"]
    assert Path(result["report"]).is_file()


def test_the_output_never_replaces_the_input(clicklens, file):
    before = file.read_bytes()
    assert "would overwrite" in clicklens("pca", file, "--output", ".", status=1).stderr
    assert file.read_bytes() == before


def test_work_is_redone_only_when_its_inputs_change(make_context, file, values):
    context = make_context()
    first = launch(context, "pca", file=file)
    written = first["report"].stat().st_mtime_ns
    assert launch(context, "pca", file=file) == first
    assert first["report"].stat().st_mtime_ns == written

    uncentred = launch(context, "pca", file=file, center=False)
    assert uncentred["loss"] == pytest.approx(optimum(values, 2), rel=1e-3)
    assert len(context.artifacts.of_kind("numbers")) == 1
    assert "![Loss by epoch](data:image/svg+xml" in PrefectArtifact.get("pca-report").data

    file.write_text("x,y\n1,2\n3,5\n4,4\n")
    assert launch(context, "pca", file=file)["rows"] == 3


def test_an_unfinished_descent_says_so(make_context, file, capfd):
    result = launch(make_context("pca.max_epochs=1"), "pca", file=file)
    assert not result["converged"]
    assert "pca.max_epochs" in capfd.readouterr().err
    assert "had not converged after 1 epoch." in result["report"].read_text()


def test_faults_name_their_cause(make_context, file):
    with pytest.raises(ClicklensError, match=r"step size 50 .* pca\.step_size"):
        launch(make_context("pca.step_size=50"), "pca", file=file, method="sgd")
    with pytest.raises(ClicklensError, match="between 1 and 5"):
        launch(make_context(), "pca", file=file, components=6)
    with pytest.raises(ClicklensError, match=r"missing\.csv is not a file"):
        launch(make_context(), "pca", file=file.with_name("missing.csv"))


def test_the_plain_algorithm_runs_exactly_and_new_rows_are_projected(
    clicklens, file, values, tmp_path
):
    new = pd.read_csv(file).head(3).iloc[:, ::-1]
    new.to_csv(tmp_path / "new.csv", index=False)
    options = "--learning-rate", 1e-5, "--epochs", 300, "--project", tmp_path / "new.csv"
    result = json.loads(
        clicklens("pca", file, "--method", "sgd", *options, "--output", "out", "--json").stdout
    )
    z, v, rates, scores, projected = (
        pd.read_csv(tmp_path / "out" / f"{name}.csv")
        for name in ("z", "v", "learning_rates", "scores", "projected")
    )
    errors = (
        values - values.mean(axis=0) - z[["z1", "z2"]].to_numpy() @ v[["v1", "v2"]].T.to_numpy()
    )
    assert (result["epochs"], result["loss"]) == (300, pytest.approx(np.sum(errors**2)))
    assert rates["learning_rate"].nunique() > 3
    assert projected["pc1"].to_numpy() == pytest.approx(scores["pc1"][:3], abs=100)
    assert "several learning rates" in Path(result["report"]).read_text()


def test_units_that_decide_the_result_are_the_verdict_and_scaling_removes_them(
    make_context, values, tmp_path
):
    file = tmp_path / "ads.csv"
    frame = pd.DataFrame(values * [1e4, 1, 1, 1, 1e-4], columns=["salary", *"bcde"])
    frame.assign(flat=0.1).to_csv(file, index=False)
    raw = launch(make_context("pca.scale=true"), "pca", file=file, scale=False)
    verdict = json.loads(raw["report"].with_name("summary.json").read_text())["verdict"][0]
    assert verdict["tone"] == "warning" and "The units of salary decide" in verdict["text"]

    scaled = launch(make_context("pca.scale=true"), "pca", file=file, project=file)
    assert (scaled["swamping"], scaled["constant"]) == ([], ["flat"])
    variance, components, scores = (
        pd.read_parquet(scaled["tables"] / f"{name}.parquet")
        for name in ("explained_variance", "components", "scores")
    )
    eigenvalues = np.linalg.eigvalsh(np.corrcoef(values.T))[::-1]
    assert variance["variance"].to_numpy() == pytest.approx(eigenvalues[:2], rel=1e-4)
    assert components["mean"].tolist() == pytest.approx([*frame.mean(), 0.1])
    assert components["scale"].tolist() == pytest.approx([*frame.std(), 1])
    pd.testing.assert_frame_equal(pd.read_parquet(scaled["projected"]), scores)


def test_sgd_keeps_a_row_with_a_gap_and_gd_rejects_it(make_context, file):
    with file.open("a") as rows:
        rows.write("a gap,1,2,,4,NA\n")
    sgd, gd = (launch(make_context(), "pca", file=file, method=method) for method in ("sgd", "gd"))
    assert (sgd["rows"], sgd["missing"], gd["rows"], gd["missing"]) == (41, 2, 40, 0)
