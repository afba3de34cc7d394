"""The time that the search model takes to fit, against LightGBM on the same views.

Each fits all days but the last, is judged on that one, and fits all days again. Ours has the
ad model ready, and computes its own columns on the clock. LightGBM is
timed with its columns ready, and with their making.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.real_data import nyc_texts
from benchmarks.search_peers import boosting_columns, fit_boosting
from benchmarks.search_quality import LOGGED
from benchmarks.timing import median_seconds, print_table
from clicklens.context import Context
from clicklens.ctr.ad.model.parts import logit_parts, part_names
from clicklens.ctr.ad.training.final import fit_final
from clicklens.ctr.ad.validation.results import Penalties
from clicklens.ctr.search.model.features import ScoredAds
from clicklens.ctr.search.training.logs import gather_searches
from clicklens.ctr.search.training.trainer import train_search_model
from clicklens.ctr.simulator import PageScenario, simulate_pages
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.stored import load_window
from clicklens.settings.overrides import Overrides
from clicklens.store.workspace import Workspace
from clicklens.tasks.ctr.prepare import prepare_window
from clicklens.warehouse import Warehouse, ingest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int, default=600)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    scenario = PageScenario(jobs=options.jobs, mean_views=30, seed=101)
    board = simulate_pages(scenario, nyc_texts())
    jobs, views = board.jobs.to_pandas().drop(columns="closed_at"), board.views.to_pandas()

    with tempfile.TemporaryDirectory() as folder:
        context = Context.load(Workspace(Path(folder)), Overrides())
        context.workspace.logs.mkdir()
        views[LOGGED].to_parquet(context.workspace.logs / "views.parquet", index=False)
        jobs.to_parquet(context.workspace.logs / "jobs.parquet", index=False)
        ingest(context, None)
        warehouse = Warehouse.open(context)
        bounds = WindowBounds.of(warehouse, scenario.end)
        window = load_window(context, prepare_window(context, bounds).features)
        with warehouse.window(bounds.day, bounds.window_days) as connection:
            logs = gather_searches(connection, window.jobs.ids, context.settings.search)

    ad, shifts = fit_final(
        window, Penalties({}, sparsity=0.01), 100, context.settings, has_searches=True
    )
    scored = ScoredAds(window.jobs, part_names(ad), logit_parts(ad, window.jobs), shifts)
    given = scored, ad.position, logs, None, ["device"], context.settings
    columns = boosting_columns(jobs, views, len(views))
    fits = {
        "clicklens": lambda: train_search_model(*given),
        "LightGBM": lambda: fit_boosting(columns, views["clicked"], views["day"]),
        "Making its columns": lambda: boosting_columns(jobs, views, len(views)),
    }
    seconds = {name: median_seconds(fit, options.repeats) for name, fit in fits.items()}
    table = [
        [name, f"{time:.1f}", f"{time / seconds['LightGBM']:.2f}x"]
        for name, time in seconds.items()
    ]
    print_table([f"{len(views):,} views", "Seconds", "Over LightGBM"], table)


if __name__ == "__main__":
    main()
