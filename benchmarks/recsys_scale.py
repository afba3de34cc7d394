"""The time and memory of `clicklens recsys` on simulated ratings, at one size and at ten times it.

The users grow with the ratings, at 150 each, and the catalogue stays. Ranking all items takes
users x items scores, so a catalogue that grew as well would cost more than its ratings.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.recsys_flow import cost_of_flow, warm_up
from benchmarks.timing import print_table
from clicklens.recsys.simulator import write_ratings

RATINGS_PER_USER = 150


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ratings", type=int, default=2_000_000, help="the larger size")
    parser.add_argument("--items", type=int, default=4000)
    parser.add_argument("--models", help="as for the command; default: all")
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    models = ("--models", options.models) if options.models else ()
    costs = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        warm_up(folder)
        for size in (options.ratings // 10, options.ratings):
            ratings = write_ratings(folder / "large", size // RATINGS_PER_USER, options.items, size)
            costs[size] = cost_of_flow(ratings, folder, options.repeats, *models)
    base = costs[min(costs)]
    print_table(
        ["Ratings", "Seconds", "Growth", "CPU s", "Peak GB", "Growth"],
        [
            [
                f"{size:,}",
                f"{cost.seconds:.0f}",
                f"{cost.seconds / base.seconds:.1f}x",
                f"{cost.cpu_seconds:.0f}",
                f"{cost.peak_gb:.2f}",
                f"{cost.peak_gb / base.peak_gb:.1f}x",
            ]
            for size, cost in costs.items()
        ],
    )


if __name__ == "__main__":
    main()
