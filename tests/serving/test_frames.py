"""`predict(frame)` equals `score` on the file that the frame was read from, or says why not."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.csv
import pytest

from clicklens import ClicklensError, load_model
from clicklens.serving.files import score_file


def read_csv(path):
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


@pytest.fixture(scope="module")
def model(trained):
    return load_model(trained.root)


@pytest.fixture(scope="module")
def file(jobs, tmp_path_factory):
    path = tmp_path_factory.mktemp("file") / "jobs.csv"
    jobs[:60].to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def scored(trained, file):
    scores = score_file(trained.context(), file, None, pytest.fail, with_reasons=False).scores
    return pytest.approx(scores["ctr"].to_numpy(), rel=0, abs=1e-12)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "read",
    [
        read_csv,
        lambda path: read_csv(path).convert_dtypes(),
        lambda path: read_csv(path).astype({"remote": int, "grade": "float32", "zip": "category"}),
        lambda path: read_csv(path).astype({"job_id": float}).iloc[:, ::-1],
        lambda path: read_csv(path).set_index(["job_id", "title", "state"]),
        lambda path: pd.concat({"ads": read_csv(path)}, axis=1),
        lambda path: read_csv(path).rename(columns={"title": "Job Title", "zip": "ZIP"}),
        lambda path: read_csv(path).assign(
            band=pd.Interval(0, 1), month=pd.Period("2026-03"), posted_at="01/02/2026", bid="?"
        ),
        lambda path: read_csv(path).to_dict("records"),
        pl.read_csv,
        pyarrow.csv.read_csv,
    ],
    ids=[
        *("numbers", "nullable", "other types", "reversed", "index levels", "column levels"),
        *("other headers", "unused columns", "dicts", "polars", "Arrow"),
    ],
)
def test_a_frame_scores_as_its_file(model, file, scored, read):
    assert model.predict(read(file)) == scored


@pytest.mark.filterwarnings("ignore:level has gaps")
@pytest.mark.parametrize("column", ["zip", "grade", "fee", "remote", "level", "description"])
def test_a_column_under_another_header_is_missed_aloud(model, file, scored, column):
    with pytest.warns(UserWarning, match=f"trained with {column}") as caught:
        assert model.predict(read_csv(file).rename(columns={column: "details"})) != scored
    assert caught[0].filename == __file__


@pytest.mark.filterwarnings("error")
def test_values_that_are_mostly_unknown_draw_a_warning(model, file):
    frame = read_csv(file)
    model.predict(frame.assign(state=["Atlantis"] * 20 + [*frame.state[20:]], employer="New Ltd"))
    with pytest.warns(UserWarning, match=r"The state of 60 of these 60 jobs is unknown.*\.'"):
        model.predict(frame.assign(state=frame.state + "."))


def test_a_category_that_pandas_took_for_a_gap_draws_a_warning(model, file):
    with pytest.warns(UserWarning, match="level.*'None'.*keep_default_na"):
        model.predict(pd.read_csv(file))


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (pd.DataFrame([["Cook", "Chef"]], columns=["title", "title"]), "two columns"),
        (pd.read_csv(io.StringIO("title,title\nCook,Chef")), "two columns"),
        (pd.DataFrame({"name": ["Cook"]}), "no column for title.*'name'"),
        (pd.DataFrame({"title": ["Cook"], "job_id": [2.0**60]}), r"jobs\[0\].job_id has lost"),
        (pd.DataFrame({"title": ["Cook"], "employer": [{"name": "A"}]}), "employer is an object"),
        (pd.Series(["Cook"], name="title"), "not Series"),
        (["Cook"], "list of dicts"),
    ],
)
def test_a_bad_frame_is_an_error(model, frame, cause):
    with pytest.raises(ClicklensError, match=cause):
        model.predict(frame)


def test_no_rows_give_no_scores(model, file):
    assert model.predict(read_csv(file)[:0]).shape == model.predict([]).shape == (0,)


def test_predicting_opens_no_database(model, file, monkeypatch):
    monkeypatch.setattr("duckdb.connect", lambda *_, **__: pytest.fail("It opened DuckDB."))
    assert np.isfinite(model.predict(read_csv(file))).all()
