"""What bids cost in clicks and win in revenue, on simulated boards over real texts.

    python -m benchmarks.served_order [--boards 5] [--first-seed 0]

A model learns from a week in the engine's order. The real ranker then orders the engine's 30
candidates for each search of the next day. The lifts are true ones, over the engine's order.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
import pyarrow as pa

from benchmarks.real_data import nyc_texts
from benchmarks.simulated_workspace import ranker_of, simulated, train
from benchmarks.timing import print_table
from clicklens.ctr.simulator import PageScenario, search_days
from clicklens.serving.rehearsal import serve_day

ORDERS = {
    "By chance alone": ["ranking.use_bids=false"],
    "Served": [],
    "With slots 1 and 5": ["ranking.sponsored_slots=[1, 5]"],
}


def lifts(scenario: PageScenario, texts: pa.Table, root: Path) -> list[dict[str, object]]:
    context = simulated(scenario, texts, root)
    trained, rows = train(context, scenario.dates[-2]), []
    *_, day = search_days(scenario, texts)
    for name, settings in ORDERS.items():
        _, arms = day.show_as_served(serve_day(ranker_of(context, trained, *settings), day))
        won = arms.to_pandas().set_index("variant")
        rows.append({"order": name, **(won.loc["model"] / won.loc["control"] - 1)})
    return [row | {"kept": row["clicks"] / rows[0]["clicks"]} for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--boards", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()

    texts, table = nyc_texts(), []
    for sponsored in (1 / 6, 1):
        rows = []
        for seed in range(options.first_seed, options.first_seed + options.boards):
            scenario = PageScenario(days=8, jobs=600, mean_views=35, sponsored=sponsored, seed=seed)
            with tempfile.TemporaryDirectory() as folder:
                rows += lifts(scenario, texts, Path(folder))
        for name, own in pd.DataFrame(rows).groupby("order", sort=False):
            kept = f"{own.kept.mean():.0%} (at least {own.kept.min():.0%})"
            means = (f"{own[what].mean():+.1%}" for what in ("clicks", "revenue"))
            table.append([f"{sponsored:.0%}", name, *means, kept])
    print_table(["Ads that bid", "Order", "Clicks", "Revenue", "Click lift kept"], table)


if __name__ == "__main__":
    main()
