"""What `score` adds to the scorer: drafts, and the window of each job's record."""

import shutil

import pandas as pd
import pytest
from typer.testing import CliRunner

from clicklens import load_model
from clicklens.cli.app import app
from clicklens.lifecycle.state.storage import read_state

pytestmark = pytest.mark.system


@pytest.fixture
def score(board, tmp_path):
    def score(frame, *options):
        frame.to_csv(tmp_path / "ads.csv", index=False)
        board.command("score", tmp_path / "ads.csv", "--output", tmp_path / "s.parquet", *options)
        return pd.read_parquet(tmp_path / "s.parquet")

    return score


def test_drafts_need_no_id_and_keep_their_order(board, jobs, score):
    drafts = jobs.drop(columns="job_id").iloc[[0, 1, 0, 2]]
    scores = score(drafts, "--explain")
    assert list(scores.title) == list(drafts.title) and scores.job_id.isna().all()
    assert list(scores.ctr) == pytest.approx(load_model(board.root).predict(drafts), rel=1e-12)
    assert list(scores.adjusted_ctr) == pytest.approx(list(scores.ctr))
    mixed = score(drafts.assign(job_id=["", jobs.job_id[1], "", ""]))
    assert list(mixed.views > 0) == [False, True, False, False]


def test_a_chosen_window_counts_even_if_it_is_the_default(board, jobs, score, tmp_path):
    whole = score(jobs).views.sum()
    board.workspace.settings_file.write_text(board.SETTINGS.replace("window_days: 7", ""))
    board.run("window_days=1")
    last_day = pd.read_parquet(board.workspace.latest_scores).views.sum()
    assert score(jobs).views.sum() == last_day < whole

    (tmp_path / "long.yaml").write_text("window_days: 28")
    for chosen in (["--set", "window_days=28"], ["--config", tmp_path / "long.yaml"]):
        assert score(jobs, *chosen).views.sum() == whole
    board.workspace.settings_file.write_text("window_days: 28")
    assert score(jobs).views.sum() == whole


def test_a_copy_of_the_ranker_gives_the_same_scores(board, jobs, score, tmp_path):
    in_workspace = score(jobs)
    ranker = board.workspace.artifacts / "ranker" / read_state(board.workspace).published.ranker
    board.root = shutil.copytree(ranker, tmp_path / "copy")
    pd.testing.assert_frame_equal(score(jobs), in_workspace, rtol=1e-12)


def test_a_setting_that_only_training_reads_is_not_ignored_in_silence(trained):
    arguments = ["rank", "cook", "--workspace", str(trained.root), "--set", "window_days=3"]
    assert "window_days changes nothing here" in CliRunner().invoke(app, arguments).stderr
