import csv
import json

import pandas as pd
import pytest

from clicklens import load_ranker
from clicklens.ctr.simulator import Scenario, write_logs
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.publishing.commit import commit
from clicklens.lifecycle.publishing.publication import make_publication
from clicklens.lifecycle.publishing.rankers import ModelAndWindow
from clicklens.lifecycle.state.decisions import Decision
from clicklens.lifecycle.state.record import State
from clicklens.tasks.ctr.prepare import prepare_window
from clicklens.tasks.ctr.train import train_candidate
from clicklens.warehouse import ingest

pytestmark = pytest.mark.system

SCENARIO = Scenario(days=2, jobs=400, turnover=0.3)


def window_of(context):
    ingest(context)
    return prepare_window(context, WindowBounds(SCENARIO.end, context.settings.window_days))


def score(context, model, window):
    bounds = WindowBounds(SCENARIO.end, context.settings.window_days)
    published = make_publication(context, ModelAndWindow(model, window.features, bounds))
    promotion = Decision(action="promoted", model=model.version, day=published.day)
    commit(context, State(decisions=[promotion], published=published))


def post_job(context, title, bid):
    with (context.workspace.logs / "jobs-extra.csv").open("w") as file:
        csv.writer(file).writerows([["job_id", "title", "bid"], ["extra", title, bid]])


@pytest.fixture
def trained(make_context):
    context = make_context("cv.repeats=1")
    write_logs(SCENARIO, context.workspace.root)
    post_job(context, "[bold]Astronaut\x1b[2J", 2)
    window = window_of(context)
    model = train_candidate(context, window).model
    score(context, model, window)
    return context, model


def test_rank_lists_the_open_matches_by_their_published_scores(trained, clicklens):
    workspace = trained[0].workspace
    files = sorted(workspace.logs.glob("jobs-2*"))
    jobs = pd.concat(pd.read_csv(path, dtype={"job_id": str}) for path in files)
    jobs = jobs.drop_duplicates("job_id", keep="last").set_index("job_id")
    managers = jobs[jobs.title.str.contains("manager", case=False)]
    assert managers.closed_at.notna().any()

    result = json.loads(clicklens("rank", "Manager", "--top", 500, "--json").stdout)
    ads = pd.DataFrame(result["ads"]).set_index("job_id")
    assert set(ads.index) == set(managers[managers.closed_at.isna()].index)
    scores = pd.read_parquet(workspace.latest_scores).set_index("job_id")
    assert list(ads.adjusted_ctr) == list(scores.adjusted_ctr[ads.index])
    assert list(ads.bid) == list(jobs.bid[ads.index])
    assert ads.score.is_monotonic_decreasing

    shown = clicklens("rank", "astronaut", "zzz").stdout
    assert "No active job has every word" in shown
    assert r"[bold]Astronaut\x1b[2J" in shown
    assert "No active job matches" in clicklens("rank", "zzz").stdout


def test_rank_follows_what_is_published(trained):
    context, model = trained
    for bid in (5, 2):
        post_job(context, "[bold]Astronaut\x1b[2J", bid)
        score(context, model, window_of(context))
        assert list(load_ranker(context.workspace.root).rank("astronaut").bid) == [bid]

    context.workspace.latest_scores.write_bytes(b"edited")
    assert load_ranker(context.workspace.root).version == model.version


def test_rank_before_any_run(clicklens, tmp_path):
    assert "clicklens run" in clicklens("rank", "nurse", status=1).stderr
    assert "no words" in clicklens("rank", "", status=2).stderr
    assert not (tmp_path / "workspace").exists()
