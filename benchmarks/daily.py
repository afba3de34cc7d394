"""The daily flow as whole commands: its cost at scale, after a month, and when first compiled.

    python -m benchmarks.daily [--only scale month demo quick] [--scale 1] [--repeats 1]

`run` starts a temporary Prefect server unless PREFECT_API_URL names one. Its time and memory count.
"""

import argparse
import json
import shutil
import tempfile
from itertools import islice
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.large_day import JOBS, VIEWS_PER_JOB, bare_copy, large_day
from benchmarks.timing import CLICKLENS, Cost, measure, median_cost, median_seconds, print_table
from clicklens.ctr.simulator import Scenario
from clicklens.store.workspace import Workspace

TINY = 0.002
WINDOW_DAYS = 28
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


def compare_month(folder: Path, scale: float) -> None:
    """The first night, and the first with a whole window. The night before it is off the clock."""
    source, workspace = large_day(scale, WINDOW_DAYS), folder / "month"
    logs, dates = Workspace(workspace).logs, Scenario(days=WINDOW_DAYS).dates
    logs.mkdir(parents=True)

    def night(number: int) -> Cost:
        for day in dates[:number]:
            for path in source.glob(f"*-{day}.csv"):
                if not (logs / path.name).exists():
                    (logs / path.name).symlink_to(path)
        cost = measure(run_command(workspace, logs))
        if (day := json.loads(cost.stdout)["day"]) != str(dates[number - 1]):
            raise SystemExit(f"Night {number} ran for {day}.")
        return cost

    costs = {number: night(number) for number in (1, WINDOW_DAYS - 1, WINDOW_DAYS)}
    del costs[WINDOW_DAYS - 1]
    print_costs(f"{JOBS * scale:,.0f} open jobs", {f"Day {n}": cost for n, cost in costs.items()})


def compare_demo_board(folder: Path, repeats: int) -> None:
    source, workspace = folder / "demo-source", folder / "demo"
    measure([*CLICKLENS, "simulate", "--pages", "--workspace", source])
    command = run_command(workspace, source / "logs")
    first = median_cost(command, repeats, lambda: shutil.rmtree(workspace, ignore_errors=True))
    costs = {"`run`, nothing to do": median_cost(command, repeats), "`run`, from raw files": first}
    demo = [*CLICKLENS, "demo", "--workspace", workspace]
    costs["`demo`"] = median_cost(demo, repeats, lambda: shutil.rmtree(workspace))
    print_costs("The board of `simulate --pages`", costs)


def print_costs(title: str, costs: dict[str, Cost]) -> None:
    base = next(iter(costs.values())).seconds
    rows = [
        [name, f"{cost.seconds:.1f} s", f"{cost.seconds / base:.1f}x", f"{cost.peak_gb:.2f} GB"]
        for name, cost in costs.items()
    ]
    print_table([title, "Time", "Ratio", "Peak memory"], rows)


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
    parts = ["scale", "month", "demo", "quick"]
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
        if "month" in options.only:
            compare_month(folder, options.scale)
        if "demo" in options.only:
            compare_demo_board(folder, options.repeats)
        if "quick" in options.only:
            time_quick_commands(folder, options.repeats)


if __name__ == "__main__":
    main()
