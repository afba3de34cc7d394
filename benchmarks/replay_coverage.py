"""How often the replay's 95% interval holds the true lift, on simulated boards over real texts.

    python -m benchmarks.replay_coverage [--boards 20] [--first-seed 0] [--pages 2000] [--only KIND]

Each board is written as log files. A model learns from its first five days, and `clicklens replay`
is asked about the next three. The truth is what that model's order really wins on those pages.
The boards differ in their seed and in how fast attention falls with the position. No ad bids.
A board with applications is ordered for them, and gives a row for each outcome.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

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
    "returning-users": {"tastes": True, "applications": True},
}


def judge(scenario: PageScenario, texts: pa.Table, root: Path) -> Iterator[dict[str, Any]]:
    """The forecast and the truth, for each outcome."""
    context, days = simulated(scenario, texts, root), scenario.dates[TRAINING_DAYS:]
    trained = train(context, scenario.dates[TRAINING_DAYS - 1])
    goal: Any = "application" if scenario.applications else "click"
    line = f"replay --start {days[0]} --model {trained.model.version} --set ranking.goal={goal}s"
    found = command(context, line)

    board, ranker = simulate_pages(scenario, texts), ranker_of(context, trained)
    views = board.views.filter(np.isin(board.views["day"].to_pylist(), days))
    frame, chances = views.to_pandas(), []
    logged = [*{"job_id", "user_id", "timestamp", "query", "device", "location"} & {*frame}]
    for day in days:  # each day's order knows what users did until the day before
        past = frame[frame.day < day]
        history = past[["job_id", "user_id", "timestamp", "position", "clicked"]]
        if scenario.applications:
            history = history.assign(applied=past.applied_at < pd.Timestamp(day))
        asked = frame.loc[frame.day == day, logged].assign(timestamp=pd.Timestamp(day))
        chances.append(ranker.predict(asked, jobs=board.jobs, history=history, outcome=goal))
    for outcome in dict.fromkeys(["click", goal]):
        lift = found if outcome == "click" else found["applications"] or {}
        truth = true_lift(views, np.concatenate(chances), scenario, outcome)
        figures = {name: lift.get(name) for name in ("lift", "low", "high")}
        yield figures | {"outcome": outcome, "truth": truth}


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
                found = [*judge(scenario, texts, Path(folder))]
            print(f"{kind}, board {seed}: {found}", file=sys.stderr)
            boards += found
        for outcome, own in pd.DataFrame(boards).set_index("outcome").groupby("outcome"):
            rows.append([kind, f"{outcome}s", *summarise(own)])
    figures = ["Answered", "Held", "True lift", "Forecast ± s.e.", "Interval"]
    print_table(["Boards", "Outcome", *figures], rows)


if __name__ == "__main__":
    main()
