"""A simulated board's daily log files, and the truth beside them.

    logs/jobs-DAY.csv      the jobs posted or closed that day
    logs/views-DAY.csv     timestamp, view_id, user_id, job_id, position, query
    logs/clicks-DAY.csv    timestamp, view_id, user_id, job_id
    truth/ctr.csv          each job's true CTR on the last day
    truth/positions.csv    the chance of being seen at each position
    truth/scenario.json    the options that made all this

Timestamps carry no offset, so each file holds exactly one day in any time zone.
"""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from pydantic import ValidationError

from clicklens.atomic import replacing, write_json
from clicklens.ctr.simulator.board import JOB_COLUMNS, SimulatedDay, run_board, with_true_ctr
from clicklens.ctr.simulator.scenario import Scenario, Stream
from clicklens.errors import ClicklensError
from clicklens.progress import Progress, no_progress

LAST_SECOND = 24 * 60 * 60 - 1
LONGEST_CLICK_DELAY = 30  # seconds
VIEWS_PER_USER = 8


@dataclass(frozen=True)
class WrittenLogs:
    logs: Path
    truth: Path
    jobs: int
    views: int
    clicks: int


def write_logs(scenario: Scenario, root: Path, progress: Progress = no_progress) -> WrittenLogs:
    """Write `logs/` and `truth/` in the workspace `root`.

    Asking for the same board with more days adds those days, and leaves earlier files untouched.
    """
    logs, truth = root / "logs", root / "truth"
    _claim(root, truth / "scenario.json", scenario)
    true_ctrs, view_count, click_count = [], 0, 0
    for done, day in enumerate(run_board(scenario), start=1):
        views, clicks = _events(day, view_count + 1, scenario)
        for kind, rows in {"jobs": _job_changes(day), "views": views, "clicks": clicks}.items():
            path = logs / f"{kind}-{day.day}.csv"
            if not path.exists():
                _write_csv(rows, path, quoted=kind == "jobs")
        true_ctrs.append(with_true_ctr(day.posted, scenario).select(["job_id", "ctr"]))
        view_count, click_count = view_count + len(views), click_count + len(clicks)
        progress(done, scenario.days)

    jobs, curve = pa.concat_tables(true_ctrs), scenario.position_curve
    _write_csv(jobs, truth / "ctr.csv")
    positions = pa.table({"position": np.arange(1, len(curve) + 1), "seen": curve})
    _write_csv(positions, truth / "positions.csv")
    return WrittenLogs(logs, truth, len(jobs), view_count, click_count)


def _claim(root: Path, record: Path, scenario: Scenario) -> None:
    """Record the scenario, unless its logs would mix with real ones or with another board's."""
    if (root / "warehouse" / "catalog.json").exists() or any(root.glob("logs/[!.]*")):
        try:
            earlier = Scenario.model_validate_json(record.read_bytes())
        except (FileNotFoundError, ValidationError):
            raise ClicklensError(
                f"{root} already holds logs, and simulated ones would mix with them. "
                "Name an empty folder with --workspace."
            ) from None
        if scenario.end < earlier.end or scenario.until(earlier.end) != earlier:
            raise ClicklensError(
                f"{root} already holds a simulation with other options (see {record}). "
                f"Repeat them with at least {earlier.days} days, or name an empty folder with "
                "--workspace."
            )
    write_json(record, scenario.until(scenario.end).model_dump())


def _job_changes(day: SimulatedDay) -> pa.Table:
    def rows(jobs: pa.Table, closed_at: date | None) -> pa.Table:
        return (
            jobs.select(JOB_COLUMNS)
            .append_column("updated_at", pa.repeat(day.day, len(jobs)))
            .append_column("closed_at", pa.repeat(pa.scalar(closed_at, pa.date32()), len(jobs)))
        )

    return pa.concat_tables([rows(day.posted, None), rows(day.closed, day.day)])


def _events(day: SimulatedDay, first_view_id: int, scenario: Scenario) -> tuple[pa.Table, pa.Table]:
    """The day's views and its clicks, given times and visitors."""
    random, count = scenario.random(Stream.VISITS, day.day), len(day.views)
    midnight = np.datetime64(day.day, "s")
    seconds = np.sort(random.integers(LAST_SECOND, size=count, endpoint=True))
    users = max(1, round(scenario.jobs * scenario.mean_views / VIEWS_PER_USER))
    logged = ["job_id", "position", "query"] if scenario.positions else ["job_id", "query"]
    views = pa.table(
        {
            "timestamp": midnight + seconds,
            "view_id": np.arange(first_view_id, first_view_id + count),
            "user_id": random.integers(1, users, size=count, endpoint=True),
        }
        | {name: day.views[name] for name in logged}
    )

    is_clicked = day.views["clicked"].to_numpy()
    delays = random.integers(1, LONGEST_CLICK_DELAY, size=is_clicked.sum())
    click_times = midnight + np.minimum(seconds[is_clicked] + delays, LAST_SECOND)
    clicked = views.select(["view_id", "user_id", "job_id"]).filter(is_clicked)
    return views, clicked.add_column(0, "timestamp", [click_times]).sort_by("timestamp")


def _write_csv(rows: pa.Table, path: Path, *, quoted: bool = False) -> None:
    options = pyarrow.csv.WriteOptions(
        quoting_style="needed" if quoted else "none", quoting_header="none"
    )
    with replacing(path) as draft:
        pyarrow.csv.write_csv(rows, draft, options)
