"""How often the replay's 95% interval holds the true lift, on simulated boards over real texts.

    python -m benchmarks.replay_coverage [--boards 20] [--first-seed 0] [--pages 2000] [--only KIND]

Each board is written as log files. A model learns from its first five days, and `clicklens replay`
is asked about the next three. The truth is what that model's order really wins on those pages.
The boards differ in their seed and in how fast attention falls with the position. No ad bids.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.real_data import nyc_texts
from benchmarks.simulated_workspace import command, ranker_of, simulated, train
from benchmarks.timing import print_table
from clicklens.ctr.simulator import PageScenario, simulate_pages, true_lift

JOBS, TRAINING_DAYS, REPLAYED_DAYS = 300, 5, 3
KINDS: dict[str, dict[str, Any]] = {
    "position-only": {},
    "stopping": {"stopping": 0.8},
    "stopping-in-order": {"stopping": 0.8, "reads_in_order": True},
    "fixed-engine": {"shuffle": 0.01},
}


def judge(scenario: PageScenario, texts: pa.Table, root: Path) -> dict[str, float]:
    context, start = simulated(scenario, texts, root), scenario.dates[TRAINING_DAYS]
    trained = train(context, scenario.dates[TRAINING_DAYS - 1])
    found = command(context, f"replay --start {start} --model {trained.model.version}")

    board = simulate_pages(scenario, texts)
    views = board.views.filter(pc.field("day") >= start)
    asked = views.select(["job_id", "query", "timestamp", "device"])
    chances = ranker_of(context, trained).predict(asked, jobs=board.jobs)
    figures = {name: found[name] for name in ("lift", "low", "high")}
    return figures | {"truth": true_lift(views, chances, scenario)}


def summarise(boards: pd.DataFrame) -> list[str]:
    found = boards.dropna().astype(float)
    return [
        f"{len(found)} of {len(boards)}",
        f"{found.truth.between(found.low, found.high).sum()} of {len(found)}",
        f"{found.truth.mean():.1%}",
        f"{found.lift.mean():.1%} ± {(found.lift - found.truth).sem():.1%}",
        f"±{(found.high - found.low).mean() / 2:.1%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--boards", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--pages", type=int, default=2000, help="In a day.")
    parser.add_argument("--only", nargs="+", choices=KINDS, default=list(KINDS))
    options = parser.parse_args()

    texts, rows = nyc_texts(), []
    for kind in options.only:
        boards = []
        for seed, decay in enumerate(np.linspace(0.4, 0.9, options.boards), options.first_seed):
            scenario = PageScenario(
                days=TRAINING_DAYS + REPLAYED_DAYS,
                jobs=JOBS,
                mean_views=10 * options.pages / JOBS,
                sponsored=0,
                position_decay=decay,
                seed=seed,
                **KINDS[kind],
            )
            with tempfile.TemporaryDirectory() as folder:
                boards.append(judge(scenario, texts, Path(folder)))
            print(f"{kind}, board {seed}: {boards[-1]}", file=sys.stderr)
        rows.append([kind, *summarise(pd.DataFrame(boards))])
    print_table(["Boards", "Answered", "Held", "True lift", "Forecast ± s.e.", "Interval"], rows)


if __name__ == "__main__":
    main()
