"""A simulated board's daily log files, and the truth beside them.

    logs/jobs-DAY.csv      the jobs posted or closed that day
    logs/views-DAY.csv     timestamp, view_id, user_id, job_id, position, query
    logs/clicks-DAY.csv    timestamp, view_id, user_id, job_id
    truth/ctr.csv          each job's true CTR on the last day
    truth/positions.csv    the chance of being seen at each position
    truth/scenario.json    the options that made all this

With pages, jobs also have a salary, views a search_id and a device, and clicks the search_id. The
chance of a click then differs from view to view: `truth/views-DAY.csv` has it, and `truth/ctr.csv`
each job's mean over the views that the engine gives it. On a day that a ranker served, views have
a variant, and `truth/arms-DAY.csv` has what each arm would have won with all of the searches.

With tastes, jobs and views have a location. With applications, `logs/applications-DAY.csv` has
those made on that day, each with the ids of its click.

Timestamps carry no offset, so each file holds exactly one day in any time zone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from pydantic import TypeAdapter, ValidationError

from clicklens.atomic import replacing, write_json
from clicklens.ctr.arrays import Floats
from clicklens.ctr.simulator.board import JOB_COLUMNS, SimulatedDay, run_board, with_true_ctr
from clicklens.ctr.simulator.browsing import SearchDay, Serve
from clicklens.ctr.simulator.pages import search_days
from clicklens.ctr.simulator.scenario import POSITIONS, PageScenario, Scenario, Stream
from clicklens.errors import ClicklensError
from clicklens.progress import Progress, no_progress

LAST_SECOND = 24 * 60 * 60 - 1
LONGEST_CLICK_DELAY = 30  # seconds
_RECORD = "truth/scenario.json"
_ANY_SCENARIO: TypeAdapter[Scenario] = TypeAdapter(Scenario | PageScenario)


@dataclass(frozen=True)
class WrittenLogs:
    logs: Path
    truth: Path
    jobs: int
    views: int
    clicks: int


def write_logs(
    scenario: Scenario,
    root: Path,
    progress: Progress = no_progress,
    texts: pa.Table | None = None,
    serve: Serve | None = None,
) -> WrittenLogs:
    """Write `logs/` and `truth/` in the workspace `root`. A board with pages may use given `texts`.

    Asking for the same board with more days adds those days, and leaves earlier files untouched.
    With `serve`, a ranker orders the pages of the added days.
    """
    logs, truth = root / "logs", root / "truth"
    _record_scenario(root, scenario)
    true_ctrs, job_count, view_count, click_count = [], 0, 0, 0
    applications: list[pa.Table] = []
    days: Iterator[SimulatedDay | SearchDay] = (
        search_days(scenario, texts) if isinstance(scenario, PageScenario) else run_board(scenario)
    )
    for done, day in enumerate(days, start=1):
        tables = {logs / "jobs": _job_changes(day)}
        if isinstance(day, SearchDay):
            shown = day.show()
            true_ctrs.append(shown.select(["job_id", "ctr"]))
            logged = logs / f"views-{day.day}.csv"
            if serve and not logged.exists():
                shown, tables[truth / "arms"] = day.show_as_served(serve(day))
            elif day.scenario.has_memory and logged.exists():
                shown = day.show(_logged_order(day, logged))
            day.remember(shown)
        else:
            shown = day.views
            true_ctrs.append(with_true_ctr(day.posted, scenario).select(["job_id", "ctr"]))
        views, clicks = _events(day.day, shown, view_count + 1, scenario)
        tables |= {logs / "views": views, logs / "clicks": clicks}
        if isinstance(day, SearchDay):
            chances = shown.select(["ctr", *["conversion"] * day.scenario.applications])
            tables[truth / "views"] = chances.add_column(0, "view_id", views["view_id"])
        if "applied" in shown.column_names:
            made = views.select(clicks.column_names).set_column(0, "timestamp", shown["applied_at"])
            applications.append(made.filter(shown["applied"]))
            is_today = pc.field("timestamp").cast(pa.date32()) == day.day
            today = pa.concat_tables(applications).filter(is_today)
            tables[logs / "applications"] = today.sort_by("timestamp")
        for stem, rows in tables.items():
            if not (path := Path(f"{stem}-{day.day}.csv")).exists():
                _write_csv(rows, path, quoted=stem.name == "jobs")
        job_count += len(day.posted)
        view_count += len(views)
        # An earlier call may have written the day in a ranker's order.
        click_count += (logs / f"clicks-{day.day}.csv").read_bytes().count(b"\n") - 1
        progress(done, scenario.days)

    by_job = pa.concat_tables(true_ctrs).group_by("job_id", use_threads=False)
    means = by_job.aggregate([("ctr", "mean")]).rename_columns({"ctr_mean": "ctr"})
    in_order = np.argsort(means["job_id"].cast(pa.int64()).to_numpy())
    _write_csv(means.take(in_order), truth / "ctr.csv")
    positions = {"position": np.arange(1, POSITIONS + 1), "seen": scenario.position_curve}
    _write_csv(pa.table(positions), truth / "positions.csv")
    return WrittenLogs(logs, truth, job_count, view_count, click_count)


def recorded_scenario(root: Path) -> Scenario | None:
    """The board that was simulated in this workspace, if one was."""
    try:
        return _ANY_SCENARIO.validate_json((root / _RECORD).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def _record_scenario(root: Path, scenario: Scenario) -> None:
    """Record the scenario, unless its logs would mix with real ones or with another board's."""
    record = root / _RECORD
    if (root / "warehouse" / "catalog.json").exists() or any(root.glob("logs/[!.]*")):
        if (earlier := recorded_scenario(root)) is None:
            raise ClicklensError(
                f"{root} already holds logs, and simulated ones would mix with them. "
                "Name an empty folder with --workspace."
            )
        if scenario.end < earlier.end or scenario.until(earlier.end) != earlier:
            raise ClicklensError(
                f"{root} already holds a simulation with other options (see {record}). "
                f"Repeat them with at least {earlier.days} days, or name an empty folder with "
                "--workspace."
            )
    write_json(record, scenario.until(scenario.end).model_dump())


