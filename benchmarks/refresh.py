"""`refresh` beside `run`, as whole commands, and what it does to the disk and to a search.

    python -m benchmarks.refresh [--scale 1] [--hours 3]

The board is run on one day. Each hour of the next day then brings 1,000 changed ads, and the views
and clicks of the same hour of the first day. The first hour also brings a click on a view of the
first day, which has the warehouse build that day again.
"""

import argparse
import json
import tempfile
from pathlib import Path

import duckdb
import pyarrow.parquet as pq

from benchmarks.daily import TINY, first_run
from benchmarks.large_day import JOBS, large_day
from benchmarks.timing import CLICKLENS, Cost, measure, median_seconds, print_table
from clicklens import load_ranker
from clicklens.store.workspace import Workspace

NEW, EDITED, CLOSED = 400, 300, 300
CHANGED = NEW + EDITED + CLOSED


def write_hour(first_day: Path, logs: Path, hour: int) -> None:
    with duckdb.connect() as connection:
        for kind in ("views", "clicks"):
            [path] = first_day.glob(f"{kind}-*.csv")
            rows = connection.read_csv(str(path)).filter(f"hour(timestamp) = {hour}")
            moved = "timestamp + interval 1 day as timestamp, 'next-' || view_id as view_id"
            rows.select(f"* replace ({moved})").write_csv(str(logs / f"{kind}-hour-{hour}.csv"))
        if hour == 0:
            [path] = first_day.glob("views-*.csv")
            midnight = "timestamp::date + interval 1 day as timestamp"
            late = connection.read_csv(str(path)).limit(1).select(f"{midnight}, view_id, job_id")
            late.write_csv(str(logs / "clicks-late.csv"))
        [path] = first_day.glob("jobs-*.csv")
        day = f"(date '{path.stem.removeprefix('jobs-')}' + 1)::varchar"
        jobs = connection.read_csv(str(path), all_varchar=True).limit(CHANGED, hour * CHANGED)
        jobs.select("*, row_number() over () as n").select(
            f"""* exclude (n) replace (
                if(n <= {NEW}, 'new-' || job_id, job_id) as job_id,
                if(n <= {NEW}, {day}, posted_at) as posted_at,
                if(n <= {NEW + EDITED}, title || ' (days)', title) as title,
                if(n > {NEW + EDITED}, {day}, null) as closed_at,
                {day} as updated_at
            )"""
        ).write_csv(str(logs / f"jobs-hour-{hour}.csv"))


def megabytes(folder: Path) -> float:
    """A file with several links counts once."""
    files = (path.stat() for path in folder.rglob("*") if path.is_file())
    return sum({one.st_ino: one.st_size for one in files}.values()) / 1e6


def search_milliseconds(workspace: Path, new: int) -> float:
    """To rank 100 ids, of which this many are of new ads."""
    ids = pq.read_table(Workspace(workspace).latest_scores)["job_id"].to_pylist()  # new ones last
    ranker, chosen = load_ranker(workspace), ids[len(ids) // 2 :][: 100 - new] + ids[::-1][:new]
    return 1000 * median_seconds(lambda: ranker.ranking("nurse", chosen, print), repeats=501)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scale", type=float, default=1.0, help="1 is a million jobs")
    parser.add_argument("--hours", type=int, default=3, choices=range(1, 25), metavar="1..24")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        first_run(large_day(TINY), Path(name, "warm-up"), 1)  # fills the cache of compiled kernels
        first_day, root, logs = large_day(options.scale), Path(name, "board"), Path(name, "logs")
        run, rows = first_run(first_day, root, 1), []
        logs.mkdir()

        def add(label: str, cost: Cost) -> None:
            times = (f"{cost.seconds:.1f} s", f"{cost.seconds / run.seconds:.1%}")
            sizes = (f"{megabytes(root / folder):,.0f} MB" for folder in ("artifacts", "warehouse"))
            rows.append(
                [label, *times, f"{cost.cpu_seconds:.1f} s", f"{cost.peak_gb:.2f} GB", *sizes]
            )

        add("`run`", run)
        searches = [["After `run`", f"{search_milliseconds(root, 0):.2f} ms"]]
        command = [*CLICKLENS, "refresh", "--workspace", root, "--logs", logs, "--json"]
        for hour in range(options.hours):
            write_hour(first_day, logs, hour)
            result = json.loads((cost := measure(command)).stdout)
            found = [result[key] / (hour + 1) for key in ("new", "edited", "closed")]
            if found != [NEW, EDITED, CLOSED] or not result["views"]:
                raise SystemExit(f"The refresh has missed something: {result}")
            late = ", a late click" * (hour == 0)
            add(f"`refresh`, hour {hour + 1}: {result['views']:,} views so far{late}", cost)
        add("`refresh`, nothing new", measure(command))
        for new in (0, 10):
            searches.append([f"Refreshed, {new} new", f"{search_milliseconds(root, new):.2f} ms"])
    costs = ["Time", "Of `run`", "CPU time", "Peak memory", "Artifacts", "Warehouse"]
    print_table([f"{JOBS * options.scale:,.0f} jobs", *costs], rows)
    print_table(["Ranking 100 ids", "Time"], searches)


if __name__ == "__main__":
    main()
