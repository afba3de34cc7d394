"""`clicklens recsys` with all models, tuned, on MovieLens 1M, against hpfrec's fit of one."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from benchmarks.real_data import real_data
from benchmarks.recsys_models import SWEEPS, movielens_split, time_hpfrec
from benchmarks.timing import CLICKLENS, Cost, measure, median_cost, print_table
from clicklens.recsys.simulator import write_ratings

HPFREC_SAMPLE = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as folder:
        warm_up(Path(folder))
        cost = cost_of_flow(real_data("ml-1m"), Path(folder), repeats)
    theirs = SWEEPS * time_hpfrec(movielens_split().known, HPFREC_SAMPLE, repeats)[0]
    print_table(
        ["MovieLens 1M", "Seconds", "Against hpfrec", "Peak GB"],
        [
            [
                "clicklens recsys, from the file to the report",
                f"{cost.seconds:.0f}",
                f"{cost.seconds / theirs:.2f}x",
                f"{cost.peak_gb:.2f}",
            ],
            [
                f"hpfrec, {SWEEPS} sweeps (from the time of {HPFREC_SAMPLE})",
                f"{theirs:.0f}",
                "1x",
                "-",
            ],
        ],
    )
    outcome = json.loads(cost.stdout)
    print_table(
        ["Model", "Trials", "Their estimated s", "Measured s, with the final fit", "Tuning"],
        [
            [
                name,
                str(t["trials"]),
                f"{t['work_seconds']:.1f}",
                f"{outcome['fit_seconds'][name]:.1f}",
                t["state"],
            ]
            for name, t in outcome["tuning"].items()
        ],
    )


def warm_up(folder: Path) -> None:
    """Compile the kernels, and create Prefect's database."""
    ratings = write_ratings(folder / "small", users=100, items=100, ratings=2000)
    untuned = "--set", "recsys.tuning.trials=1"
    measure([*CLICKLENS, "recsys", ratings, "--workspace", folder / "workspace", *untuned])


def cost_of_flow(ratings: Path, folder: Path, repeats: int, *options: str) -> Cost:
    """With no artifact to reuse."""
    workspace = folder / "workspace"
    command = [*CLICKLENS, "recsys", ratings, "--workspace", workspace, "--json", *options]
    return median_cost(command, repeats, lambda: shutil.rmtree(workspace / "artifacts"))


if __name__ == "__main__":
    main()
