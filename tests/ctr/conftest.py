from datetime import date

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.windows import window_of_tables
from clicklens.ctr.ad.validation.rounds import validate
from clicklens.ctr.ad.validation.splits import reshuffled_split
from clicklens.ctr.data.folds import Folds
from clicklens.ctr.features.group import TrainingJobs
from clicklens.ctr.simulator import Scenario, simulate
from clicklens.settings.loading import load_settings

EXPOSURES = pa.schema(
    {
        "day": pa.date32(),
        "job_id": pa.string(),
        "position": pa.int32(),
        "query": pa.string(),
        "views": pa.int64(),
        "clicks": pa.int64(),
    }
)


@pytest.fixture(scope="session")
def defaults():
    return load_settings()


@pytest.fixture(scope="session")
def board():
    return simulate(Scenario(days=7, jobs=1500))


@pytest.fixture(scope="session")
def board_window(board, defaults):
    return window_of_tables(board.jobs, board.exposures, defaults.filter)


@pytest.fixture(scope="session")
def one_round():
    """Split a window and validate it, as the flow's round of that number does."""

    def run(window, settings, seed=0):
        random = np.random.default_rng(seed)
        split = reshuffled_split(window, settings.cv, random, repeat=seed)
        parts = (window.take(rows) for rows in (split.train, split.valid, split.test))
        return validate(*parts, settings, random)

    return run


@pytest.fixture(scope="session")
def board_model(board_window, defaults, one_round):
    return one_round(board_window, defaults).model


@pytest.fixture
def window_of(defaults):
    """A window from rows of jobs and of exposures; a job's id is its row number."""

    def build(jobs, exposures):
        columns = dict.fromkeys(["title", "description", "industry", "state", "employer"])
        schema = pa.schema(dict.fromkeys(["job_id", *columns], pa.string()))
        jobs = [{**job, "job_id": f"{n:05}"} for n, job in enumerate(jobs)]
        rows = [{"day": date(2026, 3, 1), **row, "job_id": f"{row['job']:05}"} for row in exposures]
        tables = pa.Table.from_pylist(jobs, schema), pa.Table.from_pylist(rows, EXPOSURES)
        return window_of_tables(*tables, defaults.filter)

    return build


@pytest.fixture(scope="session")
def training_of():
    """Plain training: no positions, level or tempering, and job n in fold n modulo 5."""

    def build(window):
        jobs = np.arange(len(window))
        return TrainingJobs(window, Folds(jobs % 5), window.record.views, np.ones(len(jobs)))

    return build


@pytest.fixture(scope="session")
def plain_window(defaults):
    """A window from each job's views and clicks, and from whole columns of a jobs file."""

    def build(views, clicks, **columns):
        size = len(clicks)
        ids = [f"{n:05}" for n in range(size)]
        fields = {
            name: columns.pop(name, [None] * size) for name in ("title", "description", "employer")
        }
        extras = [
            {name: str(cells[n]) for name, cells in columns.items() if cells[n] is not None}
            for n in range(size)
        ]
        jobs = {name: pa.array(cells, pa.string()) for name, cells in fields.items()}
        jobs |= {"job_id": ids, "extras": pa.array(extras, pa.map_(pa.string(), pa.string()))}
        rows = [
            {"day": date(2026, 3, 1), "job_id": job_id, "views": int(v), "clicks": int(c)}
            for job_id, v, c in zip(ids, np.broadcast_to(views, size), clicks, strict=True)
        ]
        return window_of_tables(
            pa.table(jobs), pa.Table.from_pylist(rows, EXPOSURES), defaults.filter
        )

    return build
