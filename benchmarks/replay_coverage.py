"""How often the replay's 95% interval holds the true lift, on simulated boards over real texts.

    python -m benchmarks.replay_coverage [--boards 20] [--shuffle 0.1 0.01]

Each board is written as log files. A model learns from its first days, and `clicklens replay` is
asked about the last two. The truth is what that model's order really wins on those pages.
The boards differ in their seed and in how fast attention falls with the position. `--shuffle` is
the noise in the logging engine's order: at 0.01 an ad seldom moves until others open or close.
"""

import argparse
import json
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from typer.testing import CliRunner

from benchmarks.real_data import nyc_texts
from benchmarks.simulated_searches import as_views, simulated_jobs
from benchmarks.timing import print_table
from clicklens.cli.app import app
from clicklens.context import Context
from clicklens.ctr.search.replay import MovedClicks, estimate_lift
from clicklens.ctr.search.validation import chances_of
from clicklens.ctr.simulator import PageScenario, simulate_pages, true_lift, write_logs
from clicklens.lifecycle.replays import curve_for_replay
from clicklens.lifecycle.stored import load_search_model
from clicklens.lifecycle.windows import WindowBounds
from clicklens.settings.overrides import Overrides
from clicklens.store.workspace import Workspace
from clicklens.tasks.ctr.prepare import prepare_window
from clicklens.tasks.ctr.train import train_candidate
from clicklens.warehouse import Warehouse, ingest

SETTINGS = """
context_columns: [device]
features: {numbers: [salary]}
cv: {repeats: 1}
training: {sigma: 0.1, sparsity: 0}  # the ad model plays no part, so it is not tuned
"""


def judge(scenario: PageScenario, texts: pa.Table, root: Path) -> dict[str, float]:
    write_logs(scenario, root, texts=texts)
    Workspace(root).settings_file.write_text(SETTINGS)
    context = Context.load(Workspace(root), Overrides())
    start = scenario.end - timedelta(1)
    with context.workspace.lock():
        ingest(context, None)
        warehouse = Warehouse.open(context)
        window = prepare_window(context, WindowBounds.of(warehouse, start - timedelta(1)))
        model = train_candidate(context, window).model
    command = f"replay --start {start} --end {scenario.end} --model {model.version} --json".split()
    found = json.loads(CliRunner().invoke(app, [*command, "--workspace", str(root)]).stdout)

    board = simulate_pages(scenario, texts)
    views = board.views.filter(pc.field("day") >= start)
    jobs = simulated_jobs(board.jobs)
    scores = chances_of(
        load_search_model(model), jobs, as_views(views.drop_columns("position"), jobs)
    )
    effects, random = curve_for_replay(warehouse, start, scenario.end), np.random.default_rng(0)
    assert effects is not None
    page, position, clicked = (
        views[name].to_numpy() for name in ("search_id", "position", "clicked")
    )
    logged, shuffled = (
        estimate_lift(MovedClicks.by_scores(page, position, clicked, order), effects, random)
        for order in (-position, random.random(len(views)))
    )
    return {
        **{name: found[name] for name in ("lift", "low", "high")},
        "truth": true_lift(views, scores, scenario),
        "logged": max(map(abs, (logged.value, logged.low, logged.high))),
        "random low": shuffled.low,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--boards", type=int, default=20)
    parser.add_argument("--shuffle", type=float, nargs="+", default=[0.1, 0.01])
    options = parser.parse_args()

    texts, rows = nyc_texts(), []
    for shuffle in options.shuffle:
        boards = []
        for seed, decay in enumerate(np.linspace(0.4, 0.9, options.boards)):
            scenario = PageScenario(
                days=7, jobs=300, mean_views=35, shuffle=shuffle, position_decay=decay, seed=seed
            )
            with tempfile.TemporaryDirectory() as folder:
                boards.append(judge(scenario, texts, Path(folder)))
            print(f"shuffle {shuffle}, board {seed}: {boards[-1]}", file=sys.stderr)
        found = pd.DataFrame(boards)
        rows.append(
            [
                shuffle,
                f"{found.truth.between(found.low, found.high).sum()} of {len(found)}",
                f"{found.truth.mean():.1%}",
                f"{found.lift.mean():.1%}",
                f"±{(found.high - found.low).mean() / 2:.1%}",
                f"{found.logged.max():g}",
                (found["random low"] > 0).sum(),
            ]
        )
    names = ["Held", "True lift", "Replayed", "Interval", "Logged order", "Random called a gain"]
    print_table(["Engine's noise", *names], rows)


if __name__ == "__main__":
    main()
