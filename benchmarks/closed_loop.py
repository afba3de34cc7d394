"""A simulated board whose pages the live model orders, through 35 real nightly runs.

    python -m benchmarks.closed_loop [--seed 0] [--control-share 0.1] [--pages 2000]

The engine orders the first five days. From then on each search goes through the ranker that was
published the night before, so after 28 nights the window holds no day of the engine's. The true
lift is that of the days which the headline covers, if every search had been in one arm.
"""

import argparse
import tempfile
from datetime import timedelta
from pathlib import Path

import pandas as pd

from benchmarks.real_data import nyc_texts
from benchmarks.simulated_workspace import command, simulated
from benchmarks.timing import print_table
from clicklens.cli.simulate import live_order
from clicklens.context import Context
from clicklens.ctr.simulator import PageScenario, write_logs
from clicklens.flows.runtime.connection import prefect_api
from clicklens.flows.runtime.launch import launch
from clicklens.lifecycle.stored import load_search_model

JOBS, ENGINE_DAYS, NIGHTS = 400, 5, 35


def night_row(context: Context) -> dict[str, object]:
    status = command(context, "status")
    files = sorted((context.workspace.root / "truth").glob("arms-*.csv"))
    days = map(pd.read_csv, files[-context.settings.window_days :])
    won = pd.concat(days).groupby("variant").clicks.sum()
    model = load_search_model(context.artifacts.get("model", status["live_model"]))
    return {
        "truth": won["model"] / won["control"] - 1,
        **{name: status["headline"][name] for name in ("kind", "lift", "low", "high")},
        "curve": model.position.seen[-1],
        # The simulated days lie in the past, so their scores always count as old.
        "attention": ", ".join({one["kind"] for one in status["attention"]} - {"scores"}),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--control-share", type=float, default=0.1)
    parser.add_argument("--pages", type=int, default=2000, help="In a day.")
    options = parser.parse_args()

    texts, rows, views = nyc_texts(), [], 10 * options.pages / JOBS
    board = PageScenario(
        days=ENGINE_DAYS, jobs=JOBS, mean_views=views, sponsored=1 / 6, seed=options.seed
    )
    with tempfile.TemporaryDirectory() as folder:
        share = f"experiment.control_share={options.control_share}"
        context = simulated(board, texts, Path(folder), share)
        with prefect_api(context.workspace):
            launch(context, "daily")
            for night in range(1, NIGHTS + 1):
                longer = board.until(board.end + timedelta(night))
                write_logs(longer, Path(folder), texts=texts, serve=live_order(context))
                launch(context, "daily")
                rows.append(night_row(context))

    nights = pd.DataFrame(rows, index=range(1, NIGHTS + 1))
    table = [
        [
            night,
            f"{row.truth:+.1%}",
            "none"
            if pd.isna(row.lift)
            else f"{row.kind} {row.lift:+.1%} ({row.low:+.1%} to {row.high:+.1%})",
            f"{row.curve:.3f}",
            row.attention,
        ]
        for night, row in nights.iterrows()
    ]
    print_table(["Night", "True lift", "Headline", "e(10)", "Needs attention"], table)
    held = nights.truth.between(nights.low.astype(float), nights.high.astype(float)).sum()
    print(f"The interval held the truth on {held} of {NIGHTS} nights.")
    print(f"The true e(10) is {board.position_curve[-1]:.3f}.")


if __name__ == "__main__":
    main()
