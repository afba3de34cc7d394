"""`clicklens ingest` of many hourly files, against the same rows in one file."""

import argparse
import json
import random
import shutil
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.ingest import ingest_command
from benchmarks.timing import median_cost, print_table

HEADER = "timestamp,job_id,view_id,user_id,position,query,clicked\n"
START = datetime(2026, 1, 1)


def write_logs(folder: Path, files: int, rows: int) -> None:
    draw, everything = random.Random(0), []
    for name in ("one", "hourly"):
        (folder / name).mkdir()
    for number in range(files):
        hour = START + timedelta(hours=number)
        lines = [
            f"{hour + timedelta(seconds=draw.randrange(3600))},j{draw.randrange(500)},"
            f"v{number}-{row},u{draw.randrange(5000)},{row % 10 + 1},q{draw.randrange(100)},"
            f"{int(draw.random() < 0.05)}\n"
            for row in range(rows)
        ]
        (folder / "hourly" / f"views-{hour:%Y-%m-%d-%H}.csv").write_text("".join([HEADER, *lines]))
        everything += lines
    (folder / "one" / "views.csv").write_text("".join([HEADER, *everything]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--rows", type=int, default=50, help="in each file")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_logs(folder, arguments.files, arguments.rows)
        workspace = folder / "workspace"
        one, hourly = (
            median_cost(
                ingest_command(workspace, folder / logs),
                arguments.repeats,
                lambda: shutil.rmtree(workspace, ignore_errors=True),
            )
            for logs in ("one", "hourly")
        )
    if json.loads(one.stdout)["totals"] != json.loads(hourly.stdout)["totals"]:
        raise SystemExit("The two ingests gave different totals.")
    costs = {"One file": one, f"{arguments.files:,} hourly files": hourly}
    print_table(
        [f"{arguments.files * arguments.rows:,} views", "Seconds", "Ratio"],
        [
            [name, f"{c.seconds:.2f}", f"{c.seconds / one.seconds:.2f}x"]
            for name, c in costs.items()
        ],
    )


if __name__ == "__main__":
    main()
