"""The daily flow as whole commands: its cost at scale, on later days, and when first compiled.

    python -m benchmarks.daily [--only scale later quick] [--scale 1] [--repeats 1]

`run` starts a temporary Prefect server unless PREFECT_API_URL names one. Its time and memory count.
"""

import argparse
import json
import shutil
import statistics
import tempfile
from itertools import islice
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.large_day import JOBS, VIEWS_PER_JOB, bare_copy, large_day
from benchmarks.timing import CLICKLENS, Cost, measure, median_cost, median_seconds, print_table
from clicklens.ctr.simulator import Scenario
from clicklens.store.workspace import Workspace

TINY = 0.002
LATER_DAYS_SCALE = 0.01
LATER_DAYS = (29, 91)
QUICK_REPEATS = 5


def run_command(workspace: Path, logs: Path) -> list[str | Path]:
    return [*CLICKLENS, "run", "--workspace", workspace, "--logs", logs, "--json"]


def first_run(logs: Path, workspace: Path, repeats: int) -> Cost:
    """`run` in an empty workspace."""
    command = run_command(workspace, logs)
    return median_cost(command, repeats, lambda: shutil.rmtree(workspace, ignore_errors=True))


def compare_scales(folder: Path, largest: float, repeats: int) -> None:
    rows, workspace = [], folder / "scale"
    for scale in (largest / 10, largest):
        logs, jobs = large_day(scale), round(JOBS * scale)
        copy = median_seconds(lambda logs=logs: bare_copy(logs))
        cost = first_run(logs, workspace, repeats)
        scored = pq.read_metadata(Workspace(workspace).latest_scores).num_rows
        if scored != jobs:
            raise SystemExit(f"Only {scored:,} of {jobs:,} jobs were scored.")
        rank = median_cost([*CLICKLENS, "rank", "registered nurse", "--workspace", workspace])
        rows.append(
            [
                f"{jobs:,} jobs, {jobs * VIEWS_PER_JOB:,} views",
                f"{sum(path.stat().st_size for path in logs.iterdir()) / 1e6:,.0f} MB",
                f"{copy:.1f} s",
                f"{cost.seconds:.1f} s",
                f"{cost.seconds / copy:.1f}x",
                f"{cost.peak_gb:.2f} GB",
                f"{rank.seconds:.2f} s",
            ]
        )
    print_table(["One day", "CSV", "DuckDB copy", "`run`", "Ratio", "Peak memory", "`rank`"], rows)


def compare_later_days(folder: Path, repeats: int) -> None:
    """Time the nightly run after 28 days and after 90. Repeats are the nights that follow."""
    scenario = Scenario(days=max(LATER_DAYS) + repeats - 1)
    source, workspace = large_day(LATER_DAYS_SCALE, scenario.days), folder / "later"
    logs = Workspace(workspace).logs
    logs.mkdir(parents=True)

    def night(number: int) -> Cost:
        for day in scenario.dates[:number]:
            for path in source.glob(f"*-{day}.csv"):
                if not (logs / path.name).exists():
                    shutil.copy(path, logs)
        cost = measure(run_command(workspace, logs))
        if (day := json.loads(cost.stdout)["day"]) != str(scenario.dates[number - 1]):
            raise SystemExit(f"Night {number} ran for {day}.")
        return cost

    rows = []
    for number in LATER_DAYS:
        night(number - 1)
        costs = [night(number + later) for later in range(repeats)]
        seconds = statistics.median(cost.seconds for cost in costs)
        peak = statistics.median(cost.peak_gb for cost in costs)
        rows.append([f"Day {number}", f"{seconds:.1f} s", f"{peak:.2f} GB"])
    print_table([f"{JOBS * LATER_DAYS_SCALE:,.0f} open jobs", "`run`", "Peak memory"], rows)


def time_quick_commands(folder: Path, repeats: int) -> None:
    logs, workspace, jobs = large_day(TINY), folder / "quick", folder / "jobs.csv"
    cold = measure(run_command(workspace, logs), {"NUMBA_CACHE_DIR": str(folder / "kernels")})
    warm = first_run(logs, workspace, repeats)
    with next(logs.glob("jobs-*.csv")).open() as lines:
        jobs.write_text("".join(islice(lines, 1 + 1000)))
    score = [*CLICKLENS, "score", jobs, "--output", folder / "scores.csv", "--workspace", workspace]
    seconds = {
        "`--help`": median_cost([*CLICKLENS, "--help"], QUICK_REPEATS).seconds,
        "`score`, 1,000 jobs": median_cost(score, QUICK_REPEATS).seconds,
        f"`run`, {JOBS * TINY:,.0f} jobs": warm.seconds,
        "Compiling its kernels, once": cold.seconds - warm.seconds,
    }
    print_table(["Command", "Time"], [[name, f"{time:.2f} s"] for name, time in seconds.items()])


def main() -> None:
    parts = ["scale", "later", "quick"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--scale", type=float, default=1.0, help="1 is a million jobs")
    parser.add_argument("--repeats", type=int, default=1, help="of each `run`")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        first_run(large_day(TINY), folder / "warm-up", 1)  # fills the cache of compiled kernels
        if "scale" in options.only:
            compare_scales(folder, options.scale, options.repeats)
        if "later" in options.only:
            compare_later_days(folder, options.repeats)
        if "quick" in options.only:
            time_quick_commands(folder, options.repeats)


if __name__ == "__main__":
    main()
