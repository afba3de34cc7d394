"""`clicklens ingest` of one large day, against a bare DuckDB copy of the same files to Parquet.

A second table shows that a day costs what is new in it, however many came before.
"""

import argparse
import json
import shutil
import statistics
import tempfile
from pathlib import Path

from benchmarks.large_day import bare_copy, large_day
from benchmarks.timing import CLICKLENS, Cost, measure, median_cost, median_seconds, print_table

SMALL_MEMORY = "500MB"
EARLY_DAY, LATE_DAY = 29, 91


def ingest_command(workspace: Path, logs: Path, *options: str) -> list[str | Path]:
    return [*CLICKLENS, "ingest", "--workspace", workspace, "--logs", logs, "--json", *options]


def one_day(folder: Path, scale: float, repeats: int) -> None:
    logs, workspace = large_day(scale), folder / "one-day"

    def from_nothing(times: int, *options: str) -> Cost:
        command = ingest_command(workspace, logs, *options)
        return median_cost(command, times, lambda: shutil.rmtree(workspace, ignore_errors=True))

    bare = median_seconds(lambda: bare_copy(logs), repeats)
    costs = {
        "`ingest`": from_nothing(repeats),
        f"`ingest`, `memory_limit` {SMALL_MEMORY}, one run": from_nothing(
            1, "--set", f"memory_limit={SMALL_MEMORY}"
        ),
        "`ingest` again, nothing new": median_cost(ingest_command(workspace, logs), repeats),
    }
    views = json.loads(costs["`ingest`"].stdout)["totals"]["views"]
    size = sum(path.stat().st_size for path in logs.iterdir())
    rows = [
        [name, f"{cost.seconds:.1f}", f"{cost.seconds / bare:.2f}x", f"{cost.peak_gb:.2f}"]
        for name, cost in costs.items()
    ]
    print_table(
        [f"{views:,} views, {size / 1e6:,.0f} MB of CSV", "Seconds", "Ratio", "Peak GB"],
        [["Bare DuckDB copy", f"{bare:.1f}", "1.00x", ""], *rows],
    )


def later_days(folder: Path, scale: float, repeats: int) -> None:
    history, logs, workspace = large_day(scale, LATE_DAY), folder / "logs", folder / "history"
    days = [path.stem.removeprefix("views-") for path in sorted(history.glob("views-*"))]
    logs.mkdir()

    def load_until(count: int) -> Cost:
        for day in days[:count]:
            for path in history.glob(f"*-{day}.csv"):
                if not (logs / path.name).exists():
                    (logs / path.name).symlink_to(path)
        return measure(ingest_command(workspace, logs))

    rows = []
    for number in (EARLY_DAY, LATE_DAY):
        load_until(number - repeats)
        costs = [load_until(count) for count in range(number - repeats + 1, number + 1)]
        seconds = statistics.median(cost.seconds for cost in costs)
        rows.append([f"Day {number}", f"{seconds:.2f}", f"{costs[-1].peak_gb:.2f}"])
    print_table([f"One more day, at {scale:g} of the large one", "Seconds", "Peak GB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="of 1,000,000 jobs")
    parser.add_argument("--history-scale", type=float, default=0.005, help="for 91 days; 0 skips")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        one_day(Path(folder), arguments.scale, arguments.repeats)
        if arguments.history_scale:
            later_days(Path(folder), arguments.history_scale, arguments.repeats)


if __name__ == "__main__":
    main()
