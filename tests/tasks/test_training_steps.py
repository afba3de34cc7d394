"""The steps from warehouse to scores, on a real workspace."""

import shutil
from datetime import timedelta

import numpy as np
import pyarrow.parquet as pq
import pytest

from clicklens.ctr.simulator import Scenario, write_logs
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.stored import load_ad_model, load_window, score_jobs
from clicklens.tasks.ctr.prepare import prepare_window
from clicklens.tasks.ctr.train import run_round, train_candidate
from clicklens.warehouse import ingest

pytestmark = pytest.mark.system

SCENARIO = Scenario(days=5, jobs=300, turnover=0.2)


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    return write_logs(SCENARIO, tmp_path_factory.mktemp("board")).logs


@pytest.fixture
def train(make_context, logs):
    def run(*assignments, name="workspace", day=SCENARIO.end, source=logs):
        context = make_context("cv.repeats=1", *assignments, name=name)
        ingest(context, source)
        window = prepare_window(context, WindowBounds(day, context.settings.window_days))
        model = train_candidate(context, window).model
        return (
            context,
            window,
            model,
            score_jobs(context, model, window.features, window.bounds.day),
        )

    return run


def manifests(context):
    return {p: p.stat().st_mtime_ns for p in context.workspace.artifacts.glob("*/*/manifest.json")}


def test_equal_work_is_skipped_and_a_change_redoes_only_what_follows(train):
    first = manifests(train()[0])
    assert manifests(train()[0]) == first
    later = manifests(train("training.sigma=0.2")[0])
    assert first.items() <= later.items()
    assert {path.parts[-3] for path in later.keys() - first.keys()} == {
        "round",
        "cv",
        "ad-fit",
        "search",
        "model",
        "scores",
    }


def test_weights_depend_on_the_seed_but_not_on_the_workspaces_past(train):
    train(day=SCENARIO.start + timedelta(2))
    _, _, with_past, _ = train()
    _, _, fresh, _ = train(name="fresh")
    _, _, reseeded, _ = train("seed=1", name="fresh")
    assert with_past.version == fresh.version
    weights = [load_ad_model(model).coef for model in (with_past, fresh, reseeded)]
    assert np.array_equal(weights[0], weights[1])
    assert not np.array_equal(weights[0], weights[2])


def test_each_text_is_tokenised_once(train):
    train(day=SCENARIO.start + timedelta(2))
    context, window, _, _ = train()
    batches = [
        np.load(batch.file("ids.npz"))["ids"] for batch in context.artifacts.of_kind("tokens")
    ]
    assert len(batches) == 2
    ids = np.concatenate(batches)
    assert len(ids) == len(set(ids)) >= len(load_window(context, window.features))


@pytest.mark.slow
def test_lost_tokens_are_made_again(train):
    context, _, _, _ = train(day=SCENARIO.start + timedelta(2))
    [batch] = context.artifacts.of_kind("tokens")
    (batch.path / "texts.npz").write_bytes(b"damaged")
    mended, fresh = (train(name=name)[3] for name in ("workspace", "fresh"))
    assert pq.read_table(mended.file("scores.parquet")) == pq.read_table(
        fresh.file("scores.parquet")
    )


def test_a_forward_round_learns_from_nothing_after_its_origin(train, logs, tmp_path):
    """Its training jobs are those of a run on the origin day, with their record up to then."""
    context, window, _, _ = train("cv.split=time")
    forward = load_ad_model(run_round(context, window, 0))
    origin = SCENARIO.end - timedelta(2)
    later = [f"*{origin + timedelta(days)}*" for days in (1, 2)]
    past = shutil.copytree(logs, tmp_path / "past", ignore=shutil.ignore_patterns(*later))
    then = load_ad_model(train(name="then", day=origin, source=past)[2])
    assert forward.trained_on == then.trained_on
    assert forward.overall_rate == then.overall_rate
