"""Kill ingest and training at many points. Each rerun must equal the clean run."""

import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

from clicklens.ctr.simulator import Scenario, write_logs
from clicklens.lifecycle.stored import load_ad_model
from clicklens.lifecycle.upkeep.verification import verify
from clicklens.warehouse import Warehouse, ingest
from tests.store import mortal

pytestmark = pytest.mark.system

POINTS = 20
STAGES = {"first ingest": "ingest", "later ingest": "ingest", "training": "train"}
QUICK = {("later ingest", 7), ("later ingest", 16), ("training", 12)}


def run_mortal(root, stage, point):
    command = [sys.executable, mortal.__file__, str(root), STAGES[stage], str(point)]
    return subprocess.run(command, capture_output=True, text=True, timeout=900)


def contents(context):
    with Warehouse.open(context).relations() as connection:
        relations = ("jobs", "job_days", "views", "clicks", "rejects")
        return [connection.execute(f"from {name} order by all").fetchall() for name in relations]


def finish(root):
    """Run everything to its end, and return all that a user could tell two runs apart by."""
    context = mortal.context_of(root)
    with context.workspace.lock():
        ingest(context)
        model, scores = mortal.train(context)
    with duckdb.connect(context.workspace.analyst_database, read_only=True) as analyst:
        published = analyst.execute("from job_days order by all").fetchall()
    return {
        "contents": contents(context),
        "published": published,
        "version": model.version,
        "weights": load_ad_model(model).coef.tolist(),
        "scores": pq.read_table(scores.file("scores.parquet")).to_pylist(),
    }


@dataclass
class Trials:
    """A workspace as it stands before each stage, and what a clean run makes of them."""

    starts: dict[str, Path]
    clean: dict
    points: dict[str, int]

    def fatal_point(self, stage, number, scratch):
        """The stage's points are spread evenly over its file operations, odd and even in turn."""
        if stage not in self.points:
            copy = shutil.copytree(self.starts[stage], scratch)
            self.points[stage] = int(run_mortal(copy, stage, 0).stdout)
        # Threads race to make folders, so a run may have a few operations less than this one had.
        spacing = (self.points[stage] - 6) / POINTS
        assert spacing >= 2, "too few operations to tell the points apart"
        point = int(spacing * number)
        return point - (point + number) % 2


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    first, later, training, clean = (
        tmp_path_factory.mktemp("start") / "workspace" for _ in range(4)
    )
    logs = write_logs(Scenario(days=4, jobs=200, turnover=0.2), first).logs
    shutil.copytree(first, later)
    # The later ingest brings two days, and the rest of a log that was loaded half written.
    for path in (later / "logs").glob("*-0[34].csv"):
        path.unlink()
    cut = later / "logs" / "views-2026-03-02.csv"
    cut.write_bytes(cut.read_bytes()[:50_000])
    ingest(mortal.context_of(later))
    shutil.copytree(logs, later / "logs", dirs_exist_ok=True)
    ingest(mortal.context_of(shutil.copytree(first, training)))
    starts = dict(zip(STAGES, (first, later, training), strict=True))
    return Trials(starts, finish(shutil.copytree(first, clean)), {})


@pytest.mark.parametrize(
    ("stage", "number"),
    [
        pytest.param(stage, number, marks=() if (stage, number) in QUICK else pytest.mark.slow)
        for stage in STAGES
        for number in range(1, POINTS + 1)
    ],
)
def test_a_killed_run_leaves_the_old_state_or_the_new_and_a_rerun_equals_a_clean_one(
    trials, tmp_path, stage, number
):
    root = shutil.copytree(trials.starts[stage], tmp_path / "workspace")
    context = mortal.context_of(root)
    old = contents(context)
    killed = run_mortal(root, stage, trials.fatal_point(stage, number, tmp_path / "count"))
    assert -killed.returncode in (signal.SIGKILL, signal.SIGXFSZ), killed.stderr
    assert contents(context) in (old, trials.clean["contents"])
    assert verify(context).damage == []
    assert finish(root) == trials.clean