def _logged_order(day: SearchDay, path: Path) -> Floats:
    """Scores that give the pages of an earlier call, which a ranker may have ordered."""
    shown, candidates = (
        pc.add(pc.shift_left(rows["search_id"].cast("int64"), 32), rows["job_id"].cast("int64"))
        for rows in (pyarrow.csv.read_csv(path), day.candidates)
    )
    return -np.asarray(pc.index_in(candidates, shown).fill_null(len(shown)), float)


def _job_changes(day: SimulatedDay | SearchDay) -> pa.Table:
    def rows(jobs: pa.Table, closed_at: date | None) -> pa.Table:
        logged = [*JOB_COLUMNS, "salary", "location"]
        return (
            jobs.select([name for name in logged if name in jobs.column_names])
            .append_column("updated_at", pa.repeat(day.day, len(jobs)))
            .append_column("closed_at", pa.repeat(pa.scalar(closed_at, pa.date32()), len(jobs)))
        )

    return pa.concat_tables([rows(day.posted, None), rows(day.closed, day.day)])


def _events(
    day: date, shown: pa.Table, first_view_id: int, scenario: Scenario
) -> tuple[pa.Table, pa.Table]:
    """The day's views and its clicks, given times and visitors."""
    random, count = scenario.random(Stream.VISITS, day), len(shown)
    midnight = np.datetime64(day, "s")
    if isinstance(scenario, PageScenario):
        seconds = (shown["timestamp"].to_numpy() - midnight).astype(np.int64)
        user_ids = shown["user_id"]
    else:
        seconds = np.sort(random.integers(LAST_SECOND, size=count, endpoint=True))
        user_ids = random.integers(1, scenario.users, size=count, endpoint=True)
    logged = ["job_id", "position", "query", "search_id", "device", "location", "variant"]
    if not scenario.positions:
        logged.remove("position")
    views = pa.table(
        {
            "timestamp": midnight + seconds,
            "view_id": np.arange(first_view_id, first_view_id + count),
            "user_id": user_ids,
        }
        | {name: shown[name] for name in logged if name in shown.column_names}
    )

    is_clicked = shown["clicked"].to_numpy()
    delays = random.integers(1, LONGEST_CLICK_DELAY, size=is_clicked.sum())
    click_times = midnight + np.minimum(seconds[is_clicked] + delays, LAST_SECOND)
    ids = [name for name in views.column_names if name.endswith("_id")]
    clicked = views.select(ids).filter(is_clicked)
    return views, clicked.add_column(0, "timestamp", [click_times]).sort_by("timestamp")


def _write_csv(rows: pa.Table, path: Path, *, quoted: bool = False) -> None:
    options = pyarrow.csv.WriteOptions(
        quoting_style="needed" if quoted else "none", quoting_header="none"
    )
    with replacing(path) as draft:
        pyarrow.csv.write_csv(rows, draft, options)
